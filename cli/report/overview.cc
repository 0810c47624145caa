#include <arrow/type.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <functional>
#include <ranges>

#include "report/sections.h"

namespace lakedex::cli {
namespace {

constexpr int64_t kFootersRead = 200;

/// The bytes that a commit wrote, over what the rows that it changed take in the table.
std::optional<double> Amplification(const Survey& survey, const HistoryEntry& entry) {
  const auto changed = static_cast<double>(entry.inserted + entry.updated + entry.deleted);
  if (changed == 0 || entry.bytes_written == 0 || !survey.row_bytes) return std::nullopt;
  return static_cast<double>(entry.bytes_written) / (changed * *survey.row_bytes);
}

std::vector<std::vector<Html>> DueServices(const Table& table) {
  std::vector<std::vector<Html>> rows;
  const auto add = [&](const char* command, const char* what, const std::function<size_t()>& count) {
    try {
      if (const size_t due = count()) rows.push_back({Code(command), fmt::format("{}: {}", what, due)});
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kInterrupted) throw;
      rows.push_back({Code(command), fmt::format("Unknown: {}", error.what())});
    }
  };
  constexpr bool kDryRun = true;
  add("rollback", "Writes that died", [&] { return table.Rollback("", kDryRun).instants.size(); });
  add("compact", "Files to fold with their changes", [&] { return table.Compact(kDryRun).files.size(); });
  add("cluster", "Small files to join", [&] { return table.Cluster({.dry_run = kDryRun}).files.size(); });
  add("clean", "Old files to delete", [&] { return table.Clean(kDryRun).files.size(); });
  add("archive", "Instants to move off the timeline", [&] { return table.Archive(kDryRun).instants.size(); });
  return rows;
}

}  // namespace

Survey::Survey(const Table& table)
    : table(table),
      files(table.Statistics(kFootersRead)),
      groups(is_hudi() ? table.Files() : std::vector<FileGroup>()),
      indexes(table.Indexes()) {
  int64_t counted_bytes = 0;
  int64_t counted_rows = 0;
  for (const FileStatistics& file : files) {
    bytes += file.size_bytes;
    counted_bytes += file.rows ? file.size_bytes : 0;
    counted_rows += file.rows.value_or(0);
  }
  if (counted_rows > 0) row_bytes = static_cast<double>(counted_bytes) / static_cast<double>(counted_rows);
}

Html SummarySection(const Survey& survey) {
  Html figures;
  const auto add = [&](const char* name, const std::string& value) {
    figures += Html::Element("div", Html::Element("dt", name) + Html::Element("dd", value));
  };
  add("Format", survey.table.format());
  add("Columns", std::to_string(survey.table.schema()->num_fields()));
  add("Data files", std::to_string(survey.files.size()));
  add("Their size", FormatBytes(survey.bytes));
  if (survey.row_bytes) {
    const bool is_exact = std::ranges::all_of(survey.files, [](const FileStatistics& file) { return file.rows >= 0; });
    add("Their rows",
        fmt::format("{}{:.0f}", is_exact ? "" : "about ", static_cast<double>(survey.bytes) / *survey.row_bytes));
  }
  return Html::Element("dl", figures);
}

Html SettingsSection(const Survey& survey) {
  const Description about = survey.table.Describe();
  std::vector<std::vector<Html>> rows;
  const auto add = [&](const Html& name, const std::string& value) {
    if (!value.empty()) rows.push_back({name, value});
  };
  add("Table type", about.table_type);
  add("Key", fmt::format("{}", fmt::join(about.key, ", ")));
  add("Precombine", fmt::format("{}", fmt::join(about.precombine, ", ")));
  add("Partitioned by", fmt::format("{}", fmt::join(about.partition_by, ", ")));
  add("Write index", about.write_index);
  for (const auto& [name, value] : about.settings) add(Code(name), value);
  return rows.empty() ? Html() : Section("Settings", Grid(std::array<Heading, 2>{{{"Name"}, {"Value"}}}, rows));
}

Html UpkeepSection(const Survey& survey) {
  constexpr int64_t kManySegments = 8;
  std::vector<std::vector<Html>> rows;
  if (survey.is_hudi() || survey.table.format() == "delta" || survey.table.format() == "iceberg")
    rows = DueServices(survey.table);
  for (const IndexInfo& index : survey.indexes) {
    const auto add = [&](const char* command, const std::string& why) {
      rows.push_back({Code(command), index.definition.name + ": " + why});
    };
    if (index.state == "dropped") {
      add("index vacuum", "dropped, and takes " + FormatBytes(index.size_bytes));
    } else if (!index.problem.empty()) {
      add("index show", index.problem);
    } else if (index.files_uncovered > 0) {
      add("index refresh", "queries must scan " + Count(index.files_uncovered, "file"));
    } else if (index.segments >= kManySegments) {
      add("index optimize", Count(index.segments, "segment") + " to search");
    }
  }
  return Section("Upkeep that is due",
                 rows.empty() ? Paragraph("None.") : Grid(std::array<Heading, 2>{{{"Command"}, {"Why"}}}, rows));
}

Html TimelineSection(const Survey& survey) {
  const std::vector<HistoryEntry> history = survey.table.History();
  if (history.empty()) return {};
  const auto most = static_cast<double>(std::ranges::max(history, {}, &HistoryEntry::bytes_written).bytes_written);
  std::vector<std::vector<Html>> rows;
  for (const HistoryEntry& entry : std::views::reverse(history)) {
    const std::optional<double> times = Amplification(survey, entry);
    rows.push_back({Code(entry.instant), FormatTime(entry.time), entry.operation, std::to_string(entry.inserted),
                    std::to_string(entry.updated), std::to_string(entry.deleted), std::to_string(entry.files_written),
                    FormatBytes(entry.bytes_written), Bar({{static_cast<double>(entry.bytes_written)}}, most),
                    times ? fmt::format("{:.1f}×", *times) : ""});
  }
  const std::array<Heading, 10> headings = {{{"Version"},
                                             {"Time"},
                                             {"Operation"},
                                             {"Inserted", true},
                                             {"Updated", true},
                                             {"Deleted", true},
                                             {"Files", true},
                                             {"Written", true},
                                             {""},
                                             {"Amplification", true}}};
  return Section("Timeline", Paragraph("Newest first. Write amplification is the bytes written, over what the changed "
                                       "rows take in today's data files.") +
                                 Grid(headings, rows));
}

Html IndexesSection(const Survey& survey) {
  std::vector<std::vector<Html>> rows;
  for (const IndexInfo& index : survey.indexes) {
    const IndexDefinition& definition = index.definition;
    rows.push_back({definition.name, definition.kind, fmt::format("{}", fmt::join(definition.columns, ", ")),
                    index.state, FormatBytes(index.size_bytes), fmt::format("{:.0f}%", 100 * index.coverage),
                    Bar({{index.coverage}}, 1)});
  }
  const std::array<Heading, 7> headings = {
      {{"Name"}, {"Kind"}, {"On"}, {"State"}, {"Size", true}, {"Coverage", true}, {""}}};
  return Section("Secondary indexes", rows.empty() ? Paragraph("None.") : Grid(headings, rows));
}

}  // namespace lakedex::cli
