#include "format/text/csv_input.h"

#include <arrow/array.h>
#include <arrow/csv/reader.h>
#include <arrow/io/memory.h>
#include <arrow/scalar.h>
#include <arrow/table.h>

#include <algorithm>

#include "base/conform.h"
#include "base/errors.h"
#include "base/parallel.h"
#include "base/text.h"

namespace lakedex {
namespace {

constexpr size_t kBlockBytes = size_t{1} << 20;
constexpr size_t kMaxBlockBytes = size_t{1} << 30;

/// In parallel, Arrow cannot number the rows, nor take one that is longer than a block.
arrow::Result<TablePtr> Parse(std::string_view text, char separator, bool parallel,
                              const arrow::csv::InvalidRowHandler& on_ragged_row) {
  auto read = arrow::csv::ReadOptions::Defaults();
  read.use_threads = parallel && UsesAllCores();
  read.block_size = static_cast<int32_t>(parallel ? kBlockBytes : std::min(text.size() + 1, kMaxBlockBytes));
  auto parse = arrow::csv::ParseOptions::Defaults();
  parse.delimiter = separator;
  parse.newlines_in_values = text.find('"') != std::string_view::npos;
  parse.invalid_row_handler = [&](const arrow::csv::InvalidRow& row) {
    const bool is_blank = row.text.find_first_not_of(std::string{' ', '\t', separator}) == std::string_view::npos;
    return is_blank        ? arrow::csv::InvalidRowResult::Skip
           : on_ragged_row ? on_ragged_row(row)
                           : arrow::csv::InvalidRowResult::Error;
  };
  auto convert = arrow::csv::ConvertOptions::Defaults();
  convert.default_column_type = arrow::utf8();
  convert.check_utf8 = false;
  convert.null_values = {""};
  convert.strings_can_be_null = true;
  convert.quoted_strings_can_be_null = false;
  const auto input = std::make_shared<arrow::io::BufferReader>(std::make_shared<arrow::Buffer>(text));
  return Unwrap(arrow::csv::TableReader::Make(arrow::io::default_io_context(), input, read, parse, convert))->Read();
}

/// Arrow lets a quote that is never closed take the rest of the file, rows and all, as one value.
void CheckLastQuote(const arrow::Table& rows, std::string_view text) {
  if (rows.num_rows() == 0 || Trim(text).ends_with('"')) return;
  const std::string last = Unwrap(rows.columns().back()->GetScalar(rows.num_rows() - 1))->ToString();
  if (last.find_first_of("\r\n") != std::string::npos)
    Reject("row {} opens a quote and never closes it", rows.num_rows());
}

}  // namespace

char FindCsvSeparator(std::string_view text) {
  char separator = ',';
  bool quoted = false;
  for (const char c : Trim(text)) {
    if (c == '"') quoted = !quoted;
    if (quoted) continue;
    if (c == ',') return c;
    if (c == '\n' || c == '\r') break;
    if (c == ';' || c == '\t') separator = c;
  }
  return separator;
}

TablePtr ParseCsvFields(std::string_view text, char separator, bool parallel) {
  if (Trim(text).empty()) Reject("it is empty, and a CSV file needs a line that names its columns");
  std::string terminated;
  if (text.find_first_of("\r\n") == std::string_view::npos) text = terminated = std::string(text) + '\n';

  arrow::Result<TablePtr> rows = Parse(text, separator, parallel, nullptr);
  if (!rows.ok()) {
    std::string ragged;
    rows = Parse(text, separator, /*parallel=*/false, [&](const arrow::csv::InvalidRow& row) {
      ragged = fmt::format("row {} has {} fields, and the header names {} columns: {:.80}", row.number - 1,
                           row.actual_columns, row.expected_columns, row.text);
      return arrow::csv::InvalidRowResult::Error;
    });
    if (!ragged.empty()) Reject("{}", ragged);
  }
  const TablePtr table = Unwrap(std::move(rows), ErrorKind::kInvalidArgument);
  CheckLastQuote(*table, text);
  return table;
}

TablePtr ParseCsv(std::string_view text, bool parallel) {
  TablePtr table = ParseCsvFields(text, FindCsvSeparator(text), parallel);
  for (int i = 0; i < table->num_columns(); ++i) {
    const std::string& name = table->field(i)->name();
    if (name.empty()) Reject("the first line must name every column, and leaves out number {}", i + 1);
    if (table->schema()->GetFieldIndex(name) < 0) Reject("the first line names the column '{}' twice", name);
  }
  return table;
}

void SeeCsvColumn(const ColumnPtr& column, TypeGuess& guess) {
  for (const ArrayPtr& chunk : column->chunks()) {
    const auto& strings = static_cast<const arrow::StringArray&>(*chunk);
    for (int64_t row = 0; row < strings.length() && !guess.is_text(); ++row) {
      if (strings.value_length(row) > 0) guess.SeeSpelling(strings.GetView(row));
    }
  }
  const arrow::Field field("", guess.Type(/*is_identifier=*/false));
  try {
    if (arrow::is_temporal(field.type()->id())) Conform(column, field, Origin::kText);
  } catch (const Error&) {  // "2026-13-45" only looks like a date.
    guess.SeeText();
  }
}

FieldPtr GuessCsvField(std::span<const TablePtr> tables, const std::string& name) {
  TypeGuess guess;
  for (const TablePtr& rows : tables) SeeCsvColumn(rows->GetColumnByName(name), guess);
  return arrow::field(name, guess.Type(/*is_identifier=*/false));
}

}  // namespace lakedex
