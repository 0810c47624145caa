#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <ranges>

#include "report/sections.h"

namespace lakedex::cli {
namespace {

/// What a file group or a partition takes on storage.
struct Space {
  int64_t total() const { return current + logs + old; }

  int64_t files = 0;
  int64_t current = 0;
  int64_t logs = 0;
  int64_t old = 0;
};

void Add(const FileGroup& group, Space& space) {
  ++space.files;
  for (const FileSlice& slice : group.slices) {
    const bool is_current = &slice == &group.slices.back();
    if (slice.base) (is_current ? space.current : space.old) += slice.base->size_bytes;
    for (const DataFile& log : slice.logs) (is_current ? space.logs : space.old) += log.size_bytes;
  }
}

Space SpaceOf(const FileGroup& group) {
  Space space;
  Add(group, space);
  return space;
}

BarPiece PieceOf(int64_t bytes, const char* style, const std::string& what) {
  return {static_cast<double>(bytes), style, what + ": " + FormatBytes(bytes)};
}

/// Newest first.
std::vector<BarPiece> VersionsOf(const FileGroup& group) {
  std::vector<BarPiece> pieces;
  for (const FileSlice& slice : std::views::reverse(group.slices)) {
    const bool is_current = &slice == &group.slices.back();
    if (slice.base) pieces.push_back(PieceOf(slice.base->size_bytes, is_current ? "current" : "old", slice.instant));
    for (const DataFile& log : slice.logs)
      pieces.push_back(PieceOf(log.size_bytes, is_current ? "log" : "old", "log of " + log.instant));
  }
  return pieces;
}

Html ColourKey() {
  const auto swatch = [](const char* style) { return Html::Element("span", {}, {{"class", style}}); };
  return Html::Element("p",
                       "Largest first." + swatch("current") + "Current base files" + swatch("log") + "Their logs" +
                           swatch("old") + "Older versions",
                       {{"class", "key"}});
}

std::string FolderOf(std::string_view file, const std::string& table) {
  if (file.starts_with(table + "/")) file.remove_prefix(table.size() + 1);
  return std::string(file.substr(0, file.find('/') == std::string_view::npos ? 0 : file.rfind('/')));
}

std::string NameOfPartition(const std::string& folder) { return folder.empty() ? "(the top folder)" : folder; }

}  // namespace

Html PartitionsSection(const Survey& survey) {
  std::map<std::string, Space> by_folder;
  for (const FileGroup& group : survey.groups) Add(group, by_folder[group.partition]);
  for (const FileStatistics& file : survey.is_hudi() ? std::span<const FileStatistics>() : survey.files) {
    Space& space = by_folder[FolderOf(file.location, survey.table.path())];
    ++space.files;
    space.current += file.size_bytes;
  }
  if (by_folder.empty()) return {};
  std::vector<std::pair<std::string, Space>> partitions(by_folder.begin(), by_folder.end());
  std::ranges::stable_sort(partitions, std::greater(), [](const auto& each) { return each.second.total(); });
  std::vector<std::vector<Html>> rows;
  for (const auto& [folder, space] : partitions) {
    rows.push_back({NameOfPartition(folder), std::to_string(space.files), FormatBytes(space.current + space.logs),
                    FormatBytes(space.total()),
                    Bar({PieceOf(space.current, "current", "current"), PieceOf(space.logs, "log", "logs"),
                         PieceOf(space.old, "old", "older versions")},
                        static_cast<double>(partitions[0].second.total()))});
  }
  const std::array<Heading, 5> headings = {
      {{"Folder"}, {survey.is_hudi() ? "File groups" : "Files", true}, {"Current", true}, {"In all", true}, {""}}};
  return Section("Partitions", (survey.is_hudi() ? ColourKey() : Paragraph("Largest first.")) + Grid(headings, rows));
}

Html FileGroupsSection(const Survey& survey) {
  if (survey.groups.empty()) return {};
  std::vector<std::pair<const FileGroup*, Space>> groups;
  for (const FileGroup& group : survey.groups) groups.emplace_back(&group, SpaceOf(group));
  std::ranges::stable_sort(groups, std::greater(), [](const auto& each) { return each.second.total(); });
  std::vector<std::vector<Html>> rows;
  for (const auto& [group, space] : groups) {
    rows.push_back({NameOfPartition(group->partition), Code(group->file_id), std::to_string(group->slices.size()),
                    FormatBytes(space.current), std::to_string(group->slices.back().logs.size()),
                    FormatBytes(space.total()),
                    Bar(VersionsOf(*group), static_cast<double>(groups[0].second.total()))});
  }
  const std::array<Heading, 7> headings = {
      {{"Partition"}, {"File group"}, {"Versions", true}, {"Base", true}, {"Logs", true}, {"In all", true}, {""}}};
  return Section("File groups", ColourKey() + Grid(headings, rows));
}

}  // namespace lakedex::cli
