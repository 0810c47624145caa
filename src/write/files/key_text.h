#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/columns.h"

namespace lakedex {

/// Whether values of this type can be part of a key, or name a partition.
bool IsPlainType(const arrow::DataType& type);

/// Each row's values in `fields` as one text, which only rows with the same values share. A single text is its own key.
/// A row that is null in all of them gets a key that no write can give, which IsNullKey().
ColumnPtr SpellKeys(const arrow::Table& rows, std::span<const std::string> fields);

/// The same for whole columns.
ColumnPtr SpellValues(std::vector<ColumnPtr> columns);
bool IsNullKey(std::string_view key);

/// As SpellKeys(), for the rows of a write, which must each have a value.
ColumnPtr SpellNewKeys(const arrow::Table& rows, std::span<const std::string> fields);

/// For a table without keys: some that no other call gives.
ColumnPtr MakeUpKeys(int64_t count);

}  // namespace lakedex
