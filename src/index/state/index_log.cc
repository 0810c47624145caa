#include "index/state/index_log.h"

#include <xxhash.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ranges>

#include "base/errors.h"
#include "base/json.h"
#include "base/memo.h"
#include "base/option_values.h"
#include "base/parallel.h"
#include "base/text.h"
#include "storage/listed_folder.h"
#include "storage/locations.h"
#include "storage/open/open.h"

namespace lakedex {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(IndexColumn, name, identity)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BlockMap, block_rows, offsets, first_rows)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(IndexTableSpec, location, format, properties)

/// Most files have no blocks to list, and every query parses them all.
void to_json(nlohmann::json& json, const CoveredFile& file) {
  json = {{"path", file.path}, {"fingerprint", file.fingerprint}, {"rows", file.rows}};
  if (file.blocks.block_rows > 1 || !file.blocks.offsets.empty()) json["blocks"] = file.blocks;
}

void from_json(const nlohmann::json& json, CoveredFile& file) {
  file = {json.at("path"), json.at("fingerprint"), json.at("rows"), json.value("blocks", BlockMap())};
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Segment, name, signature, size_bytes, tail_bytes, tail_checksum, files, partition,
                                   table_location, entries)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(IndexState, version, name, kind, columns, indexed_count, is_dropped, table_version,
                                   segments, properties, partition_by)

namespace {

constexpr std::string_view kLog = "log";
constexpr std::string_view kFormat = "lakedex-index 1 ";

std::string StatePath(int64_t version) { return fmt::format("{}/{:020}.state", kLog, version); }

/// Empty if there is none.
std::string NewestStatePath(const ListedFolder& log) {
  for (const std::string& name : std::views::reverse(log.names())) {
    if (name.ends_with(".state")) return JoinPath(kLog, name);
  }
  return "";
}

std::string HeadLine(std::string_view json) {
  return fmt::format("{}{:016x}\n", kFormat, XXH3_64bits(json.data(), json.size()));
}

std::shared_ptr<Storage> OpenFolderHome(const IndexedTable& table) {
  const std::string own = fmt::format("{}/{}/indexes", table.location, kLakedexFolder);
  return OpenStorageForOneRead(TextOption(table.options, kIndexLocationOption).value_or(own), table.options);
}

bool IsSound(const Segment& segment) {
  const auto is_folder = [](std::string_view level) { return level.find('=') != std::string_view::npos; };
  const auto has_sound_blocks = [](const CoveredFile& file) {
    return file.blocks.block_rows > 0 && file.blocks.offsets.size() == file.blocks.first_rows.size();
  };
  return NameOf(segment.name) == segment.name && std::ranges::all_of(segment.files, has_sound_blocks) &&
         (segment.partition.empty() || std::ranges::all_of(Split(segment.partition, '/'), is_folder));
}

}  // namespace

IndexState ParseIndexState(std::string_view file) {
  if (file.starts_with("lakedex-index ") && !file.starts_with(kFormat))
    Fail(ErrorKind::kUnsupported, "a newer lakedex wrote it");
  const std::string_view json = file.substr(file.find('\n') + 1);
  if (!file.starts_with(HeadLine(json))) Fail(ErrorKind::kCorrupt, "it does not match its checksum");
  const nlohmann::json fields = ParseJson(json);
  auto state = fields.get<IndexState>();
  if (fields.contains("table")) state.table = fields["table"].get<IndexTableSpec>();
  if (!std::ranges::all_of(state.segments, IsSound) || state.indexed_count < 1 ||
      state.indexed_count > std::ssize(state.columns))
    Fail(ErrorKind::kCorrupt, "it describes no valid index");
  return state;
}

std::string SerializeIndexState(const IndexState& state) {
  nlohmann::json fields = state;
  if (state.table) fields["table"] = *state.table;
  const std::string json = fields.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  return HeadLine(json) + json;
}

RowPlace BlockMap::PlaceOf(int64_t position) const {
  if (offsets.empty()) return {position - position % block_rows, position % block_rows};
  const auto block = std::ranges::upper_bound(first_rows, position) - 1;
  return {offsets[block - first_rows.begin()], position - *block};
}

std::pair<int64_t, int64_t> BlockMap::RangeOf(RowPlace place, int64_t file_rows) const {
  std::pair range(place.block, block_rows == 1 ? place.block + 1 : std::min(place.block + block_rows, file_rows));
  if (!offsets.empty()) {
    const size_t block = std::ranges::lower_bound(offsets, place.block) - offsets.begin();
    range = {first_rows.at(block), block + 1 < first_rows.size() ? first_rows[block + 1] : file_rows};
  }
  return place.row == RowPlace::kWholeBlock ? range : std::pair(range.first + place.row, range.first + place.row + 1);
}

std::shared_ptr<Storage> IndexHome(const IndexedTable& indexed) {
  const std::string& location = indexed.location;
  const Options& options = indexed.options;
  if (const auto elsewhere = TextOption(options, kIndexLocationOption)) return OpenStorage(*elsewhere, options);
  const std::shared_ptr<Storage> table = OpenStorage(location, options);
  const std::optional<DirectoryEntry> entry = table->Stat("");
  if (!entry) return nullptr;
  if (entry->is_directory) return table->Child(JoinPath(kLakedexFolder, "indexes"));
  auto beside =
      OpenStorage(JoinPath(ParentOf(location), fmt::format("{}/files/{}", kLakedexFolder, NameOf(location))), options);
  // An Iceberg table has a new metadata file with each commit. Release 0.1.0 stored indexes beside that one.
  const std::string folder = indexed.Home();
  if (folder == location || !beside->ListNames("").empty()) return beside;
  return OpenStorage(fmt::format("{}/{}/indexes", folder, kLakedexFolder), options);
}

std::shared_ptr<Storage> IndexHomeForOneRead(const IndexedTable& table) {
  // A snapshot that knows it is a folder spares asking the storage.
  if (table.snapshot->traits().is_folder || table.options.contains(kIndexLocationOption))
    return table.listed_index_home ? table.listed_index_home : OpenFolderHome(table);
  const std::shared_ptr<Storage> home = IndexHome(table);
  return home && home->is_remote() ? OpenStorageForOneRead(home->Locate(""), table.options) : home;
}

std::shared_ptr<Storage> ListIndexesAhead(const IndexedTable& table) {
  try {
    std::shared_ptr<Storage> home = OpenFolderHome(table);
    const std::vector<std::string> names = home->ListNames("");
    ParallelWait(names.size(), [&](size_t i) { LoadIndexState(*home->Child(names[i])); });
    return home;
  } catch (const Error&) {
    return nullptr;
  }
}

std::optional<IndexState> LoadIndexState(const Storage& folder) {
  return RestartIfOvertaken([&]() -> std::optional<IndexState> {
    const ListedFolder log(folder, std::string(kLog));
    const std::string path = NewestStatePath(log);
    if (path.empty()) return std::nullopt;
    const std::string file = log.Read(path);
    static Memo<IndexState> memo;
    return *Reading(folder.Locate(path), [&] {
      return memo.Get(file, [&] { return std::make_shared<IndexState>(ParseIndexState(file)); });
    });
  });
}

void CheckStillNewest(const Storage& folder, const IndexState& state) {
  folder.ForgetListings("");
  if (NewestStatePath({folder, std::string(kLog)}) != StatePath(state.version)) throw Overtaken(folder.Locate(""));
}

void CommitIndexState(Storage& folder, IndexState& state) {
  ++state.version;
  if (!folder.PutIfAbsent(StatePath(state.version), SerializeIndexState(state)))
    Fail(ErrorKind::kConflict, "another process changed the index '{}' meanwhile. Try again.", state.name);
  try {
    if (state.version > 1) DeleteIndexStates(folder, &state);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the commit stands, and the next one deletes them.
  }
}

/// The newest goes last, so that a crash leaves the index either whole or absent.
int64_t DeleteIndexStates(Storage& folder, const IndexState* kept) {
  std::vector<std::string> paths;
  for (const std::string& name : folder.ListNames(kLog)) {
    const std::string path = JoinPath(kLog, name);
    if (name.ends_with(".state") && (kept == nullptr || path < StatePath(kept->version)))
      folder.Delete(paths.emplace_back(path));
  }
  folder.Sync(paths);  // Or a power cut could bring back a state whose segments are gone.
  folder.Delete(kLog);
  return std::ssize(paths);
}

}  // namespace lakedex
