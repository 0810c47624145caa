#include "format/text/input_files.h"

#include <arrow/array.h>
#include <arrow/table.h>
#include <parquet/arrow/reader.h>
#include <parquet/file_reader.h>

#include <algorithm>
#include <set>

#include "base/errors.h"
#include "base/parallel.h"
#include "base/text.h"
#include "format/text/csv_input.h"
#include "format/text/input_bytes.h"
#include "format/text/json_input.h"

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
    Reject("'{}' is not an input format; use parquet, csv or jsonl", files.format);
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

TablePtr ReadParquet(const std::string& path) {
  parquet::ArrowReaderProperties properties(/*use_threads=*/true);
  properties.set_pre_buffer(false);
  auto file = parquet::ParquetFileReader::Open(OpenInput(path));
  const auto reader =
      Unwrap(parquet::arrow::FileReader::Make(arrow::default_memory_pool(), std::move(file), properties),
             ErrorKind::kInvalidArgument);
  return Unwrap(reader->ReadTable(), ErrorKind::kInvalidArgument);
}

std::vector<TablePtr> ReadParquetFiles(const InputFiles& files, const SchemaPtr& table_schema) {
  auto tables = ForEachFile(files, [&](size_t i) { return ReadParquet(files.paths[i]); });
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
    const FieldPtr stored = StoredField(table_schema, field->name());
    fields.push_back(stored ? stored : merged);
  }
  const SchemaPtr schema = arrow::schema(std::move(fields));
  return ForEachFile(files, [&](size_t i) { return ConformFile({&tables[i], 1}, schema, Origin::kTyped); });
}

std::vector<TablePtr> ReadCsvFiles(const InputFiles& files, const SchemaPtr& table_schema,
                                   std::span<const std::string> identifiers) {
  const auto tables =
      ForEachFile(files, [&](size_t i) { return ParseCsv(std::string_view(*ReadInputText(files.paths[i]))); });
  CheckSameColumns(files, tables);
  const std::vector<std::string> names = tables[0]->ColumnNames();
  const SchemaPtr schema = arrow::schema(ParallelMap(names, [&](const std::string& name) {
    const FieldPtr stored = StoredField(table_schema, name);
    return stored ? stored : GuessCsvField(tables, name, std::ranges::find(identifiers, name) != identifiers.end());
  }));
  return ForEachFile(files, [&](size_t i) { return ConformFile({&tables[i], 1}, schema, Origin::kText); });
}

std::vector<TablePtr> ReadJsonFiles(const InputFiles& files, const SchemaPtr& table_schema,
                                    std::span<const std::string> identifiers) {
  std::vector<std::shared_ptr<arrow::Buffer>> buffers;
  std::vector<NamedText> texts;
  for (const std::string& path : files.paths) {
    buffers.push_back(Reading(InputName(path), [&] { return ReadInputText(path); }));
    texts.push_back({.name = InputName(path), .text = std::string_view(*buffers.back())});
  }
  const JsonRows json = ParseJsonLines(texts, table_schema, identifiers);
  buffers.clear();
  arrow::FieldVector fields;
  for (const FieldPtr& guessed : json.guessed_schema->fields()) {
    const FieldPtr stored = StoredField(table_schema, guessed->name());
    fields.push_back(stored ? stored : guessed);
  }
  // JSON leaves out what is null, so a file without rows names no column at all.
  const SchemaPtr schema = fields.empty() && table_schema ? table_schema : arrow::schema(std::move(fields));
  for (size_t i = 0; i < texts.size() && json.guessed_schema->num_fields() == 0; ++i) {
    const auto has_rows = [](const TablePtr& block) { return block->num_rows() > 0; };
    if (std::ranges::any_of(json.blocks[i], has_rows)) Reject("the rows of {} have no fields", texts[i].name);
  }
  return ForEachFile(files, [&](size_t i) { return ConformFile(json.blocks[i], schema, Origin::kText); });
}

}  // namespace

InputRows ReadInputFiles(const InputFiles& files, const SchemaPtr& table_schema,
                         std::span<const std::string> identifiers) {
  const Format format = FormatOf(files);
  const std::vector<TablePtr> tables = format == Format::kParquet ? ReadParquetFiles(files, table_schema)
                                       : format == Format::kCsv   ? ReadCsvFiles(files, table_schema, identifiers)
                                                                  : ReadJsonFiles(files, table_schema, identifiers);
  return {.rows = Unwrap(arrow::ConcatenateTables(tables), ErrorKind::kInvalidArgument),
          .origin = format == Format::kParquet ? Origin::kTyped : Origin::kText};
}

}  // namespace lakedex
