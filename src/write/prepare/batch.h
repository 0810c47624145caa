#pragma once

#include <cstdint>
#include <vector>

#include "base/columns.h"
#include "format/text/input_files.h"
#include "lakedex/write_index.h"
#include "source/hudi/keys/key_generator.h"
#include "source/hudi/log/ordering.h"
#include "write/options/settings.h"
#include "write/prepare/table_schema.h"

namespace lakedex {

/// The rows of a write, checked and in the table's types. Every later stage names a row by its number here.
struct Batch {
  /// Throws, naming the column and the row, if anything is wrong with the input.
  static Batch Prepare(const InputRows& input, const TableSchema& schema, const hudi::KeyGenerator& generator,
                       const hudi::TableConfig& config, const WriteSettings& settings);

  /// Whether Prepare() will generate the keys.
  static bool GetsNewKeys(const InputRows& input, const hudi::KeyGenerator& generator, Operation operation);

  /// Drops from `keys.partitions` every row that another with its key replaces.
  void Combine(bool across_partitions);

  bool IsDelete(int64_t row) const { return !deletes.empty() && deletes[row]; }

  TablePtr rows;  ///< For the delete operation, the key and partition columns alone.
  ColumnPtr key_column;
  KeyBatch keys;
  std::vector<bool> deletes;                 ///< Empty if no row deletes its key.
  std::vector<std::string> ordering_fields;  ///< None for the delete operation, which always wins.
  hudi::Ordering ordering;                   ///< Against stored rows.
  hudi::Ordering combining;                  ///< Among these rows.
  bool has_meta_fields = true;
};

}  // namespace lakedex
