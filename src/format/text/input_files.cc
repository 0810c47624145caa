#include "format/text/input_files.h"

#include <arrow/table.h>

#include <algorithm>

#include "base/errors.h"
#include "base/limits.h"
#include "base/option_values.h"
#include "base/parallel.h"
#include "base/text.h"
#include "format/text/csv_file.h"
#include "format/text/csv_layout.h"
#include "format/text/input_bytes.h"
#include "format/text/parquet_input.h"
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
    Reject("'{}' is not an input format; use parquet, csv, jsonl, debezium-json or dms", files.format);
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

/// How much text is held at once.
size_t StepBytes() { return std::max<size_t>(CurrentLimits()->spill_bytes / 8, 1); }

/// Rows whose values are still text, since the last of them may decide a column's type.
class UntypedRows {
 public:
  void StartFile(std::string name) {
    name_ = std::make_shared<const std::string>(std::move(name));
    file_rows_ = 0;
  }
  int64_t file_rows() const { return file_rows_; }

  void Add(const TablePtr& rows) {
    spool_->Add(rows);
    places_.push_back({name_, std::exchange(file_rows_, file_rows_ + rows->num_rows())});
  }

  InputRows WithTypes(const SchemaPtr& schema) const {
    const RowReplay replay = [spool = spool_, places = places_, schema]() -> RowSource {
      return [=, next = size_t{0}]() mutable -> TablePtr {
        if (next == places.size()) return nullptr;
        const TablePtr rows = spool->Get(next);
        const Place& place = places[next++];
        return Reading(*place.file, [&] { return ConformBlock(*rows, schema, Origin::kText, place.rows_before); });
      };
    };
    if (!spool_->is_spilled()) return {Collect(replay(), schema), Origin::kText};
    return {.rows = Unwrap(arrow::Table::MakeEmpty(schema)), .origin = Origin::kText, .replay = replay};
  }

 private:
  struct Place {
    std::shared_ptr<const std::string> file;
    int64_t rows_before = 0;
  };

  std::shared_ptr<Spool> spool_ = std::make_shared<Spool>(CurrentLimits()->spill_bytes);
  std::vector<Place> places_;
  std::shared_ptr<const std::string> name_;
  int64_t file_rows_ = 0;
};

TextColumn ColumnOf(const InputTarget& target, const std::string& path, const TypePtr& stored) {
  const std::optional<std::string> padding = TextOption(target.options, kPaddingOption);
  if (padding && padding != "drop" && padding != "keep")
    Reject("{} is drop or keep, not '{}'", kPaddingOption, *padding);
  const auto is_in = [](const auto& names, const std::string& name) { return std::ranges::count(names, name) > 0; };
  return {.name = path,
          .stored = stored,
          .is_identifier = is_in(target.key, path) || is_in(target.partition, path),
          .is_ordering = is_in(target.ordering, path),
          .is_guessed = is_in(target.guessed, TopLevelName(path)),
          .drops_padding = padding ? std::optional(padding == "drop") : std::nullopt};
}

class CsvFiles {
 public:
  explicit CsvFiles(const InputTarget& target) : target_(target) {
    if (target.schema) known_ = target.schema->field_names();
    for (const auto& names : {target.key, target.partition, target.ordering})
      known_.insert(known_.end(), names.begin(), names.end());
  }

  void Read(const std::string& path) {
    CsvFile csv(ReadInputText(path, target_.options), target_.options, target_.key, known_);
    std::vector<std::string> names = csv.schema()->field_names();
    if (names.empty()) Reject("it is empty, and a CSV file needs a line that names its columns");
    for (std::string& name : names) name = target_.StoredField(name) ? name : PlainName(name);
    const SchemaPtr schema = Unwrap(csv.schema()->WithNames(names));
    if (!first_) first_ = schema;
    CheckSameColumns(*schema, *first_);
    File& file = files_.emplace_back(File{InputName(path)});
    for (const std::string& name : first_->field_names()) {
      const FieldPtr stored = target_.StoredField(name);
      file.columns.emplace_back(ColumnOf(target_, name, stored ? stored->type() : nullptr), csv.separator(),
                                target_.options);
    }
    rows_.StartFile(file.name);
    while (const TablePtr rows = ParseSome(csv)) {
      std::vector<ColumnPtr> columns(names.size());
      ParallelFor(columns.size(), [&](size_t i) {
        columns[i] = file.columns[i].Read(rows->column(schema->GetFieldIndex(first_->fields()[i]->name())));
      });
      rows_.Add(arrow::Table::Make(first_, std::move(columns), rows->num_rows()));
    }
  }

  InputRows Finish() {
    arrow::FieldVector fields;
    for (const std::string& name : first_->field_names()) {
      TypeGuess guess = files_[0].columns[fields.size()].guess();
      for (const File& file : files_) guess.Merge(file.columns[fields.size()].guess());
      const TypePtr type = guess.Type();
      for (const File& file : files_) {
        if (type->id() == arrow::Type::STRING) Reading(file.name, [&] { file.columns[fields.size()].CheckAsText(); });
      }
      fields.push_back(arrow::field(name, type));
    }
    return rows_.WithTypes(arrow::schema(std::move(fields)));
  }

 private:
  struct File {
    std::string name;
    std::vector<CsvColumn> columns;
  };

  /// The next pieces that fit in memory, parsed on all cores; null at the end.
  static TablePtr ParseSome(CsvFile& csv) {
    std::vector<TextPiece> pieces;
    std::optional<TextPiece> piece;
    for (size_t bytes = 0; bytes < StepBytes() && (piece = csv.Next()); bytes += pieces.back().text.size())
      pieces.push_back(std::move(*piece));
    if (pieces.empty()) return nullptr;
    return Unwrap(
        arrow::ConcatenateTables(ParallelMap(pieces, [&](const TextPiece& each) { return csv.Parse(each); })));
  }

  const InputTarget& target_;
  std::vector<std::string> known_;
  SchemaPtr first_;
  std::vector<File> files_;
  UntypedRows rows_;
};

class JsonFiles {
 public:
  explicit JsonFiles(const InputTarget& target)
      : target_(target),
        parser_(JsonLinesParser::Make(
            {.table = target.schema,
             .guess = [&](const std::string& path,
                          const TypePtr& stored) { return TypeGuess(ColumnOf(target, path, stored)); },
             .makes_plain_names = true})) {}

  void Read(const std::string& path) {
    JsonFile file(InputName(path), ReadInputText(path, target_.options));
    while (const std::optional<TextPiece> piece = file.Next(StepBytes())) Add(file.Named(*piece));
  }

  void Add(const NamedText& text) {
    if (text.lines_before == 0) rows_.StartFile(text.name);
    for (const TablePtr& block : parser_->Parse(text)) rows_.Add(block);
    if (rows_.file_rows() > 0) with_rows_ = text.name;
  }

  InputRows Finish() {
    const SchemaPtr guessed = parser_->GuessSchema();
    if (guessed->num_fields() == 0 && !with_rows_.empty()) Reject("the rows of {} have no fields", with_rows_);
    // JSON leaves out what is null, so a file without rows names no column at all.
    InputRows rows = rows_.WithTypes(guessed->num_fields() == 0 && target_.schema ? target_.schema : guessed);
    rows.omitted = parser_->Omitted();
    return rows;
  }

 private:
  const InputTarget& target_;
  std::unique_ptr<JsonLinesParser> parser_;
  UntypedRows rows_;
  std::string with_rows_;
};

template <typename Files>
InputRows ReadTextFiles(const InputFiles& input, const InputTarget& target) {
  Files files(target);
  for (const std::string& path : input.paths)
    Reading(InputName(path), [&] { files.Read(path); }, ErrorKind::kInvalidArgument);
  return files.Finish();
}

}  // namespace

InputRows ReadInputFiles(const InputFiles& files, const InputTarget& target) {
  const Format format = FormatOf(files);
  if (format == Format::kParquet) return ReadParquetFiles(files.paths, target);
  return format == Format::kCsv ? ReadTextFiles<CsvFiles>(files, target) : ReadTextFiles<JsonFiles>(files, target);
}

bool AreJsonLines(const InputFiles& files) { return FormatOf(files) == Format::kJsonLines; }

InputRows ReadJsonText(const NamedText& text, const InputTarget& target) {
  JsonFiles files(target);
  files.Add(text);
  return files.Finish();
}

}  // namespace lakedex
