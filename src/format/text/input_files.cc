#include "format/text/input_files.h"

#include <arrow/buffer.h>
#include <arrow/table.h>
#include <arrow/type_traits.h>

#include <algorithm>

#include "base/errors.h"
#include "base/limits.h"
#include "base/parallel.h"
#include "base/text.h"
#include "format/text/csv_input.h"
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

/// Gives `take` the file's text in pieces that fit in memory. It removes what it uses, and gets the rest again.
void ReadInPieces(const std::string& path, const Options& options,
                  const std::function<void(std::string_view& text, bool is_last)>& take) {
  const auto piece_bytes = static_cast<size_t>(CurrentLimits()->spill_bytes / 8);
  const ByteSource source = ReadInputText(path, options);
  std::string held;
  size_t wanted = piece_bytes;
  for (BufferPtr next = source(); true;) {
    for (; next && held.size() <= wanted; next = source()) held.append(std::string_view(*next));
    std::string_view text = held;
    take(text, /*is_last=*/!next);
    if (!next) return;
    held.erase(0, held.size() - text.size());
    wanted = std::max(piece_bytes, 2 * held.size());
  }
}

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

class CsvFiles {
 public:
  explicit CsvFiles(const InputTarget& target)
      : target_(target),
        identifiers_(IdentifiersOf(target)),
        known_(target.schema ? target.schema->field_names() : identifiers_) {
    known_.insert(known_.end(), target.ordering.begin(), target.ordering.end());
  }

  void Read(const std::string& path) {
    SavedCsv csv(target_.key, known_, SeparatorOf(target_.options));
    rows_.StartFile(InputName(path));
    spellings_.emplace_back();
    ReadInPieces(path, target_.options, [&](std::string_view& text, bool is_last) {
      AfterRows(rows_.file_rows(), [&] {
        if (const TablePtr rows = csv.Parse(text, is_last)) Add(*rows, csv.separator());
      });
    });
  }

  InputRows Finish() {
    arrow::FieldVector fields;
    for (const std::string& name : first_->field_names()) {
      const FieldPtr stored = target_.StoredField(name);
      for (const std::vector<Spelling>& file : spellings_) {
        if (!stored && !file.empty() && guesses_[fields.size()].is_text()) file[fields.size()].CheckUnchanged();
      }
      fields.push_back(stored ? stored : arrow::field(name, guesses_[fields.size()].Type(IsIdentifier(name))));
    }
    return rows_.WithTypes(arrow::schema(std::move(fields)));
  }

 private:
  bool IsIdentifier(const std::string& name) const { return std::ranges::count(identifiers_, name) > 0; }

  void Add(const arrow::Table& rows, char separator) {
    if (!first_) first_ = rows.schema();
    CheckSameColumns(*rows.schema(), *first_);
    guesses_.resize(first_->num_fields());
    std::vector<Spelling>& spellings = spellings_.back();
    for (const std::string& name : spellings.empty() ? first_->field_names() : std::vector<std::string>()) {
      const FieldPtr stored = target_.StoredField(name);
      spellings.emplace_back(name, stored ? stored->type() : nullptr, separator, target_.options);
    }
    std::vector<ColumnPtr> columns(guesses_.size());
    ParallelFor(columns.size(), [&](size_t i) {
      const std::string& name = first_->field(static_cast<int>(i))->name();
      const FieldPtr stored = target_.StoredField(name);
      columns[i] = rows.GetColumnByName(name);
      // Only the table's own date can tell what an identifier means.
      if (!IsIdentifier(name) || (stored && arrow::is_temporal(stored->type()->id())))
        columns[i] = spellings[i].Standardize(columns[i]);
      if (!stored) SeeCsvColumn(columns[i], guesses_[i]);
    });
    rows_.Add(arrow::Table::Make(first_, std::move(columns), rows.num_rows()));
  }

  const InputTarget& target_;
  std::vector<std::string> identifiers_;
  std::vector<std::string> known_;
  SchemaPtr first_;
  std::vector<TypeGuess> guesses_;
  std::vector<std::vector<Spelling>> spellings_;  ///< By file, then by column.
  UntypedRows rows_;
};

class JsonFiles {
 public:
  explicit JsonFiles(const InputTarget& target) : target_(target), parser_(JsonLinesParser::Make(target.schema)) {}

  void Read(const std::string& path) {
    NamedText piece = {InputName(path)};
    ReadInPieces(path, target_.options, [&](std::string_view& text, bool is_last) {
      piece.text = is_last ? text : text.substr(0, text.rfind('\n') + 1);
      text.remove_prefix(piece.text.size());
      Add(piece);
      piece.lines_before += std::ranges::count(piece.text, '\n');
    });
  }

  void Add(const NamedText& text) {
    if (text.lines_before == 0) rows_.StartFile(text.name);
    for (const TablePtr& block : parser_->Parse(text)) rows_.Add(block);
    if (rows_.file_rows() > 0) with_rows_ = text.name;
  }

  InputRows Finish() {
    const SchemaPtr guessed = parser_->GuessSchema(IdentifiersOf(target_));
    if (guessed->num_fields() == 0 && !with_rows_.empty()) Reject("the rows of {} have no fields", with_rows_);
    arrow::FieldVector fields;
    for (const FieldPtr& field : guessed->fields()) {
      const FieldPtr stored = target_.StoredField(field->name());
      fields.push_back(stored ? stored : field);
    }
    // JSON leaves out what is null, so a file without rows names no column at all.
    InputRows rows = rows_.WithTypes(fields.empty() && target_.schema ? target_.schema : arrow::schema(fields));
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
