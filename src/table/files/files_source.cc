#include "table/files/files_source.h"

#include <arrow/extension/uuid.h>
#include <arrow/io/interfaces.h>
#include <arrow/scalar.h>
#include <arrow/util/uri.h>
#include <parquet/schema.h>

#include <map>

#include <set>
#include "base/errors.h"
#include "base/option_values.h"
#include "base/parallel.h"
#include "base/text.h"
#include "expr/literal.h"
#include "format/map_leaves.h"
#include "format/orc/reader.h"
#include "format/parquet/file.h"
#include "format/parquet/int96.h"
#include "format/parquet/noted_schema.h"
#include "format/text/input_bytes.h"
#include "format/text/type_guess.h"
#include "source/batch_file.h"
#include "source/hive_partitions.h"
#include "source/type_names.h"
#include "source/unify.h"
#include "storage/locations.h"
#include "storage/open/open.h"
#include "table/files/listing.h"
#include "table/files/sink_log.h"

namespace lakedex::files {
namespace {

/// Names and values, outermost first; null is absent.
using FolderValues = std::vector<std::pair<std::string, std::optional<std::string>>>;

std::string FormatOf(const std::string& location, const Options& options) {
  static const std::map<std::string, std::string> kByExtension = {
      {"parquet", "parquet"}, {"pq", "parquet"},  {"orc", "orc"},      {"avro", "avro"}, {"csv", "csv"},
      {"tsv", "csv"},         {"jsonl", "jsonl"}, {"ndjson", "jsonl"}, {"json", "jsonl"}};
  if (const auto found = kByExtension.find(InputExtension(location)); found != kByExtension.end()) return found->second;
  const std::string start =
      Reading(location, [&] { return Unwrap(OpenAsListed(location, options)->Read(4))->ToString(); });
  if (start == "PAR1") return "parquet";
  if (start.starts_with("ORC")) return "orc";
  if (start == "Obj\1") return "avro";
  Reject("cannot tell the format of {}. Give the format, or leave the file out with a glob such as *.parquet.",
         location);
}

/// The engine reads a UUID as 16 bytes. The mark makes it Arrow's UUID type for Python and DuckDB.
/// Older releases of Arrow say only in their note that a column has UUIDs.
SchemaPtr WithUuids(const pq::File& file) {
  const pq::Layout& layout = *file.layout();
  const SchemaPtr noted = pq::NotedSchema(file.key_values(), *layout.schema());
  arrow::FieldVector fields = layout.schema()->fields();
  for (const pq::Leaf& leaf : layout.leaves()) {
    const bool is_noted = noted && noted->field(leaf.field)->type()->Equals(arrow::extension::uuid()) &&
                          fields[leaf.field]->type()->Equals(arrow::fixed_size_binary(16));
    if (leaf.path.size() == 1 && (is_noted || leaf.descriptor->logical_type()->is_UUID()))
      fields[leaf.field] = AsUuid(*fields[leaf.field]);
  }
  return arrow::schema(std::move(fields));
}

FolderValues ParseFolders(std::string_view path) {
  FolderValues values;
  for (const std::string_view level : Split(ParentOf(path), '/')) {
    const size_t equals = level.find('=');
    if (equals == std::string_view::npos || equals == 0) continue;
    const std::string_view text = level.substr(equals + 1);
    values.emplace_back(arrow::util::UriUnescape(level.substr(0, equals)),
                        text == hive::kNullPartition ? std::nullopt : std::optional(arrow::util::UriUnescape(text)));
  }
  return values;
}

/// A table's data files also hold its replaced and deleted rows.
void RefuseTablesWithin(const Listing& listing) {
  for (const auto& [folder, format] : listing.tables) {
    const auto first = std::ranges::lower_bound(listing.files, folder + "/", {}, &DirectoryEntry::name);
    if (format == kSinkFormat || first == listing.files.end() || !first->name.starts_with(folder + "/")) continue;
    Reject(
        "{}/{} is a {} table, whose files may hold replaced or deleted rows. Open it by itself, or leave it out with a "
        "glob.",
        listing.folder, folder, format);
  }
}

SchemaPtr ReadParquetSchema(const std::string& location, const Options& options, bool looks_at_all) {
  pq::File file(OpenAsListed(location, options), location);
  file.UseNanoseconds(pq::FieldsWithNanoseconds(file, looks_at_all));
  return WithUuids(file);
}

/// An ORC column has microseconds in the files that need their range. Those then serve for all of the files.
void ShareOrcTimeUnits(std::vector<SchemaPtr>& schemas) {
  const auto is_coarse = [](const TypePtr& type) {
    return type->id() == arrow::Type::TIMESTAMP &&
           static_cast<const arrow::TimestampType&>(*type).unit() == arrow::TimeUnit::MICRO;
  };
  std::set<std::string> far_columns;
  for (const SchemaPtr& schema : schemas) {
    for (const FieldPtr& field : schema->fields()) {
      if (std::ranges::any_of(LeafTypes(field->type()), is_coarse)) far_columns.insert(field->name());
    }
  }
  for (SchemaPtr& schema : schemas) {
    for (const std::string& name : far_columns) {
      const int column = schema->GetFieldIndex(name);
      if (column >= 0) schema = Unwrap(schema->SetField(column, orc::InMicroseconds(schema->field(column))));
    }
  }
}

/// As Unify(), but a column that no type holds refuses only the scans that need it.
SchemaPtr UnifyOrMark(const arrow::Schema& known, const arrow::Schema& more, const std::string& file, bool is_text) {
  arrow::FieldVector fields = known.fields();
  for (const FieldPtr& field : more.fields()) {
    const int index = known.GetFieldIndex(field->name());
    FieldPtr& unified = index < 0 ? fields.emplace_back(field) : fields[index];
    if (index >= 0 && unified->type()->id() == arrow::Type::EXTENSION) continue;
    try {
      unified =
          Reading(file, [&] { return Unify(arrow::Schema({unified}), arrow::Schema({field}), is_text); })->field(0);
    } catch (const Error& error) {
      unified = arrow::field(field->name(), ConflictingType(error.what()));
    }
  }
  return arrow::schema(std::move(fields));
}

class FileSplit final : public SourceSplit {
 public:
  FileSplit(SplitFile file, const DirectoryEntry& entry, const SchemaPtr& schema)
      : SourceSplit(std::move(file)),
        modified_(entry.modified),
        stamp_(entry.stamp),
        folders_(ParseFolders(entry.name)),
        schema_(schema) {}

  const FolderValues& folders() const { return folders_; }

  std::string Fingerprint() const override {
    return fmt::format("{}@{}~{:x}", file().size_bytes, modified_.time_since_epoch().count(), stamp_);
  }
  /// Machines that mount one folder may see different stamps.
  std::string Name() const override {
    return fmt::format("{}#{}@{}", file().location, file().size_bytes, modified_.time_since_epoch().count());
  }

  bool MayAddRows() const override { return false; }

  ScalarPtr PartitionValue(int column) const override {
    const arrow::Field& field = *schema_->field(column);
    const auto found = std::ranges::find(folders_, field.name(), &FolderValues::value_type::first);
    if (found == folders_.end()) return nullptr;
    return found->second ? expr::ParseScalar(*found->second, field.type()) : arrow::MakeNullScalar(field.type());
  }

 private:
  std::chrono::system_clock::time_point modified_;
  uint64_t stamp_;
  FolderValues folders_;
  const SchemaPtr& schema_;  ///< The snapshot's, which is worked out from its splits.
};

class FilesSnapshot final : public SourceSnapshot {
 public:
  FilesSnapshot(const std::string& location, const Options& options, const std::string& format, int64_t sample_bytes) {
    const Listing listing = ListCommitted(location, options);
    RefuseTablesWithin(listing);
    if (listing.files.empty()) Fail(ErrorKind::kNotFound, "there is no table at {}: no data file is there", location);
    for (const DirectoryEntry& entry : listing.files) {
      SplitFile file = {.location = listing.folder + "/" + entry.name, .size_bytes = entry.size_bytes};
      file.format = format.empty() ? FormatOf(file.location, options) : format;
      if (!splits_.empty() && file.format != splits_[0]->file().format) {
        Reject("{} and {} differ in format. Choose among them with a glob.", splits_[0]->file().location,
               file.location);
      }
      splits_.push_back(std::make_shared<FileSplit>(std::move(file), entry, schema_));
    }
    ReadSchemas(options, sample_bytes);
    AddPartitionColumns();
  }

  SchemaPtr schema() const override { return schema_; }
  SplitListing Splits(const SplitFilter& /*filter*/) const override { return {{splits_.begin(), splits_.end()}}; }

 private:
  void ReadSchemas(const Options& options, int64_t sample_bytes) {
    std::vector<SchemaPtr> schemas = ParallelMap(splits_, [&](const auto& split) {
      const SplitFile& file = split->file();
      return Reading(file.location, [&] {
        SchemaPtr schema =
            file.format == "parquet"
                ? ReadParquetSchema(file.location, options, sample_bytes == INT64_MAX)
                : OpenBatchFile(file.format, file.location, OpenAsListed(file.location, options), nullptr, options)
                      ->ReadSchema(sample_bytes);
        if (!schema->HasDistinctFieldNames()) Fail(ErrorKind::kUnsupported, "two of its columns have the same name");
        return schema;
      });
    });
    if (splits_[0]->file().format == "orc") ShareOrcTimeUnits(schemas);
    const bool is_text = splits_[0]->file().format == "csv" || splits_[0]->file().format == "jsonl";
    for (size_t i = 0; i < schemas.size(); ++i) {
      if (i > 0 && schemas[i]->Equals(*schemas[i - 1])) continue;
      schema_ = UnifyOrMark(*schema_, *schemas[i], splits_[i]->file().location, is_text);
    }
    if (is_text) schema_ = SettleGuesses(*schema_);
  }

  void AddPartitionColumns() {
    std::vector<std::string> names;
    std::map<std::string, TypeGuess> guesses;
    for (const auto& split : splits_) {
      for (const auto& [name, text] : split->folders()) {
        if (!guesses.contains(name)) names.push_back(name);
        TypeGuess& guess = guesses[name];
        if (!text) continue;
        guess.SeeSpelling(*text);
        if (!guess.is_settled() && !expr::ParseScalar(*text, guess.Type())) guess.SeeText();
      }
    }
    for (const std::string& name : names) {
      if (schema_->GetFieldIndex(name) >= 0) continue;
      schema_ = Unwrap(schema_->AddField(schema_->num_fields(), arrow::field(name, guesses.at(name).Type())));
    }
  }

  SchemaPtr schema_ = arrow::schema(arrow::FieldVector());
  std::vector<std::shared_ptr<const FileSplit>> splits_;
};

class FilesSource final : public Source {
 public:
  explicit FilesSource(std::string format) : format_(std::move(format)) {}

  bool Recognizes(const std::string& location, const Options& options) const override {
    return MayHoldFiles(location, options);
  }

  std::shared_ptr<const SourceSnapshot> Open(const std::string& location, const Options& options,
                                             const std::optional<Version>& as_of) const override {
    if (as_of) Reject("cannot read an earlier version of {}: plain files have no versions", location);
    const std::string guess_from = TextOption(options, "lakedex.files.guess_from").value_or("start");
    if (guess_from != "start" && guess_from != "all")
      Reject("lakedex.files.guess_from must be start or all, not '{}'", guess_from);
    return std::make_shared<FilesSnapshot>(location, options, format_, guess_from == "all" ? INT64_MAX : 1);
  }

 private:
  std::string format_;
};

}  // namespace

std::shared_ptr<const Source> MakeSource(std::string format) {
  return std::make_shared<FilesSource>(std::move(format));
}

}  // namespace lakedex::files
