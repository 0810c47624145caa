#pragma once

#include <mutex>
#include <optional>
#include <string>

#include "table/delta/log/actions.h"
#include "table/delta/log/table_version.h"

namespace lakedex::delta {

/// The version and its action outlive the split.
class FileSplit final : public SourceSplit {
 public:
  FileSplit(const TableVersion& version, const FileAction& add);

  std::optional<int64_t> RecordedRows() const override;

  std::string Fingerprint() const override;
  std::string Name() const override { return SourceSplit::Name() + add_.vector.Id(); }
  std::string Address() const override;
  bool MayAddRows() const override { return false; }
  ScalarPtr PartitionValue(int column) const override;
  ColumnStatistics Statistics(const ColumnPath& column) const override;
  RowChanges ReadChanges(const SchemaPtr& columns) const override;

 private:
  const Json& Find(const char* statistic, const ColumnPath& column) const;

  const TableVersion& version_;
  const DeltaSchema& schema_;
  const FileAction& add_;
  mutable std::once_flag parsed_;
  mutable Json statistics_;
};

/// Of the file that holds the vector; empty if there is none.
std::string LocationOf(const std::string& table, const DeletionVector& vector);

/// A file of vectors is named by 16 bytes, which the log has in Z85.
std::string VectorFileName(std::string_view id);
std::string ToZ85(std::string_view bytes);

}  // namespace lakedex::delta
