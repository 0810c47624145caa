#include "index/index_log.h"

#include <xxhash.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "base/json.h"
#include "base/option_values.h"

namespace lakedex {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(IndexColumn, name, identity)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CoveredFile, path, fingerprint, rows)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Segment, name, signature, size_bytes, tail_bytes, tail_checksum, files)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(IndexState, version, name, kind, columns, indexed_count, is_dropped, table_version,
                                   segments)

namespace {

constexpr std::string_view kHome = "_lakedex";
constexpr std::string_view kLog = "log";
constexpr std::string_view kFormat = "lakedex-index 1 ";

std::string StatePath(int64_t version) { return fmt::format("{}/{:020}.state", kLog, version); }

std::string HeadLine(std::string_view json) {
  return fmt::format("{}{:016x}\n", kFormat, XXH3_64bits(json.data(), json.size()));
}

IndexState ParseState(std::string_view file) {
  if (file.starts_with("lakedex-index ") && !file.starts_with(kFormat))
    Fail(ErrorKind::kUnsupported, "a newer lakedex wrote it");
  const std::string_view json = file.substr(file.find('\n') + 1);
  if (!file.starts_with(HeadLine(json))) Fail(ErrorKind::kCorrupt, "it does not match its checksum");
  auto state = ParseJson(json).get<IndexState>();
  const bool leaves_folder =
      std::ranges::any_of(state.segments, [](const Segment& segment) { return NameOf(segment.name) != segment.name; });
  if (leaves_folder || state.indexed_count < 1 || state.indexed_count > std::ssize(state.columns))
    Fail(ErrorKind::kCorrupt, "it describes no valid index");
  return state;
}

}  // namespace

std::shared_ptr<Storage> IndexHome(const std::string& location, const Options& options) {
  if (const auto elsewhere = TextOption(options, kIndexLocationOption)) return OpenStorage(*elsewhere, options);
  const std::shared_ptr<Storage> table = OpenStorage(location, options);
  const std::optional<DirectoryEntry> entry = table->Stat("");
  if (!entry) return nullptr;
  if (entry->is_directory) return table->Child(JoinPath(kHome, "indexes"));
  return OpenStorage(JoinPath(ParentOf(location), fmt::format("{}/files/{}", kHome, NameOf(location))), options);
}

std::shared_ptr<Storage> IndexHomeForOneRead(const IndexedTable& table) {
  const bool is_folder = table.format == "hudi" || table.format == "delta";  // Spares asking the storage.
  if (is_folder && !table.options.contains(kIndexLocationOption))
    return OpenStorageForOneRead(fmt::format("{}/{}/indexes", table.location, kHome), table.options);
  const std::shared_ptr<Storage> home = IndexHome(table.location, table.options);
  return home && home->is_remote() ? OpenStorageForOneRead(home->Locate(""), table.options) : home;
}

std::optional<IndexState> LoadIndexState(const Storage& folder) {
  std::vector<std::string> names = folder.ListNames(kLog);
  std::erase_if(names, [](const std::string& name) { return !name.ends_with(".state"); });
  if (names.empty()) return std::nullopt;
  const std::string path = JoinPath(kLog, names.back());
  return Reading(folder.Locate(path), [&] { return ParseState(folder.Read(path)); });
}

void CommitIndexState(Storage& folder, IndexState& state) {
  ++state.version;
  const std::string json = nlohmann::json(state).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  if (folder.PutIfAbsent(StatePath(state.version), HeadLine(json) + json)) return;
  Fail(ErrorKind::kConflict, "another process changed the index '{}' meanwhile. Try again.", state.name);
}

/// The log goes first, and its newest state last, so that a crash leaves the index either whole or absent.
int64_t DeleteIndexFiles(Storage& folder, const IndexState* kept) {
  std::vector<std::string> paths;
  for (const std::string& name : folder.ListNames(kLog)) {
    const std::string path = JoinPath(kLog, name);
    if (name.ends_with(".state") && (kept == nullptr || path != StatePath(kept->version))) paths.push_back(path);
  }
  for (const std::string& name : folder.ListNames("")) {
    if (name.ends_with(".segment") &&
        (kept == nullptr || std::ranges::count(kept->segments, name, &Segment::name) == 0))
      paths.push_back(name);
  }
  for (const std::string& path : paths) folder.Delete(path);
  for (const std::string_view emptied : {kLog, std::string_view()}) folder.Delete(emptied);
  return std::ssize(paths);
}

}  // namespace lakedex
