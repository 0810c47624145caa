#include <array>
#include <functional>
#include <memory>
#include <nlohmann/json.hpp>

#include "commands.h"
#include "lakedex/table.h"
#include "terminal.h"

namespace lakedex::cli {
namespace {

Json HistoryJson(std::span<const HistoryEntry> history) {
  Json entries = Json::array();
  for (const HistoryEntry& entry : history) {
    entries.push_back({{"instant", entry.instant},
                       {"completed_at", entry.completed_at},
                       {"action", entry.action},
                       {"operation", entry.operation},
                       {"inserted", entry.inserted},
                       {"updated", entry.updated},
                       {"deleted", entry.deleted},
                       {"files_written", entry.files_written},
                       {"bytes_written", entry.bytes_written},
                       {"time", entry.time ? Json(FormatTime(entry.time)) : Json()},
                       {"metadata", entry.metadata}});
  }
  return entries;
}

void PrintHistory(std::span<const HistoryEntry> history) {
  const std::array<Heading, 9> headings = {{{"instant"},
                                            {"action"},
                                            {"operation"},
                                            {"inserted", true},
                                            {"updated", true},
                                            {"deleted", true},
                                            {"files", true},
                                            {"written", true},
                                            {"time"}}};
  std::vector<std::vector<std::string>> rows;
  for (const HistoryEntry& entry : history) {
    rows.push_back({entry.instant, entry.action, entry.operation, std::to_string(entry.inserted),
                    std::to_string(entry.updated), std::to_string(entry.deleted), std::to_string(entry.files_written),
                    FormatBytes(entry.bytes_written), FormatTime(entry.time)});
  }
  PrintColumns(headings, std::move(rows));
}

Json FileJson(const DataFile& file) {
  return {{"path", file.path}, {"instant", file.instant}, {"size_bytes", file.size_bytes}};
}

Json FilesJson(std::span<const FileGroup> groups) {
  Json entries = Json::array();
  for (const FileGroup& group : groups) {
    Json slices = Json::array();
    for (const FileSlice& slice : group.slices) {
      Json logs = Json::array();
      for (const DataFile& log : slice.logs) logs.push_back(FileJson(log));
      slices.push_back(
          {{"instant", slice.instant}, {"base", slice.base ? FileJson(*slice.base) : Json()}, {"logs", logs}});
    }
    entries.push_back({{"partition", group.partition}, {"file_id", group.file_id}, {"slices", slices}});
  }
  return entries;
}

void PrintFiles(std::span<const FileGroup> groups) {
  const std::array<Heading, 6> headings = {
      {{"partition"}, {"file group"}, {"version"}, {"base", true}, {"logs", true}, {""}}};
  std::vector<std::vector<std::string>> rows;
  for (const FileGroup& group : groups) {
    for (const FileSlice& slice : group.slices) {
      const bool is_first = &slice == &group.slices.front();
      int64_t log_bytes = 0;
      for (const DataFile& log : slice.logs) log_bytes += log.size_bytes;
      rows.push_back({is_first ? group.partition : "", is_first ? group.file_id : "", slice.instant,
                      slice.base ? FormatBytes(slice.base->size_bytes) : "-",
                      slice.logs.empty() ? "-" : FormatBytes(log_bytes) + " in " + std::to_string(slice.logs.size()),
                      &slice == &group.slices.back() ? "current" : ""});
    }
  }
  PrintColumns(headings, std::move(rows));
}

/// Adds a command that prints what `list` returns, for people or for scripts.
template <typename Item>
CLI::App* AddListing(CLI::App& app, const std::string& name, const std::string& description,
                     const std::function<std::vector<Item>(const Table&)>& list, void (*print)(std::span<const Item>),
                     Json (*to_json)(std::span<const Item>)) {
  struct Arguments {
    TableArgument table;
    Options options;
    bool json = false;
  };
  const auto arguments = std::make_shared<Arguments>();
  CLI::App* command = AddTableCommand(app, name, description, arguments->table);
  AddOptionsFlag(*command, arguments->options);
  AddJsonFlag(*command, arguments->json);
  command->callback([=] {
    const std::vector<Item> items = list(arguments->table.Open(arguments->options));
    arguments->json ? PrintJson(to_json(items)) : print(items);
  });
  return command;
}

}  // namespace

void AddInspectCommands(CLI::App& app) {
  const auto archived = std::make_shared<bool>(false);
  AddListing<HistoryEntry>(
      app, "history", "List a table's commits, oldest first",
      [archived](const Table& table) { return table.History(*archived); }, PrintHistory, HistoryJson)
      ->add_flag("--archived", *archived, "Hudi: start with those that the archive still has");
  AddListing<FileGroup>(app, "files", "List a table's partitions, file groups and their versions", &Table::Files,
                        PrintFiles, FilesJson);
}

}  // namespace lakedex::cli
