#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lakedex/table.h"
#include "report/html.h"

/// The parts of the page that `lakedex report` writes.
namespace lakedex::cli {

/// What several of them need.
struct Survey {
  explicit Survey(const Table& table);

  bool is_hudi() const { return table.format() == "hudi"; }

  const Table& table;
  std::vector<FileStatistics> files;
  std::vector<FileGroup> groups;
  std::vector<IndexInfo> indexes;
  int64_t bytes = 0;                ///< Of the data files, short of logs.
  std::optional<double> row_bytes;  ///< In those.
};

Html SummarySection(const Survey& survey);
Html SettingsSection(const Survey& survey);
Html UpkeepSection(const Survey& survey);
Html TimelineSection(const Survey& survey);
Html PartitionsSection(const Survey& survey);
Html FileGroupsSection(const Survey& survey);
Html IndexesSection(const Survey& survey);
Html RangesSection(const Survey& survey);

}  // namespace lakedex::cli
