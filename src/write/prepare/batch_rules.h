#pragma once

#include <algorithm>
#include <memory>
#include <optional>

#include "base/columns.h"
#include "lakedex/write_index.h"
#include "write/core/batch.h"
#include "write/core/settings.h"
#include "write/core/writable_snapshot.h"
#include "write/core/write_input.h"

namespace lakedex {

/// What the table, the settings and the input's columns decide about every row of a write. Given those, a worker comes
/// to the same rules.
struct BatchRules {
  /// What only the driver can find out, since it takes all the rows or all the stored keys.
  struct Settled {
    TableSchema schema;
    bool has_distinct_keys = false;
  };

  BatchRules(const WritableSnapshot& table, const WriteInput& input, const std::optional<Settled>& settled = {});

  /// A piece of the input, from its rows.
  WriteInput PieceOf(TablePtr rows) const { return {{std::move(rows), columns.origin}, columns.kind}; }

  /// Whether the batch lacks some of the table's columns.
  bool IsNarrow(const Batch& batch) const {
    return format->schema.arrow && batch.rows->num_columns() < format->schema.arrow->num_fields();
  }

  /// About how many times larger the input's rows are once they are completed.
  int64_t Widening() const { return format->schema.arrow->num_fields() / std::max(columns.rows->num_columns(), 1) + 2; }

  /// The file groups that may hold the keys. With `anywhere`, those of every partition count whatever the index.
  Locations Locate(const WritableSnapshot& table, const KeyBatch& keys, bool anywhere) const;

  WriteInput columns;  ///< The input, less its rows.
  WriteSettings settings;
  TableShape shape;
  WriteIndexTraits traits;
  std::unique_ptr<const RowFormat> format;

  bool has_new_keys = false;      ///< They are generated, so no stored row has one.
  bool combines = false;          ///< Of the rows with one key, one is written.
  bool looks_up = false;          ///< The rows meet the stored ones with their keys. An insert's do not.
  bool by_key_alone = false;      ///< The rows do not say which partition holds their keys.
  bool guards_kept_keys = false;  ///< An overwrite must not double the keys of the partitions that stay.
  bool gives_keys = false;        ///< An index needs the keys that come and go.

  /// An index that knows one place for each key, and a log that is written unseen, would miss a second copy.
  bool tracks_keys = false;
  bool has_distinct_keys = false;  ///< No key is stored twice.
  bool counts_repeats = false;     ///< An insert must find out whether that stays so.

  bool needs_whole_rows = false;  ///< Partial rows must be completed from the stored ones before they are resolved.
  bool fills_gaps = false;        ///< So must whole rows, where TableShape::gaps says that values are missing.
  bool asks_index = false;
  bool searches_files = false;  ///< Locate() reads the keys of the data files.
};

}  // namespace lakedex
