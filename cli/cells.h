#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace lakedex::cli {

/// Spells the values of an array. Bytes are hexadecimal, and times are ISO 8601 with a space for the T.
class Cells {
 public:
  explicit Cells(std::shared_ptr<arrow::Array> values);

  bool IsNull(int64_t row) const;
  /// Of a value that is not null. Lists, structs and maps are JSON.
  std::string Text(int64_t row) const;
  void AppendJson(int64_t row, std::string& out) const;

 private:
  void AppendItems(int64_t row, std::string& out) const;

  std::shared_ptr<arrow::Array> values_;
  std::shared_ptr<arrow::Array> texts_;  ///< Null for bytes and for nested types.
  std::vector<Cells> children_;
};

void AppendJsonString(std::string_view text, std::string& out);

}  // namespace lakedex::cli
