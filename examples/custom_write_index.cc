// A write index of your own: this one keeps each key's file group in a map, where a real one would use a database.

#include <arrow/json/from_string.h>
#include <arrow/table.h>
#include <lakedex/lakedex.h>

#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <map>
#include <ranges>

namespace {

/// What one commit said of a key. An empty file id means that it deleted the key.
struct Entry {
  std::string instant;
  std::string partition;
  std::string file_id;
};

/// Newest last. Older entries stay, because the commit of a newer one may never complete.
using Store = std::map<std::string, std::vector<Entry>, std::less<>>;

class MapIndex final : public lakedex::WriteIndex {
 public:
  MapIndex(const lakedex::TableView& table, Store& store) : table_(table), store_(store) {}

  lakedex::WriteIndexTraits traits() const override { return {.global = true, .indexes_log_files = true}; }

  lakedex::Locations Locate(const lakedex::KeyBatch& batch) override {
    std::map<std::pair<std::string, std::string>, std::vector<int64_t>> rows_by_group;
    for (const lakedex::PartitionRows& partition : batch.partitions) {
      for (const int64_t row : partition.rows) {
        const Entry* entry = Find(batch.keys[row]);
        if (entry != nullptr && !entry->file_id.empty())
          rows_by_group[{entry->partition, entry->file_id}].push_back(row);
      }
    }
    lakedex::Locations locations;
    for (auto& [group, rows] : rows_by_group) locations.groups.push_back({group.first, group.second, std::move(rows)});
    return locations;
  }

  void Update(const std::string& instant, std::span<const lakedex::GroupChange> changes) override {
    // Removals first: a row that moves is removed from one group and added to another.
    for (const lakedex::GroupChange& change : changes) {
      for (const std::string_view key : change.removed) store_[std::string(key)].push_back({instant});
    }
    for (const lakedex::GroupChange& change : changes) {
      for (const std::string_view key : change.added)
        store_[std::string(key)].push_back({instant, change.partition, change.file_id});
    }
  }

 private:
  const Entry* Find(std::string_view key) const {
    const auto entries = store_.find(key);
    if (entries == store_.end()) return nullptr;
    for (const Entry& entry : std::views::reverse(entries->second)) {
      if (table_.IsCommitted(entry.instant)) return &entry;
    }
    return nullptr;
  }

  const lakedex::TableView& table_;
  Store& store_;
};

std::shared_ptr<arrow::Table> Trips(std::string_view json) {
  const auto type = arrow::struct_({{"id", arrow::utf8()}, {"city", arrow::utf8()}});
  const auto rows = arrow::json::ArrayFromJSONString(type, json).ValueOrDie();
  return arrow::Table::FromChunkedStructArray(std::make_shared<arrow::ChunkedArray>(rows)).ValueOrDie();
}

}  // namespace

int main() {
  Store store;
  lakedex::RegisterWriteIndex("map", [&](const lakedex::TableView& table, const lakedex::Options& /*options*/) {
    return std::make_unique<MapIndex>(table, store);
  });

  std::string path = (std::filesystem::temp_directory_path() / "trips-XXXXXX").string();
  if (mkdtemp(path.data()) == nullptr) return EXIT_FAILURE;
  lakedex::Write(path, Trips(R"([["t1", "Lisbon"], ["t2", "Osaka"]])"),
                 {.key = {"id"}, .partition_by = {"city"}, .table_type = "mor", .index = "map"});

  // The table remembers its index.
  const lakedex::Table table = lakedex::Table::Open(path);
  const lakedex::Commit commit = table.Upsert(Trips(R"([["t2", "Lisbon"], ["t3", "Quito"]])"));
  const int64_t rows = table.NewScan().ToTable()->num_rows();
  std::cout << commit.updated << " moved, " << commit.inserted << " inserted, " << rows << " rows\n";
  std::filesystem::remove_all(path);
  return commit.updated == 1 && commit.inserted == 1 && rows == 3 ? EXIT_SUCCESS : EXIT_FAILURE;
}
