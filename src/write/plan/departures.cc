#include "write/plan/departures.h"

#include <arrow/io/memory.h>
#include <arrow/ipc/api.h>

#include "base/bytes.h"
#include "base/json.h"
#include "format/avro/datum.h"
#include "write/core/task_context.h"

namespace lakedex {
namespace {

/// The content is: the slices in JSON | the rows as an Arrow stream | for each departure, its change, its slice's
/// number or -1, and its position.
struct Stored {
  explicit Stored(std::string_view content) : entries(content) {
    slices = ParseJson(avro::ReadString(entries));
    stream = avro::ReadString(entries);
  }

  TablePtr Rows() const {
    const auto input = std::make_shared<arrow::io::BufferReader>(arrow::Buffer::FromString(std::string(stream)));
    const TablePtr rows = Unwrap(Unwrap(arrow::ipc::RecordBatchStreamReader::Open(input))->ToTable());
    Check(rows->ValidateFull(), ErrorKind::kCorrupt);
    return rows;
  }

  ByteReader entries;
  std::vector<FileSlice> slices;
  std::string_view stream;
};

/// The columns may have been renamed or widened since.
TablePtr InColumnsOf(const SchemaPtr& schema, const arrow::Table& row, const SourceState& source) {
  std::vector<std::string> names = row.ColumnNames();
  for (std::string& name : names) {
    if (!schema->GetFieldByName(name) && source.renamed.contains(name)) name = source.renamed.at(name);
  }
  return ConformStored(*Unwrap(row.RenameColumns(names)), schema);
}

}  // namespace

std::string EncodeDepartures(const std::vector<Departure>& departures, const arrow::Table& rows,
                             const TableShape& shape) {
  if (departures.empty()) return "";
  std::map<const FileSlice*, int64_t> numbers;
  std::vector<FileSlice> slices;
  std::vector<int64_t> changed;
  std::string entries;
  for (const auto& [change, slice, position] : departures) {
    if (slice != nullptr && numbers.emplace(slice, slices.size()).second) slices.push_back(*slice);
    avro::PutString(entries, change);
    PutZigZag(entries, slice != nullptr ? numbers.at(slice) : -1);
    PutZigZag(entries, slice != nullptr ? position : std::ssize(changed));
    if (slice == nullptr) changed.push_back(position);
  }
  TablePtr kept = TakeRows(rows, changed);
  for (const FieldPtr& field : ColumnsHolding(*rows.schema(), shape.key))
    kept = Unwrap(kept->RemoveColumn(kept->schema()->GetFieldIndex(field->name())));
  const auto stream = Unwrap(arrow::io::BufferOutputStream::Create());
  const auto writer = Unwrap(arrow::ipc::MakeStreamWriter(stream, kept->schema()));
  Check(writer->WriteTable(*Unwrap(kept->CombineChunks())));
  Check(writer->Close());
  std::string content;
  avro::PutString(content, nlohmann::json(slices).dump());
  avro::PutString(content, std::string_view(*Unwrap(stream->Finish())));
  return content + entries;
}

std::map<std::string, TablePtr, std::less<>> FindDeparted(const WritableSnapshot& table,
                                                          const std::set<std::string_view>& changes,
                                                          const SchemaPtr& schema) {
  std::map<std::string, TablePtr, std::less<>> found;
  if (changes.empty()) return found;
  for (const std::string& content : table.ledger().ReadDepartures()) {
    for (Stored stored(content); !stored.entries.done();) {
      const std::string_view change = avro::ReadString(stored.entries);
      const int64_t slice = stored.entries.ZigZag();
      const int64_t position = stored.entries.ZigZag();
      if (!changes.contains(change)) continue;
      const auto is_stored = [&](const DataFile& file) { return table.folder()->Exists(file.path); };
      if (slice >= 0 && !std::ranges::all_of(FilesOf(stored.slices.at(slice)), is_stored)) continue;
      const TablePtr rows = stored.Rows();
      const TablePtr row = slice < 0 ? rows->Slice(position, 1)
                                     : table.ReadRows(stored.slices.at(slice), {&position, 1}, rows->schema());
      found[std::string(change)] = InColumnsOf(schema, *row, table.ledger().source());
    }
  }
  return found;
}

}  // namespace lakedex
