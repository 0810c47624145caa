// CSV as Hive's OpenCSVSerde reads it: one row a line, every column a string, and an escape beside the doubled quote.

#include <arrow/array.h>

#include "base/errors.h"
#include "base/text.h"
#include "format/hadoop/cell_codec.h"
#include "format/hadoop/flat_value.h"

namespace lakedex::hadoop {
namespace {

char CharacterProperty(const Options& properties, std::string_view name, char otherwise) {
  const std::string text = SerDeProperty(properties, name);
  return text.empty() ? otherwise : text[0];
}

class QuotedCodec final : public CellCodec {
 public:
  explicit QuotedCodec(const Options& properties)
      : separator_(CharacterProperty(properties, "separatorChar", ',')),
        quote_(CharacterProperty(properties, "quoteChar", '"')),
        escape_(CharacterProperty(properties, "escapeChar", '"')) {
    if (escape_ == '"') escape_ = '\\';
  }

  void Split(std::string_view row, std::span<const HiveType> /*types*/, std::span<std::string_view> cells,
             std::string& scratch) const override {
    if (row.empty()) return;
    size_t at = 0;
    for (size_t i = 0; i < cells.size() && at <= row.size(); ++i, ++at) {
      const size_t start = scratch.size();
      ReadField(row, at, scratch);
      cells[i] = std::string_view(scratch).substr(start);
    }
  }

  void Decode(const HiveType& type, std::string_view cell, arrow::ArrayBuilder& builder) const override {
    AppendFlat(type, cell.data() == nullptr ? FlatValue() : cell, builder);
  }

  void Encode(const HiveType& type, const arrow::Array& array, int64_t row, std::string& out) const override {
    if (array.IsNull(row)) Reject("OpenCSVSerde cannot store a null. Give an empty string, or use another format.");
    const auto text = std::get<std::string_view>(FlatAt(type, array, row));
    if (text.find_first_of("\r\n") != std::string_view::npos)
      Reject("OpenCSVSerde cannot store '{:.80}', which holds a line break. Use another format.", text);
    out += quote_;
    for (const char c : text) out.append(c == quote_ || c == escape_ ? 2 : 1, c);
    out += quote_;
  }

  void EncodeRow(std::span<const HiveType> types, const arrow::ArrayVector& columns, int64_t row,
                 std::string& out) const override {
    for (size_t i = 0; i < types.size(); ++i) {
      if (i > 0) out += separator_;
      Encode(types[i], *columns[i], row, out);
    }
  }

 private:
  /// Leaves `at` on the separator, or at the end.
  void ReadField(std::string_view row, size_t& at, std::string& out) const {
    const size_t start = out.size();
    bool is_quoted = false;
    bool has_begun = false;
    for (; at < row.size() && (is_quoted || row[at] != separator_); ++at) {
      const char c = row[at];
      const bool has_next = at + 1 < row.size();
      const bool hides_next =
          (is_quoted || has_begun) && has_next && (row[at + 1] == quote_ || (c == escape_ && row[at + 1] == escape_));
      if (c != quote_ && c != escape_) {
        out += c;
        has_begun = true;
      } else if (hides_next) {
        out += row[++at];
      } else if (c == quote_) {
        if (at > 2 && row[at - 1] != separator_ && has_next && row[at + 1] != separator_) KeepInnerQuote(start, out);
        is_quoted = !is_quoted;
        has_begun = !has_begun;
      }
    }
    if (is_quoted) Fail(ErrorKind::kCorrupt, "a quote is never closed in the line: {:.80}", row);
  }

  /// After blanks alone, it opens the field instead.
  void KeepInnerQuote(size_t start, std::string& out) const {
    if (out.size() > start && Trim(std::string_view(out).substr(start)).empty()) {
      out.resize(start);
    } else {
      out += quote_;
    }
  }

  char separator_;
  char quote_;
  char escape_;
};

}  // namespace

std::unique_ptr<CellCodec> MakeQuotedCodec(const Options& properties) {
  return std::make_unique<QuotedCodec>(properties);
}

}  // namespace lakedex::hadoop
