#include "table/iceberg/write/delete_files.h"

#include <arrow/table.h>

#include <nlohmann/json.hpp>
#include "base/bytes.h"
#include "base/parallel.h"
#include "source/deletion_vector.h"
#include "table/iceberg/write/schema_draft.h"

namespace lakedex::iceberg {
namespace {

NewFile EntryFor(const WriteSnapshot& table, const DeletedRows& rows, const std::string& path, const char* format) {
  return {rows.data.spec().id,
          {{"content", Content::kPositionDeletes},
           {"file_path", table.Stated(path)},
           {"file_format", format},
           {"partition", PartitionValuesOf(rows.data)},
           {"record_count", rows.count},
           {"referenced_data_file", rows.data.path()}}};
}

std::vector<NewFile> WriteVectors(const WriteSnapshot& table, const std::vector<DeletedRows>& deleted,
                                  const std::string& path) {
  constexpr std::string_view kMagic = "PFA1";
  constexpr int32_t kRowPositionId = 2147483645;
  std::vector<NewFile> files;
  std::string puffin(kMagic);
  Json blobs = Json::array();
  for (const DeletedRows& rows : deleted) {
    const size_t offset = puffin.size();
    AppendFramedVector(rows.vector, puffin);
    files.push_back(EntryFor(table, rows, path, "PUFFIN"));
    files.back().record.update({{"content_offset", offset}, {"content_size_in_bytes", puffin.size() - offset}});
    blobs.push_back(
        {{"type", "deletion-vector-v1"},
         {"fields", {kRowPositionId}},
         {"snapshot-id", -1},
         {"sequence-number", -1},
         {"offset", offset},
         {"length", puffin.size() - offset},
         {"properties", {{"referenced-data-file", rows.data.path()}, {"cardinality", std::to_string(rows.count)}}}});
  }
  const std::string footer =
      Json{{"blobs", blobs}, {"properties", {{"created-by", "lakedex " LAKEDEX_VERSION}}}}.dump();
  puffin.append(kMagic).append(footer);
  PutLittleEndian(puffin, static_cast<uint32_t>(footer.size()));
  PutLittleEndian(puffin, uint32_t{0});  // No flag is set.
  table.folder()->WriteFile(path, puffin.append(kMagic));
  for (NewFile& file : files) file.record["file_size_in_bytes"] = puffin.size();
  return files;
}

NewFile WritePositions(const WriteSnapshot& table, const DeletedRows& rows, const std::string& path) {
  static const SchemaPtr kSchema =
      arrow::schema({StoredField({{"id", kPathId}, {"name", "file_path"}, {"type", "string"}, {"required", true}}),
                     StoredField({{"id", kPositionId}, {"name", "pos"}, {"type", "long"}, {"required", true}})});
  static const std::shared_ptr<const pq::Layout> kLayout = pq::Layout::For(*kSchema);
  const std::unique_ptr<OutputFile> out = table.folder()->Create(path);
  pq::Writer writer(*out, kLayout, table.settings().files.parquet);
  const ColumnPtr paths = ConstantColumn(rows.data.path(), rows.count);
  writer.Append(*Unwrap(TableOf({paths, NumberColumn(ParseDeletionVector(rows.vector, rows.count))})
                            ->RenameColumns(kSchema->field_names())));
  NewFile file = EntryFor(table, rows, path, "PARQUET");
  // Older readers tell by these bounds which data file it is for.
  const Json bounds = Json::array({{{"key", kPathId}, {"value", rows.data.path()}}});
  file.record.update(
      {{"file_size_in_bytes", writer.Finish({}).size_bytes}, {"lower_bounds", bounds}, {"upper_bounds", bounds}});
  return file;
}

}  // namespace

std::vector<NewFile> WriteDeletes(const WriteSnapshot& table, const std::vector<DeletedRows>& deleted,
                                  std::vector<std::string>& written) {
  if (deleted.empty()) return {};
  const auto new_path = [&](const char* ending) {
    return written.emplace_back(JoinPath(table.data_folder(), table.NewName(ending)));
  };
  if (table.table().format_version() >= 3) return WriteVectors(table, deleted, new_path("-deletes.puffin"));
  std::vector<std::string> paths;
  for (size_t i = 0; i < deleted.size(); ++i) paths.push_back(new_path("-deletes.parquet"));
  std::vector<NewFile> files(deleted.size());
  ForEachRequest(*table.folder(), files.size(),
                 [&](size_t i) { files[i] = WritePositions(table, deleted[i], paths[i]); });
  return files;
}

}  // namespace lakedex::iceberg
