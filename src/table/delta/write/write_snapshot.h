#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "table/delta/log/features.h"
#include "table/delta/log/table_version.h"
#include "table/delta/write/options.h"
#include "write/files/file_snapshot.h"

namespace lakedex::delta {

/// The app whose txn action names the last commit that changed the ledger.
inline constexpr const char* kLedgerApp = "lakedex.ledger.1";

class WriteSnapshot final : public FileSnapshot {
 public:
  WriteSnapshot(std::shared_ptr<Storage> folder, const WriteSettings& given, VersionPtr log);

  const TableVersion& log() const { return *log_; }
  const VersionPtr& shared_log() const { return log_; }
  const Features& features() const { return features_; }
  const Setup& setup() const { return setup_; }
  const FileAction& ActionOf(const std::string& file_id) const { return *actions_[NumberOf(file_id)]; }
  /// As the log is to have them for a new file there.
  std::vector<std::pair<std::string, std::string>> PartitionValuesOf(const std::string& partition,
                                                                     const DeltaSchema& schema) const;
  /// Throws if the table has a column whose values a writer must compute.
  void CheckCanCompute() const;
  /// Those by which StoredTxn() knows it.
  std::vector<Json> ActionsFor(const Txn& txn) const;

  std::string version() const override { return log_->number() < 0 ? "" : std::to_string(log_->number()); }
  std::unique_ptr<const RowFormat> Accept(const InputRows& rows, bool is_global,
                                          const std::optional<TableSchema>& settled) const override;
  std::optional<Txn> StoredTxn(const std::string& app) const override;
  nlohmann::json Describe() const override { return {{"format", "delta"}, {"version", log_->number()}}; }
  std::unique_ptr<const FileFormat> FormatOf(const TableSchema& schema) const override;
  TableSchema schema() const override { return {shape_.schema, log_->metadata().at("schemaString")}; }
  std::string NewFilePath(const std::string& partition) const override;
  std::shared_ptr<const SourceSplit> FormerSplit(const FileSlice& slice) const override;
  std::string LedgerInstant() const override;

 private:
  void ListFiles();
  TableSchema SchemaAfter(const InputRows& rows) const;

  VersionPtr log_;
  Features features_;
  Setup setup_;
  std::vector<const FileAction*> actions_;  ///< For each of files().
  std::map<std::string, const FileAction*> first_of_partition_;
};

/// The instant of a commit, which sorts as its version does.
inline std::string InstantOf(int64_t version) { return fmt::format("{:020}", version); }

}  // namespace lakedex::delta
