#include "table/iceberg/metadata/entry_split.h"

#include <arrow/chunked_array.h>
#include <arrow/type_traits.h>

#include "base/errors.h"
#include "source/stored_fields.h"

namespace lakedex::iceberg {

ScalarPtr EntrySplit::PartitionValue(int column) const {
  if (column >= schema_.arrow->num_fields()) return nullptr;  // A write also reads the columns of row lineage.
  const std::vector<PartitionField>& fields = entry_.spec().fields;
  for (size_t i = 0; i < fields.size(); ++i) {
    if (fields[i].transform != "identity" || fields[i].source_id != schema_.mapping[column].id) continue;
    return Reading(file().location, [&] {
      return Unwrap(Adapt(AsColumn(entry_.PartitionValue(i)), *schema_.arrow->field(column), {})->GetScalar(0));
    });
  }
  return nullptr;
}

ColumnStatistics EntrySplit::Statistics(const ColumnPath& column) const {
  const TypePtr& type = schema_.FieldOf(column)->type();
  if (arrow::is_nested(type->id())) return {};
  ColumnStatistics known = entry_.Statistics(schema_.IdOf(column), type);
  known.may_hold_null |= column.size() > 1;  // Writers differ on whether a null struct counts for its fields.
  return known;
}

}  // namespace lakedex::iceberg
