#include "write/files/file_writer.h"

#include <arrow/table.h>
#include <arrow/util/key_value_metadata.h>

#include <algorithm>

#include "base/conform.h"
#include "base/errors.h"
#include "source/deletion_vector.h"
#include "source/lineage.h"
#include "source/split_reader.h"
#include "storage/no_output.h"
#include "write/files/change_rows.h"

namespace lakedex {
namespace {

std::string FieldIdOf(const arrow::Field& field) {
  return field.metadata() ? field.metadata()->Get("PARQUET:field_id").ValueOr("") : "";
}

/// Whether a stored field has all the ids that are wanted.
bool HasIdsOf(const arrow::Field& stored, const arrow::Field& wanted) {
  if (!FieldIdOf(wanted).empty() && FieldIdOf(stored) != FieldIdOf(wanted)) return false;
  return std::ranges::equal(stored.type()->fields(), wanted.type()->fields(),
                            [](const FieldPtr& left, const FieldPtr& right) { return HasIdsOf(*left, *right); });
}

std::vector<int64_t> Union(std::span<const int64_t> left, std::span<const int64_t> right) {
  std::vector<int64_t> all;
  std::ranges::set_union(left, right, std::back_inserter(all));
  return all;
}

}  // namespace

FileWriter::FileWriter(const FileSnapshot& table, const TableSchema& schema)
    : table_(table), format_(table.FormatOf(schema)) {
  arrow::FieldVector fields;
  for (const FileFormat::Column& column : format_->columns) fields.push_back(column.stored);
  stored_schema_ = arrow::schema(std::move(fields));
  layout_ = format_->LayoutFor(*stored_schema_);
}

TablePtr FileWriter::ToStored(const arrow::Table& rows) const { return AsStored(rows, format_->columns); }

FileChange FileWriter::Write(const GroupChanges& changes, const Batch& batch) const {
  FileChange file = changes.file;
  FileDetails details;
  const ChangeRows rows(table_, *format_, changes, batch);
  if (format_->checks_rows) {
    format_->CheckRows(*rows.updated());
    format_->CheckRows(*rows.inserted());
  }
  if (format_->records_changes && !OpensNewGroups(table_.settings().operation)) {
    const TablePtr feed = rows.Feed();
    details.feed_path = format_->FeedPathOf(file.path);
    const std::unique_ptr<OutputFile> out = table_.folder()->Create(details.feed_path);
    pq::Writer writer(*out, pq::Layout::For(*feed->schema()), table_.settings().files.parquet);
    writer.Append(*feed);
    details.feed_bytes = writer.Finish({}).size_bytes;
  }

  if (!changes.slice) {
    const std::unique_ptr<OutputFile> out = table_.folder()->Create(file.path);
    pq::Writer writer(*out, layout_, table_.settings().files.parquet);
    writer.Append(*ToStored(*rows.inserted()));
    details.partition = format_->DescribePartition(*rows.inserted()->Slice(0, 1));
    Finish(writer, rows.inserted()->num_rows(), {}, file, details);
    return file;
  }
  const LiveFile& old = table_.FileOf(*changes.slice);
  pq::Edit edit = EditOf(changes, batch, rows.updated(), rows.inserted());
  edit.deleted = Union(old.deleted(), changes.deletes.positions);
  const bool only_deletes = changes.updates.rows.empty() && changes.inserts.empty();
  const bool is_gone = only_deletes && std::ssize(edit.deleted) == table_.StoredRowCount(old);
  if (!is_gone && (!only_deletes || !table_.shape().marks_deletes || format_->widens)) {
    Splice(old, std::move(edit), file, details);
    return file;
  }
  if (!is_gone) details.vector = ToDeletionVector(edit.deleted);
  details.deleted_rows = std::ssize(edit.deleted);
  file.path.clear();
  file.size_bytes = std::ssize(details.vector);
  file.details = details.Packed();
  return file;
}

pq::Edit FileWriter::EditOf(const GroupChanges& changes, const Batch& batch, const TablePtr& updated,
                            const TablePtr& inserted) const {
  pq::Edit edit = {
      .replaced = changes.updates.positions, .replacements = ToStored(*updated), .appended = ToStored(*inserted)};
  const std::vector<std::string>& key = table_.shape().key;
  for (int i = 0; i < std::ssize(format_->columns); ++i) {
    const std::string& name = format_->columns[i].field->name();
    const bool is_given = batch.rows->GetColumnByName(name) != nullptr;
    if (name != kRowVersionColumn && (!is_given || std::ranges::count(key, name) > 0)) edit.unchanged.insert(i);
  }
  return edit;
}

FileChange FileWriter::Fold(const FileSlice& slice, FileChange file) const {
  const LiveFile& old = table_.FileOf(slice);
  const TablePtr none = Unwrap(arrow::Table::MakeEmpty(stored_schema_));
  FileDetails details;
  if (table_.CountRows(slice) > 0) {
    Splice(old, {.replacements = none, .deleted = old.deleted(), .appended = none}, file, details);
  } else {
    file.path.clear();
    file.details = details.Packed();
  }
  return file;
}

/// For each column, the parent's that a splice can take pages from. The rows' ids and versions need not be stored ones.
std::vector<int> FileWriter::SourcesIn(const pq::File& parent, const pq::Edit& edit) const {
  const arrow::Schema& stored = *parent.layout()->schema();
  std::vector<int> sources;
  for (const auto& [field, wanted] : format_->columns) {
    const auto column = static_cast<int>(sources.size());
    const int source = stored.GetFieldIndex(wanted->name());
    const auto fits = [&](const TablePtr& rows) {
      return !HasForbiddenNull(*rows->column(column), *stored.field(source));
    };
    const bool keeps = source >= 0 && table_.settings().files.splice && field->name() != kRowIdColumn &&
                       field->name() != kRowVersionColumn && parent.layout()->Accepts(source, *wanted) &&
                       HasIdsOf(*stored.field(source), *wanted) &&
                       (edit.unchanged.contains(column) || fits(edit.replacements)) && fits(edit.appended);
    sources.push_back(keeps ? source : -1);
  }
  return sources;
}

void FileWriter::Splice(const LiveFile& old, pq::Edit edit, FileChange& file, FileDetails& details) const {
  const std::string& location = old.split->file().location;
  const FileRows rows = table_.OpenRows(old, format_->rows);
  const pq::File parent(OpenListedFile(location, table_.request().options), location);
  edit.sources = SourcesIn(parent, edit);
  edit.read_stored = [&](const pq::RowGroup& group, int column) {
    const size_t number = std::ranges::lower_bound(rows.starts(), group.first_row) - rows.starts().begin();
    const auto& [field, stored] = format_->columns[column];
    return Unwrap(rows.ReadColumn(number, *field)->View(stored->type()));
  };
  file.is_spliced = std::ranges::any_of(edit.sources, [](int source) { return source >= 0; });

  const std::unique_ptr<OutputFile> out = table_.folder()->Create(file.path);
  pq::Writer writer(*out, layout_->MixedWith(*parent.layout(), edit.sources), table_.settings().files.parquet);
  const auto fetched = Reading(location, [&] { return pq::PrefetchForEdit(parent, edit, file.is_spliced, *out); });
  SpliceStep step = DescribeSplice(parent, edit, pq::Splice(parent, edit, writer));
  pq::KeyValues footer;
  if (file.is_spliced) {
    // With no parent's name, the step only marks the file as a splice.
    if (!format_->keeps_lineage || ParentOf(location) != ParentOf(table_.folder()->Locate(file.path)))
      step.parent.clear();
    footer = LineageIn(parent.key_values());
    ExtendLineage(footer, NameOf(file.path), step);
  }
  pq::MarkGregorian(footer);
  Finish(writer, step.rows, std::move(footer), file, details);
}

void FileWriter::Store(RowCutter& rows, int64_t count, FileChange& file) const {
  const pq::WriterOptions& options = table_.settings().files.parquet;
  const std::unique_ptr<OutputFile> out = table_.folder()->Create(file.path);
  pq::Writer writer(*out, layout_, options);
  for (int64_t left = count; left > 0;) {
    const TablePtr group = rows.Take(options.row_group_bytes, std::min(left, options.row_group_rows));
    if (!group) Fail(ErrorKind::kCorrupt, "the files for {} have fewer rows than they say", file.path);
    writer.Append(*ToStored(*group));
    left -= group->num_rows();
  }
  FileDetails details;
  Finish(writer, count, {}, file, details);
}

void FileWriter::Finish(pq::Writer& writer, int64_t rows, pq::KeyValues footer, FileChange& file,
                        FileDetails& details) const {
  details.statistics = format_->Describe(writer, rows);
  const pq::WrittenFile written = writer.Finish(std::move(footer));
  file.rows = written.rows;
  file.size_bytes = written.size_bytes;
  file.copied_bytes = written.copied_bytes;
  file.details = details.Packed();
}

int64_t FileWriter::EncodedBytes(const Batch& batch, std::span<const int64_t> rows) const {
  NoOutput out;
  pq::Writer writer(out, layout_, table_.settings().files.parquet);
  writer.Append(*ToStored(*PadRows(*TakeRows(*batch.rows, rows), format_->rows)));
  return writer.Finish({}).size_bytes;
}

}  // namespace lakedex
