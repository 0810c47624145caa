#include "format/text/csv_layout.h"

#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/csv/chunker.h>
#include <arrow/csv/options.h>
#include <arrow/table.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "base/errors.h"
#include "base/text.h"
#include "format/text/csv_input.h"

namespace lakedex {
namespace {

constexpr std::string_view kSeparators = ",;\t|";
constexpr int kMaxTitleLines = 50;

/// "firstname" for " First Name".
std::string Fold(std::string_view name) {
  std::string folded = Lower(name);
  std::erase_if(folded, [](char c) { return c >= 0 && std::isalnum(c) == 0; });
  return folded;
}

std::vector<std::string> FoldedFields(std::string_view line, char separator) {
  std::vector<std::string> fields;
  bool is_quoted = false;
  for (size_t start = 0, at = 0; at <= line.size(); ++at) {
    is_quoted ^= at < line.size() && line[at] == '"';
    if (at < line.size() && (is_quoted || line[at] != separator)) continue;
    if (std::string field = Fold(line.substr(start, at - start)); !field.empty()) fields.push_back(std::move(field));
    start = at + 1;
  }
  return fields;
}

std::vector<std::string_view> FirstLines(std::string_view text) {
  std::vector<std::string_view> lines;
  for (size_t at = 0; at < text.size() && std::ssize(lines) < kMaxTitleLines; at += lines.back().size() + 1)
    lines.push_back(text.substr(at, text.find_first_of("\r\n", at) - at));
  return lines;
}

/// The text from the header on; all of it if no line is one.
std::string_view FromHeader(std::string_view text, std::span<const std::string> key, std::span<const std::string> known,
                            char& separator) {
  const std::vector<std::string_view> lines = FirstLines(text);
  const std::string choices = separator != 0 ? std::string(1, separator) : std::string(kSeparators);
  for (auto line = lines.begin(); line != lines.end(); ++line) {
    for (const char choice : choices) {
      const std::vector<std::string> fields = FoldedFields(*line, choice);
      const auto is_named = [&](const std::string& name) { return std::ranges::count(fields, Fold(name)) > 0; };
      if (key.empty() ? std::ranges::none_of(known, is_named) : !std::ranges::all_of(key, is_named)) continue;
      const auto is_row = [&](std::string_view above) {
        return fields.size() > 1 && FoldedFields(above, choice).size() >= fields.size() && !above.starts_with('#');
      };
      if (const auto row = std::find_if(lines.begin(), line, is_row); row != line)
        Reject("a line above its header looks like a row: {:.80}. Move the header to the top.", *row);
      if (line->find(choice) != std::string_view::npos) separator = choice;
      return text.substr(line->data() - text.data());
    }
  }
  return text;
}

bool IsBlank(const arrow::Array& strings, int64_t row) {
  return strings.IsNull(row) || Trim(static_cast<const arrow::StringArray&>(strings).GetView(row)).empty();
}

TablePtr WithoutBlankRows(const TablePtr& table) {
  std::vector<int64_t> kept;
  int64_t first = 0;
  for (const auto& batch : Unwrap(arrow::TableBatchReader(*table).ToRecordBatches())) {
    for (int64_t row = 0; row < batch->num_rows(); ++row) {
      if (!std::ranges::all_of(batch->columns(), [&](const ArrayPtr& column) { return IsBlank(*column, row); }))
        kept.push_back(first + row);
    }
    first += batch->num_rows();
  }
  return std::ssize(kept) == table->num_rows() ? table : TakeRows(*table, kept);
}

std::string KnownName(const std::string& given, std::span<const std::string> known) {
  const std::string name(Trim(given));
  if (std::ranges::count(known, given) > 0) return given;
  std::vector<std::string> alike;
  std::ranges::copy_if(known, std::back_inserter(alike),
                       [&](const std::string& each) { return Fold(each) == Fold(name); });
  const bool is_clear =
      !alike.empty() && std::ranges::count(alike, alike[0]) == std::ssize(alike) && !Fold(name).empty();
  return is_clear ? alike[0] : name;
}

std::string_view WholeRows(std::string_view text, char separator) {
  auto options = arrow::csv::ParseOptions::Defaults();
  options.delimiter = separator;
  options.newlines_in_values = text.find('"') != std::string_view::npos;
  std::shared_ptr<arrow::Buffer> whole;
  std::shared_ptr<arrow::Buffer> partial;
  Check(arrow::csv::MakeChunker(options)->Process(std::make_shared<arrow::Buffer>(text), &whole, &partial));
  return text.substr(0, whole->size());
}

std::string HeaderOf(const arrow::Table& rows, char separator) {
  std::string header;
  for (const std::string& name : rows.ColumnNames())
    header += fmt::format("\"{}\"{}", fmt::join(Split(name, '"'), "\"\""), separator);
  header.back() = '\n';
  return header;
}

TablePtr WithKnownNames(const TablePtr& table, std::span<const std::string> known) {
  const std::vector<std::string> given = table->ColumnNames();
  arrow::FieldVector fields;
  std::vector<ColumnPtr> columns;
  for (int i = 0; i < table->num_columns(); ++i) {
    const bool is_unnamed = Trim(given[i]).empty();
    if (is_unnamed && table->column(i)->null_count() == table->num_rows()) continue;
    if (is_unnamed) Reject("the header must name every column, and leaves out number {}", i + 1);
    const std::string name = KnownName(given[i], known);
    fields.push_back(arrow::field(std::ranges::count(given, name) > 0 ? given[i] : name, arrow::utf8()));
    columns.push_back(table->column(i));
  }
  return arrow::Table::Make(arrow::schema(std::move(fields)), std::move(columns), table->num_rows());
}

}  // namespace

std::string_view SavedCsv::SkipTitle(std::string_view text) {
  if (constexpr std::string_view kHint = "sep=";
      text.starts_with(kHint) && text.find_first_of("\r\n") == kHint.size() + 1) {
    if (separator_ == 0) separator_ = text[kHint.size()];  // Excel's
    text.remove_prefix(kHint.size() + 1);
  }
  text = FromHeader(text, key_, known_, separator_);
  if (separator_ == 0) separator_ = FindCsvSeparator(text);
  return text;
}

TablePtr SavedCsv::Parse(std::string_view& text, bool is_last) {
  const std::string_view rest = header_.empty() ? SkipTitle(text) : text;
  const std::string_view whole = is_last ? rest : WholeRows(rest, separator_);
  if (!is_last && Trim(whole).empty()) return nullptr;
  text = rest.substr(whole.size());
  const std::string with_header = header_.empty() ? "" : header_ + std::string(whole);
  const TablePtr rows = ParseCsvFields(header_.empty() ? whole : with_header, separator_, /*parallel=*/true);
  header_ = HeaderOf(*rows, separator_);
  return WithKnownNames(WithoutBlankRows(rows), known_);
}

}  // namespace lakedex
