#pragma once

#include <memory>
#include <string>

#include "table/iceberg/metadata/deletes.h"
#include "table/iceberg/metadata/entry_split.h"
#include "write/files/live_file.h"

namespace lakedex::iceberg {

/// A data file with its deletes. The table and the schema outlive it.
class DataSplit final : public EntrySplit {
 public:
  DataSplit(const TableMetadata& table, const IcebergSchema& schema, Entry entry,
            std::shared_ptr<const Deletes> deletes)
      : EntrySplit(table, schema, std::move(entry)), table_(table), deletes_(std::move(deletes)) {}

  std::string Name() const override { return SourceSplit::Name() + deletes_->Describe(entry()); }
  std::string Address() const override { return FileIdOf(table_.folder(), file().location); }

  RowChanges ReadChanges(const SchemaPtr& /*columns*/) const override {
    return {.deleted = deletes_->RowsDeletedFrom(entry())};
  }

 private:
  const TableMetadata& table_;
  std::shared_ptr<const Deletes> deletes_;
};

}  // namespace lakedex::iceberg
