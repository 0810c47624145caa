#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "base/columns.h"
#include "table/hudi/log/block.h"

namespace lakedex::hudi {

struct Deletes {
  ColumnPtr keys;
  /// Whether each delete wins whatever the ordering. As in Hudi, so does one whose value is of another kind than the
  /// ordering field.
  std::vector<bool> unconditional;
  /// A column for each ordering field; null where the delete is unconditional.
  std::vector<ArrayPtr> ordering;
};

/// `ordering_types` are those of the table's ordering fields. With none, every delete is unconditional.
Deletes ReadDeleteBlock(const LogBlock& block, std::span<const TypePtr> ordering_types = {});

/// Unconditional deletes. Table version 5 takes them `with_kryo`.
NewBlock MakeDeleteBlock(std::string_view instant, std::string_view partition, std::span<const std::string_view> keys,
                         bool with_kryo = false);

}  // namespace lakedex::hudi
