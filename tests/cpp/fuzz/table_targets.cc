#include <arrow/table.h>

#include <cstdlib>
#include <filesystem>

#include "base/errors.h"
#include "base/random.h"
#include "fuzz/targets.h"
#include "lakedex/table.h"
#include "storage/open/open.h"
#include "storage/storage.h"
#include "support/json_rows.h"
#include "support/simulated_disk.h"

namespace lakedex::fuzz {
namespace {

namespace fs = std::filesystem;

/// A table of tests/data, and those of its files that the fuzzer may replace.
struct Fixture {
  Fixture(const std::string& name, const std::vector<std::string>& marks, const std::string& table) {
    const fs::path scratch = fs::temp_directory_path() / ("lakedex-" + RandomUuid());
    fs::create_directory(scratch);
    const std::string command = fmt::format("tar -xzf '{}/data/{}.tar.gz' -C '{}' --strip-components=1",
                                            LAKEDEX_TESTS_DIR, name, scratch.string());
    if (std::system(command.c_str()) != 0) std::abort();  // NOLINT(bugprone-command-processor)
    fs::rename(scratch / table, scratch / "table");
    const auto folder = OpenStorage(scratch.string(), {});
    for (const auto& entry : fs::recursive_directory_iterator(scratch / "table")) {
      const std::string path = entry.path().lexically_relative(scratch);
      if (entry.is_regular_file() && !(NameOf(path).starts_with('.') && path.ends_with(".crc")))
        files[path] = folder->Read(path);
    }
    fs::remove_all(scratch);
    for (const auto& [path, content] : files) {
      const auto is_in_path = [&](const std::string& mark) { return path.find(mark) != std::string::npos; };
      if (!content.empty() && std::ranges::any_of(marks, is_in_path)) replaceable.push_back(path);
    }
  }

  SimulatedDisk::Files files;
  std::vector<std::string> replaceable;
};

void CheckTable(const Table& table) { table.Check(); }

/// The rows meet the ledger, the write index, and the writer's view of the metadata.
void UpsertRows(const Table& table) {
  table.NewScan({.where = "v = 1", .indexes = {"by_v"}}).ToTable();
  table.Upsert(RowsFromJson(arrow::struct_({{"id", arrow::int64()}, {"v", arrow::int64()}, {"new", arrow::int64()}}),
                            "[[9, 5, 0], [10, 5, 0]]"));
}

/// The files to replace have one of `marks` in their paths. `folder` is the table's, in the archive.
Target TableTarget(const std::string& name, const std::vector<std::string>& marks,
                   void (*use_further)(const Table&) = nullptr, const std::string& folder = "table") {
  const auto fixture = [=, loaded = std::make_shared<std::optional<Fixture>>()]() -> const Fixture& {
    return *loaded ? **loaded : loaded->emplace(name, marks, folder);
  };
  const auto run = [=](std::string_view input) {
    if (input.empty()) return;
    SimulatedDisk::Files files = fixture().files;
    files[fixture().replaceable[static_cast<uint8_t>(input[0]) % fixture().replaceable.size()]] = input.substr(1);
    const SimulatedDisk disk(files);
    const Table table = Table::Open("disk://table");
    const auto schema = table.schema();
    // A filter brings in statistics and partition values.
    if (schema->num_fields() > 0)
      table.NewScan({.where = fmt::format("\"{}\" IS NOT NULL", schema->field(0)->name()), .limit = 10'000}).ToTable();
    table.History();
    if (use_further != nullptr) use_further(table);
  };
  const auto seeds = [=] {
    std::vector<std::string> inputs;
    for (const std::string& path : fixture().replaceable)
      inputs.push_back(static_cast<char>(inputs.size()) + fixture().files.at(path));
    return inputs;
  };
  return {run, seeds};
}

}  // namespace

Targets TableTargets() {
  const auto written = [](const std::string& folder, const std::vector<std::string>& marks) {
    return TableTarget("releases/lakedex-0.2.0", marks, UpsertRows, folder);
  };
  return {
      {"hudi_upsert", written("hudi_mirror", {"lakedex"})},
      {"delta_upsert", written("delta_mirror", {"_delta_log", "_lakedex"})},
      {"iceberg_upsert", written("iceberg_mirror", {"metadata/", "_lakedex"})},
      {"hudi_6_table", TableTarget("hudi/v6_mor_simple", {".log.", "commit", "hoodie.properties"})},
      {"hudi_9_table", TableTarget("hudi/v9_mor_consistent_bucket", {".log.", "commit", ".hashing_meta"}, CheckTable)},
      {"hudi_metadata_table",
       TableTarget("hudi/v9_cow_record_index", {"metadata/files/", "metadata/record_index/"}, CheckTable)},
      {"hudi_statistics", TableTarget("hudi/v9_cow_basic", {"metadata/column_stats/", "index.json"})},
      {"delta_table", TableTarget("delta/delta_deletion_vectors", {"_delta_log", ".bin"})},
      {"delta_checkpoint", TableTarget("delta/delta_checkpoint_v2", {"checkpoint"})},
      {"iceberg_2_table", TableTarget("iceberg/iceberg_v2_equality_deletes", {"metadata/"})},
      {"iceberg_3_table", TableTarget("iceberg/iceberg_v3_deletion_vectors", {"metadata/", ".puffin"})},
  };
}

}  // namespace lakedex::fuzz
