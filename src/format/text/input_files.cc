#include "format/text/input_files.h"

#include <arrow/array.h>
#include <arrow/table.h>
#include <arrow/type_traits.h>
#include <parquet/arrow/reader.h>
#include <parquet/file_reader.h>

#include <algorithm>
#include <set>

#include "base/errors.h"
#include "base/option_values.h"
#include "base/parallel.h"
#include "base/text.h"
#include "format/text/csv_input.h"
#include "format/text/csv_layout.h"
#include "format/text/input_bytes.h"
#include "format/text/spellings.h"

namespace lakedex {
namespace {

enum class Format : uint8_t { kParquet, kCsv, kJsonLines };

std::optional<Format> FormatNamed(std::string_view name) {
  if (name == "parquet" || name == "pq") return Format::kParquet;
  if (name == "csv" || name == "tsv") return Format::kCsv;
  if (name == "jsonl" || name == "ndjson" || name == "json") return Format::kJsonLines;
  return std::nullopt;
}

Format FormatOf(const InputFiles& files) {
  if (files.paths.empty()) Reject("there is no input: name at least one file");
  if (!files.format.empty()) {
    if (const auto format = FormatNamed(Lower(files.format))) return *format;
    Reject("'{}' is not an input format; use parquet, csv, jsonl or debezium-json", files.format);
  }
  std::optional<Format> first;
  for (const std::string& path : files.paths) {
    const auto format = FormatNamed(InputExtension(path));
    if (!format) {
      Reject("cannot tell the format of {} from its name; give the format as parquet, csv or jsonl", InputName(path));
    }
    if (first && format != first) Reject("{} and {} differ in format; write them apart", files.paths[0], path);
    first = format;
  }
  return *first;
}

/// Reads each file with `read`, which is given its index; an error names the file.
template <typename Function>
std::vector<TablePtr> ForEachFile(const InputFiles& files, const Function& read) {
  std::vector<TablePtr> tables;
  for (size_t i = 0; i < files.paths.size(); ++i) {
    tables.push_back(Reading(InputName(files.paths[i]), [&] { return read(i); }, ErrorKind::kInvalidArgument));
  }
  return tables;
}

void CheckSameColumns(const InputFiles& files, std::span<const TablePtr> tables) {
  ForEachFile(files, [&](size_t i) {
    std::set<std::string> names;
    for (const std::string& name : tables[i]->ColumnNames()) {
      if (!names.insert(name).second) Reject("two of its columns are named '{}'", name);
      if (tables[0]->schema()->GetFieldIndex(name) < 0) Reject("it has a column '{}' that the first file lacks", name);
    }
    for (const std::string& name : tables[0]->ColumnNames()) {
      if (!names.contains(name)) Reject("it lacks the column '{}' of the first file", name);
    }
    return tables[i];
  });
}

/// Nullable, since the writer knows better what to say of a null.
FieldPtr StoredField(const SchemaPtr& table_schema, const std::string& name) {
  const FieldPtr field = table_schema ? table_schema->GetFieldByName(name) : nullptr;
  return field ? field->WithNullable(true) : nullptr;
}

/// One file's blocks as one table of `schema`. A column that a block lacks is null there.
TablePtr ConformFile(std::span<const TablePtr> blocks, const SchemaPtr& schema, Origin origin) {
  const auto columns = ParallelMap(schema->fields(), [&](const FieldPtr& field) {
    arrow::ArrayVector chunks;
    int64_t first_row = 0;
    for (const TablePtr& block : blocks) {
      const ColumnPtr found = block->GetColumnByName(field->name());
      const ColumnPtr column =
          found ? Conform(found, *field, origin, first_row) : NullColumn(field->type(), block->num_rows());
      chunks.insert(chunks.end(), column->chunks().begin(), column->chunks().end());
      first_row += block->num_rows();
    }
    return std::make_shared<arrow::ChunkedArray>(std::move(chunks), field->type());
  });
  return arrow::Table::Make(schema, columns);
}

TablePtr ReadParquet(const std::string& path, const Options& options) {
  parquet::ArrowReaderProperties properties(/*use_threads=*/true);
  properties.set_pre_buffer(false);
  auto file = parquet::ParquetFileReader::Open(OpenInput(path, options));
  const auto reader =
      Unwrap(parquet::arrow::FileReader::Make(arrow::default_memory_pool(), std::move(file), properties),
             ErrorKind::kInvalidArgument);
  return Unwrap(reader->ReadTable(), ErrorKind::kInvalidArgument);
}

std::vector<TablePtr> ReadParquetFiles(const InputFiles& files, const InputTarget& target) {
  auto tables = ForEachFile(files, [&](size_t i) { return ReadParquet(files.paths[i], target.options); });
  const SchemaPtr first = tables[0]->schema();
  if (std::ranges::all_of(tables, [&](const TablePtr& rows) { return rows->schema()->Equals(*first); })) return tables;

  CheckSameColumns(files, tables);
  arrow::FieldVector fields;
  for (const FieldPtr& field : first->fields()) {
    FieldPtr merged = field->WithNullable(true);
    for (const TablePtr& rows : tables) {  // A column of nulls has no type to speak of.
      if (merged->type()->id() == arrow::Type::NA)
        merged = merged->WithType(rows->GetColumnByName(field->name())->type());
    }
    const FieldPtr stored = StoredField(target.schema, field->name());
    fields.push_back(stored ? stored : merged);
  }
  const SchemaPtr schema = arrow::schema(std::move(fields));
  return ForEachFile(files, [&](size_t i) { return ConformFile({&tables[i], 1}, schema, Origin::kTyped); });
}

std::vector<std::string> IdentifiersOf(const InputTarget& target) {
  std::vector<std::string> names = target.key;
  names.insert(names.end(), target.partition.begin(), target.partition.end());
  return names;
}

char SeparatorOf(const Options& options) {
  constexpr std::string_view kOption = "lakedex.csv.separator";
  const std::string text = options.contains(kOption) ? options.find(kOption)->second : "";  // It may be white space.
  if (text == "tab" || text == "\\t") return '\t';
  if (text == "space") return ' ';
  if (text.size() > 1) Reject("{} is one character, tab or space, not '{}'", kOption, text);
  return text[0];
}

TablePtr ReadCsv(const std::string& path, const InputTarget& target, const std::vector<std::string>& identifiers) {
  std::vector<std::string> known = target.schema ? target.schema->field_names() : identifiers;
  known.insert(known.end(), target.ordering.begin(), target.ordering.end());
  char separator = SeparatorOf(target.options);
  const TablePtr rows =
      ParseSavedCsv(std::string_view(*ReadInputText(path, target.options)), target.key, known, separator);
  std::vector<ColumnPtr> columns = rows->columns();
  ParallelFor(columns.size(), [&](size_t i) {
    const std::string& name = rows->field(static_cast<int>(i))->name();
    const FieldPtr stored = StoredField(target.schema, name);
    const bool is_identifier = std::ranges::count(identifiers, name) > 0;
    // Only the table's own date can tell what an identifier means.
    if (is_identifier && !(stored && arrow::is_temporal(stored->type()->id()))) return;
    columns[i] = StandardSpelling(columns[i], name, stored ? stored->type() : nullptr, separator, target.options);
  });
  return arrow::Table::Make(rows->schema(), std::move(columns), rows->num_rows());
}

std::vector<TablePtr> ReadCsvFiles(const InputFiles& files, const InputTarget& target) {
  const std::vector<std::string> identifiers = IdentifiersOf(target);
  const auto tables = ForEachFile(files, [&](size_t i) { return ReadCsv(files.paths[i], target, identifiers); });
  CheckSameColumns(files, tables);
  const std::vector<std::string> names = tables[0]->ColumnNames();
  const SchemaPtr schema = arrow::schema(ParallelMap(names, [&](const std::string& name) {
    const FieldPtr stored = StoredField(target.schema, name);
    return stored ? stored : GuessCsvField(tables, name, std::ranges::count(identifiers, name) > 0);
  }));
  return ForEachFile(files, [&](size_t i) { return ConformFile({&tables[i], 1}, schema, Origin::kText); });
}

TablePtr Concatenate(const std::vector<TablePtr>& tables) {
  return Unwrap(arrow::ConcatenateTables(tables), ErrorKind::kInvalidArgument);
}

InputRows ReadJsonTexts(std::span<const NamedText> texts, const InputTarget& target) {
  JsonRows json = ParseJsonLines(texts, target.schema, IdentifiersOf(target));
  arrow::FieldVector fields;
  for (const FieldPtr& guessed : json.guessed_schema->fields()) {
    const FieldPtr stored = StoredField(target.schema, guessed->name());
    fields.push_back(stored ? stored : guessed);
  }
  // JSON leaves out what is null, so a file without rows names no column at all.
  const SchemaPtr schema = fields.empty() && target.schema ? target.schema : arrow::schema(std::move(fields));
  std::vector<TablePtr> tables;
  for (size_t i = 0; i < texts.size(); ++i) {
    const auto has_rows = [](const TablePtr& block) { return block->num_rows() > 0; };
    if (json.guessed_schema->num_fields() == 0 && std::ranges::any_of(json.blocks[i], has_rows))
      Reject("the rows of {} have no fields", texts[i].name);
    tables.push_back(Reading(texts[i].name, [&] { return ConformFile(json.blocks[i], schema, Origin::kText); }));
  }
  return {Concatenate(tables), Origin::kText, std::move(json.omitted)};
}

InputRows ReadJsonFiles(const InputFiles& files, const InputTarget& target) {
  std::vector<std::shared_ptr<arrow::Buffer>> buffers;
  std::vector<NamedText> texts;
  for (const std::string& path : files.paths) {
    buffers.push_back(Reading(InputName(path), [&] { return ReadInputText(path, target.options); }));
    texts.push_back({.name = InputName(path), .text = std::string_view(*buffers.back())});
  }
  return ReadJsonTexts(texts, target);
}

}  // namespace

InputRows ReadInputFiles(const InputFiles& files, const InputTarget& target) {
  const Format format = FormatOf(files);
  if (format == Format::kJsonLines) return ReadJsonFiles(files, target);
  if (format == Format::kCsv) return {Concatenate(ReadCsvFiles(files, target)), Origin::kText};
  return {Concatenate(ReadParquetFiles(files, target)), Origin::kTyped};
}

bool AreJsonLines(const InputFiles& files) { return FormatOf(files) == Format::kJsonLines; }

InputRows ReadJsonText(const NamedText& text, const InputTarget& target) { return ReadJsonTexts({&text, 1}, target); }

}  // namespace lakedex
