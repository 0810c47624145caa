#include "catalog/hive_insert.h"

#include <arrow/array.h>
#include <arrow/io/memory.h>
#include <arrow/scalar.h>
#include <arrow/table.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "base/errors.h"
#include "base/random.h"
#include "catalog/tables.h"
#include "format/hadoop/table_file.h"
#include "hbase/mapped_table.h"
#include "storage/locations.h"
#include "storage/open/open.h"
#include "table/files/listing.h"

namespace lakedex::catalog {
namespace {

struct NewFile {
  std::string suffix;
  std::function<BufferPtr()> content;
};

struct Target {
  StorageInfo storage;
  std::vector<NewFile> files;
};

using Targets = std::map<hive::PartitionValues, Target>;

class Inserter {
 public:
  explicit Inserter(const HiveInsert& insert) : insert_(insert) {
    if (insert.table.properties.contains("spark.sql.sources.schema.numBuckets"))
      Fail(ErrorKind::kUnsupported, "{} has Spark's buckets, which lakedex does not fill. Insert with Spark.",
           insert.table.name.ToString());
    if (insert.table.partition_columns.empty()) return;
    for (PartitionInfo& partition : AllPartitions(insert.catalog, insert.table, insert.options))
      known_.emplace(std::move(partition.values), std::move(partition.storage));
  }

  Target& TargetOf(const hive::PartitionValues& values) {
    const TableInfo& table = insert_.table;
    StorageInfo storage = table.storage;
    storage.location = JoinPath(storage.location, hive::PartitionFolder(NamesOf(table.partition_columns), values));
    return targets_.try_emplace(values, Target{known_.contains(values) ? known_.at(values) : storage}).first->second;
  }

  void Publish() {
    // Hive would answer count(*) from its statistics.
    if (TableInfo table = insert_.catalog.GetTable(insert_.table.name); EraseStatistics(table.properties))
      insert_.catalog.AlterTable(table);
    std::vector<PartitionInfo> partitions;
    for (const auto& [values, target] : targets_) {
      if (known_.contains(values)) insert_.catalog.ForgetStatistics(insert_.table.name, values);
      const std::shared_ptr<Storage> folder = OpenStorage(target.storage.location, insert_.options);
      std::vector<std::string> replaced;
      if (insert_.overwrites && folder->Exists("")) {
        for (const DirectoryEntry& entry : files::List(target.storage.location, insert_.options).files)
          replaced.push_back(entry.name);
      }
      for (const NewFile& file : target.files)
        folder->Put(RandomUuid() + file.suffix, std::string_view(*file.content()));
      for (const std::string& name : replaced) folder->Delete(name);
      if (!replaced.empty()) folder->Sync(replaced);
      partitions.push_back({values, target.storage});
    }
    RegisterPartitions(insert_.catalog, insert_.table, std::move(partitions), /*drops_others=*/false);
  }

 private:
  const HiveInsert& insert_;
  std::map<hive::PartitionValues, StorageInfo> known_;
  Targets targets_;
};

std::map<hive::PartitionValues, std::vector<int64_t>> RowsByPartition(const arrow::Table& rows, int first_column) {
  std::vector<ArrayPtr> columns;
  for (int i = first_column; i < rows.num_columns(); ++i) columns.push_back(Contiguous(*rows.column(i)));
  std::map<hive::PartitionValues, std::vector<int64_t>> partitions;
  std::map<std::string, std::vector<int64_t>*> by_key;
  for (int64_t row = 0; row < rows.num_rows(); ++row) {
    std::string key;
    for (const ArrayPtr& column : columns) expr::AppendKey(*column, row, key);
    std::vector<int64_t>*& members = by_key[key];
    if (members == nullptr) {
      hive::PartitionValues values;
      for (const ArrayPtr& column : columns) values.push_back(hive::PartitionText(*Unwrap(column->GetScalar(row))));
      members = &partitions[values];
    }
    members->push_back(row);
  }
  return partitions;
}

/// As Hive does, lest a table be left with a file that no query can read.
void CheckFormat(const std::string& format, InputFile& file, const std::string& name) {
  static const std::map<std::string, std::string> kByMagic = {
      {"PAR1", "parquet"}, {"ORC", "orc"}, {"SEQ\6", "sequencefile"}, {"RCF\1", "rcfile"}};
  const std::string start = Unwrap(file.ReadAt(0, 4))->ToString();
  const auto found = std::ranges::find_if(kByMagic, [&](const auto& entry) { return start.starts_with(entry.first); });
  const bool is_text = found == kByMagic.end() || (format == "textfile" && found->first == "ORC");
  if (format != (is_text ? "textfile" : found->second))
    Reject("{} is not stored as {}, as the table is. Load it into a table of its own format, and INSERT from that.",
           name, format);
}

}  // namespace

void InsertRows(const HiveInsert& insert, const arrow::Table& rows, const std::optional<hive::PartitionValues>& fixed) {
  if (const hive::Files files = FilesOf(insert.table, insert.table.storage); files.format == "hbase") {
    hbase::MappedTable table(files.properties);  // As in Hive, an overwrite replaces the rows of its keys alone.
    return table.Put(*hadoop::AsStored(rows, table.schema()));
  }
  Inserter inserter(insert);
  if (fixed) inserter.TargetOf(*fixed);
  const auto stored_columns = static_cast<int>(insert.table.storage.columns.size());
  std::vector<int> stored(stored_columns);
  std::iota(stored.begin(), stored.end(), 0);
  for (const auto& [values, members] : RowsByPartition(rows, stored_columns)) {
    Target& target = inserter.TargetOf(values);
    const hive::Files files = FilesOf(insert.table, target.storage);
    const auto out = Unwrap(arrow::io::BufferOutputStream::Create());
    TablePtr part = TakeRows(*Unwrap(rows.SelectColumns(stored)), members);
    hadoop::WriteTableFile(files.format, files.properties, [&] { return std::move(part); }, out);
    const bool is_named = files.format == "parquet" || files.format == "orc";
    target.files.push_back({is_named ? "." + files.format : "", [bytes = Unwrap(out->Finish())] { return bytes; }});
  }
  inserter.Publish();
}

void LoadFiles(const HiveInsert& insert, const std::string& location, const hive::PartitionValues& partition,
               bool moves) {
  const files::Listing listing = files::List(OpenStorage(location, insert.options)->Locate(""), insert.options);
  if (listing.files.empty()) Fail(ErrorKind::kNotFound, "there is no file at {}", location);
  const std::shared_ptr<Storage> from = OpenStorage(listing.folder + "/", insert.options);
  Inserter inserter(insert);
  Target& target = inserter.TargetOf(partition);
  for (const DirectoryEntry& entry : listing.files) {
    if (Overlap(from->Locate(entry.name), target.storage.location))
      Reject("{} is in the table already", from->Locate(entry.name));
    if (entry.size_bytes == 0) continue;
    CheckFormat(FilesOf(insert.table, target.storage).format, *from->Open(entry.name), from->Locate(entry.name));
    target.files.push_back({fmt::format("-{}", NameOf(entry.name)),
                            [&] { return ReadRange(*from->Open(entry.name), 0, entry.size_bytes); }});
  }
  inserter.Publish();
  for (const DirectoryEntry& entry : moves ? listing.files : std::vector<DirectoryEntry>()) from->Delete(entry.name);
}

}  // namespace lakedex::catalog
