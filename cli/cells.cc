#include "cells.h"

#include <arrow/array.h>
#include <arrow/compute/cast.h>
#include <fmt/format.h>

#include "lakedex/scan.h"

namespace lakedex::cli {
namespace {

using arrow::Type;

bool IsBytes(Type::type id) { return id == Type::BINARY || id == Type::FIXED_SIZE_BINARY; }

}  // namespace

Cells::Cells(std::shared_ptr<arrow::Array> values) : values_(std::move(values)) {
  const Type::type id = values_->type_id();
  if (id == Type::STRUCT) {
    for (const auto& field : static_cast<const arrow::StructArray&>(*values_).fields()) children_.emplace_back(field);
  } else if (id == Type::LIST || id == Type::MAP) {
    // The items of a slice are those of the whole array, so take only its own.
    const auto& lists = static_cast<const arrow::ListArray&>(*values_);
    const int64_t first = lists.length() == 0 ? 0 : lists.value_offset(0);
    children_.emplace_back(
        lists.values()->Slice(first, lists.length() == 0 ? 0 : lists.value_offset(lists.length()) - first));
  } else if (!IsBytes(id)) {
    auto texts = arrow::compute::Cast(*values_, arrow::utf8());
    if (!texts.ok()) throw ErrorFrom(texts.status());
    texts_ = *std::move(texts);
  }
}

bool Cells::IsNull(int64_t row) const { return values_->IsNull(row); }

std::string Cells::Text(int64_t row) const {
  if (texts_) return static_cast<const arrow::StringArray&>(*texts_).GetString(row);
  std::string text;
  if (!IsBytes(values_->type_id())) {
    AppendJson(row, text);
    return text;
  }
  const std::string_view bytes = values_->type_id() == Type::BINARY
                                     ? static_cast<const arrow::BinaryArray&>(*values_).GetView(row)
                                     : static_cast<const arrow::FixedSizeBinaryArray&>(*values_).GetView(row);
  for (const char byte : bytes) fmt::format_to(std::back_inserter(text), "{:02x}", static_cast<uint8_t>(byte));
  return text;
}

void Cells::AppendJson(int64_t row, std::string& out) const {
  const Type::type id = values_->type_id();
  if (IsNull(row)) {
    out += "null";
  } else if (id == Type::STRUCT) {
    out += '{';
    for (int i = 0; i < values_->num_fields(); ++i) {
      if (i > 0) out += ',';
      AppendJsonString(values_->type()->field(i)->name(), out);
      out += ':';
      children_[i].AppendJson(row, out);
    }
    out += '}';
  } else if (id == Type::LIST || id == Type::MAP) {
    AppendItems(row, out);
  } else {
    const std::string text = Text(row);
    const bool is_finite_number =
        (arrow::is_numeric(id) || arrow::is_decimal(id)) && text.find('n') == std::string::npos;
    is_finite_number || id == Type::BOOL ? void(out += text) : AppendJsonString(text, out);
  }
}

void Cells::AppendItems(int64_t row, std::string& out) const {
  const auto& lists = static_cast<const arrow::ListArray&>(*values_);
  const bool is_map = lists.type_id() == Type::MAP;
  const Cells& items = children_[0];
  const int64_t first = lists.value_offset(row) - lists.value_offset(0);
  out += is_map ? '{' : '[';
  for (int64_t item = first; item < first + lists.value_length(row); ++item) {
    if (item > first) out += ',';
    if (is_map) {
      AppendJsonString(items.children_[0].Text(item), out);
      out += ':';
    }
    (is_map ? items.children_[1] : items).AppendJson(item, out);
  }
  out += is_map ? '}' : ']';
}

void AppendJsonString(std::string_view text, std::string& out) {
  out += '"';
  for (const char c : text) {
    if (c == '"' || c == '\\') out += '\\';
    static_cast<uint8_t>(c) < ' ' ? void(out += fmt::format("\\u{:04x}", static_cast<int>(c))) : out.push_back(c);
  }
  out += '"';
}

}  // namespace lakedex::cli
