#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "format/hadoop/hive_type.h"
#include "lakedex/options.h"

namespace lakedex::hadoop {

/// The stored bytes of each row's value, or of each whole row. A view with a null pointer is a value left out.
using Cells = std::vector<std::string_view>;

/// How one of Hive's SerDes stores values, and rows of them. Thread-safe.
class CellCodec {
 public:
  virtual ~CellCodec() = default;

  /// Cuts a row into its first cells, which point into it or into `scratch`, and are left alone if it has too few.
  virtual void Split(std::string_view row, std::span<const HiveType> types, std::span<std::string_view> cells,
                     std::string& scratch) const = 0;
  virtual void Decode(const HiveType& type, std::string_view cell, arrow::ArrayBuilder& builder) const = 0;

  /// These throw rather than append what would read back as something else.
  virtual void Encode(const HiveType& type, const arrow::Array& array, int64_t row, std::string& out) const = 0;
  virtual void EncodeRow(std::span<const HiveType> types, const arrow::ArrayVector& columns, int64_t row,
                         std::string& out) const = 0;
};

/// As it is given: unlike an option, a delimiter may be white space.
inline std::string SerDeProperty(const Options& properties, std::string_view name, const char* otherwise = "") {
  const auto found = properties.find(name);
  return found == properties.end() ? otherwise : found->second;
}

/// LazySimpleSerDe's delimited text. With `is_line`, a row may hold no line break; with `stands_alone`, a cell is not
/// part of a row, and may hold the field delimiter.
std::unique_ptr<CellCodec> MakeDelimitedCodec(const Options& properties, bool is_line, bool stands_alone);
/// OpenCSVSerde's quoted text.
std::unique_ptr<CellCodec> MakeQuotedCodec(const Options& properties);
/// LazyBinary.
std::unique_ptr<CellCodec> MakeBinaryCodec(bool stands_alone);

}  // namespace lakedex::hadoop
