#pragma once

#include <functional>
#include <memory>

#include "source/block.h"

namespace lakedex {

/// Whether the split's partition values and statistics leave room for a match.
bool MayMatch(const expr::Predicate& filter, const SourceSplit& split);

/// `rows` with the columns that ScanOptions::addresses asks for.
TablePtr WithAddresses(const arrow::Table& rows, const std::string& file, std::vector<int64_t> positions);

/// Cuts a split into tasks that give its matching rows: those that an index knows, then the file's in their order, then
/// the added ones. Whatever fails names the file.
class SplitReader {
 public:
  /// For any thread. It may outlive the reader.
  using Task = std::function<TablePtr()>;

  /// Opens the file and reads what changes its rows.
  SplitReader(std::shared_ptr<const ReadRequest> request, const SourceSplit& split, SplitPart part = {});

  const std::vector<int64_t>& deleted() const { return *deleted_; }

  /// Null after the last. The task fills in `placement`, if that is given, for all of its rows, matching or not.
  Task Next(Placement* placement = nullptr);

 private:
  std::shared_ptr<const SplitContext> context_;
  BlockSequence blocks_;
  std::shared_ptr<const std::vector<int64_t>> deleted_;
  std::string address_;
  RowChanges changes_;
  TablePtr known_;
};

/// The row groups of a Parquet split that statistics do not rule out, for a caller that reads them in its own way.
std::vector<std::unique_ptr<Block>> OpenRowGroups(std::shared_ptr<const ReadRequest> request, const SourceSplit& split);

/// All the rows of a split at once, for files that describe a table rather than hold its data.
TablePtr ReadSplit(std::shared_ptr<const ReadRequest> request, const SourceSplit& split);

/// How many rows the data file has, deleted ones too; absent if only reading it would tell.
std::optional<int64_t> CountFileRows(const SourceSplit& split, const Options& options);

/// Opens a file that a table lists; if it is missing, the table is damaged.
std::shared_ptr<InputFile> OpenListedFile(const std::string& location, const Options& options);

}  // namespace lakedex
