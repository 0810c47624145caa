// Each level of nesting has its delimiter: a row's fields the first, a list's items the next, and a map's entries and
// then its keys the next two.

#include <arrow/array.h>
#include <arrow/array/builder_nested.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/errors.h"
#include "base/option_values.h"
#include "base/text.h"
#include "format/hadoop/cell_codec.h"
#include "format/hadoop/value_text.h"

namespace lakedex::hadoop {
namespace {

using arrow::Type;

/// Hive takes a small number for the byte with that code.
std::optional<char> ByteProperty(const Options& properties, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    const std::string text = SerDeProperty(properties, name);
    const int64_t code = ParseInteger(text).value_or(INT64_MAX);
    if (!text.empty()) return code >= INT8_MIN && code <= INT8_MAX ? static_cast<char>(code) : text[0];
  }
  return std::nullopt;
}

class DelimitedCodec final : public CellCodec {
 public:
  DelimitedCodec(const Options& properties, bool is_line, bool stands_alone)
      : null_(SerDeProperty(properties, "serialization.null.format", "\\N")),
        escape_(ByteProperty(properties, {"escape.delim"})),
        last_takes_rest_(BoolOption(properties, "serialization.last.column.takes.rest").value_or(false)) {
    delimiters_[0] = ByteProperty(properties, {"field.delim", "serialization.format"}).value_or(1);
    // Hive spelled it so before version 3.
    delimiters_[1] = ByteProperty(properties, {"colelction.delim", "collection.delim"}).value_or(2);
    delimiters_[2] = ByteProperty(properties, {"mapkey.delim"}).value_or(3);
    row_breaks_ = std::string(is_line ? "\r\n" : "") + (stands_alone ? "" : delimiters_.substr(0, 1));
    if (properties.contains("escape.delim") && !escape_) escape_ = '\\';
    if (properties.contains("timestamp.formats"))
      Fail(ErrorKind::kUnsupported, "timestamp.formats is not supported. Declare the column as a string.");
    if (const std::string encoding = Lower(TextOption(properties, "serialization.encoding").value_or("utf8"));
        encoding != "utf8" && encoding != "utf-8") {
      Fail(ErrorKind::kUnsupported, "serialization.encoding is {}, and lakedex reads Hive's text as UTF-8", encoding);
    }
  }

  void Split(std::string_view row, std::span<const HiveType> types, std::span<std::string_view> cells,
             std::string& /*scratch*/) const override {
    for (size_t i = 0; i < cells.size() && row.data() != nullptr; ++i)
      cells[i] = last_takes_rest_ && i + 1 == types.size() ? row : Take(row, 0);
  }

  void Decode(const HiveType& type, std::string_view cell, arrow::ArrayBuilder& builder) const override {
    Decode(type, cell, 1, builder);
  }

  void Encode(const HiveType& type, const arrow::Array& array, int64_t row, std::string& out) const override {
    Encode(type, array, row, 1, out);
  }

  void EncodeRow(std::span<const HiveType> types, const arrow::ArrayVector& columns, int64_t row,
                 std::string& out) const override {
    EncodeFields(types, columns, row, 0, out);
  }

 private:
  char Delimiter(size_t level) const {
    if (level >= delimiters_.size()) Fail(ErrorKind::kUnsupported, "its types nest too deep for delimited text");
    return delimiters_[level];
  }

  /// The text up to the next delimiter. After the last piece, `rest` has a null pointer.
  std::string_view Take(std::string_view& rest, size_t level) const {
    const char delimiter = Delimiter(level);
    size_t end = escape_ ? 0 : rest.find(delimiter);
    while (end < rest.size() && rest[end] != delimiter) end += rest[end] == *escape_ ? 2 : 1;
    const std::string_view piece = rest.substr(0, end);
    rest = end < rest.size() ? rest.substr(end + 1) : std::string_view();
    return piece;
  }

  std::string_view Unescape(std::string_view text, std::string& scratch) const {
    if (!escape_ || text.find(*escape_) == std::string_view::npos) return text;
    for (size_t i = 0; i < text.size(); ++i) {
      const bool is_escaped = text[i] == *escape_ && i + 1 < text.size();
      const char c = text[is_escaped ? ++i : i];
      scratch += is_escaped && c == 'n' ? '\n' : is_escaped && c == 'r' ? '\r' : c;
    }
    return scratch;
  }

  bool IsNull(std::string_view cell) const { return cell.data() == nullptr || cell == null_; }

  FlatValue ParseFlat(const HiveType& type, std::string_view cell, std::string& scratch) const {
    if (IsNull(cell)) return {};
    return type.arrow->id() == Type::STRING ? Unescape(cell, scratch) : ParseValue(type, cell, scratch);
  }

  void Decode(const HiveType& type, std::string_view cell, size_t level, arrow::ArrayBuilder& builder) const {
    if (type.children.empty() || IsNull(cell)) {
      std::string scratch;
      return AppendFlat(type, ParseFlat(type, cell, scratch), builder);
    }
    if (type.arrow->id() == Type::STRUCT) {
      Check(static_cast<arrow::StructBuilder&>(builder).Append());
      for (int i = 0; const HiveType& field : type.children)
        Decode(field, Take(cell, level), level + 1, *builder.child(i++));
      return;
    }
    if (cell.empty()) cell = {};
    if (type.arrow->id() == Type::MAP) return DecodeMap(type, cell, level, static_cast<arrow::MapBuilder&>(builder));
    auto& list = static_cast<arrow::ListBuilder&>(builder);
    Check(list.Append());
    while (cell.data() != nullptr) Decode(type.children[0], Take(cell, level), level + 1, *list.value_builder());
  }

  /// An entry with a null key, or one seen before, is dropped.
  void DecodeMap(const HiveType& type, std::string_view cell, size_t level, arrow::MapBuilder& map) const {
    Check(map.Append());
    std::set<std::string_view> seen;
    while (cell.data() != nullptr) {
      std::string_view entry = Take(cell, level);
      const std::string_view key_text = Take(entry, level + 1);
      std::string scratch;
      const FlatValue key = ParseFlat(type.children[0], key_text, scratch);
      if (key.index() == 0 || !seen.insert(key_text).second) continue;
      AppendFlat(type.children[0], key, *map.key_builder());
      Decode(type.children[1], entry, level + 2, *map.item_builder());
    }
  }

  void EncodeFields(std::span<const HiveType> types, const arrow::ArrayVector& fields, int64_t row, size_t level,
                    std::string& out) const {
    for (size_t i = 0; i < types.size(); ++i) {
      if (i > 0) out += Delimiter(level);
      Encode(types[i], *fields[i], row, level + 1, out);
    }
  }

  void Encode(const HiveType& type, const arrow::Array& array, int64_t row, size_t level, std::string& out) const {
    if (array.IsNull(row)) return static_cast<void>(out += null_);
    const size_t start = out.size();
    if (type.children.empty()) {
      PutValue(type, FlatAt(type, array, row), out);
      Escape(type, start, level, out);
    } else if (type.arrow->id() == Type::STRUCT) {
      EncodeFields(type.children, static_cast<const arrow::StructArray&>(array).fields(), row, level, out);
    } else {
      EncodeItems(type, static_cast<const arrow::ListArray&>(array), row, level, out);
    }
    if (std::string_view(out).substr(start) == null_) RejectText(null_, "it spells null");
  }

  void EncodeItems(const HiveType& type, const arrow::ListArray& list, int64_t row, size_t level,
                   std::string& out) const {
    const size_t start = out.size();
    for (int64_t item = list.value_offset(row); item < list.value_offset(row + 1); ++item) {
      if (item > list.value_offset(row)) out += Delimiter(level);
      if (type.arrow->id() == Type::LIST) {
        Encode(type.children[0], *list.values(), item, level + 1, out);
      } else {
        EncodeFields(type.children, static_cast<const arrow::StructArray&>(*list.values()).fields(), item, level + 1,
                     out);
      }
    }
    if (list.value_length(row) > 0 && out.size() == start) RejectText("['']", "it spells an empty list");
  }

  /// Escapes, in the value at the end of `out`, the delimiters of the levels around it.
  void Escape(const HiveType& type, size_t start, size_t level, std::string& out) const {
    const bool can_escape = escape_ && type.arrow->id() == Type::STRING;
    const std::string_view inner = std::string_view(delimiters_).substr(1, level - 1);
    const auto is_special = [&](char c) {
      return c == escape_ || std::ranges::count(row_breaks_, c) > 0 || std::ranges::count(inner, c) > 0;
    };
    if (std::none_of(out.begin() + static_cast<int64_t>(start), out.end(), is_special)) return;
    const std::string value = out.substr(start);
    if (!can_escape) RejectText(value, "it holds a delimiter or a line break");
    out.resize(start);
    for (const char c : value) {
      if (is_special(c)) out += *escape_;
      out += !is_special(c) ? c : c == '\n' ? 'n' : c == '\r' ? 'r' : c;
    }
  }

  [[noreturn]] static void RejectText(std::string_view value, std::string_view why) {
    Reject("cannot store '{:.80}' as delimited text: {}. Use ESCAPED BY, other delimiters, or another format.", value,
           why);
  }

  std::string delimiters_ = "\1\2\3\4\5\6\7\10\13\16\17\20\21\22\23\24\25\26\27\30\31\32\34\35";
  std::string row_breaks_;
  std::string null_;
  std::optional<char> escape_;
  bool last_takes_rest_;
};

}  // namespace

std::unique_ptr<CellCodec> MakeDelimitedCodec(const Options& properties, bool is_line, bool stands_alone) {
  return std::make_unique<DelimitedCodec>(properties, is_line, stands_alone);
}

}  // namespace lakedex::hadoop
