#include "write/ledger/ledger.h"

#include <xxhash.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include <unordered_map>
#include "base/base64.h"
#include "base/bytes.h"
#include "base/errors.h"
#include "base/json.h"

namespace lakedex {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SourceState, table, newest, truncated, columns, columns_at, defaults, renamed,
                                   dropped, retired, blank, waiting)

namespace {

constexpr std::string_view kManifest = ".manifest";
constexpr std::string_view kDeletes = ".deletes";
constexpr std::string_view kDepartures = ".departures";
constexpr uint8_t kFormatVersion = 1;

/// Each file is: version | XXH3 of the content | content
std::string Sealed(std::string_view content) {
  std::string file(1, kFormatVersion);
  PutLittleEndian<uint64_t>(file, XXH3_64bits(content.data(), content.size()));
  return file.append(content);
}

std::string_view InstantOf(std::string_view name) { return name.substr(0, name.find('.')); }

}  // namespace

bool Ledger::Segment::MayReach(std::string_view rank) const {
  return std::ranges::any_of(highest, [&](const std::string& own) { return CompareRanks(own, rank) >= 0; });
}

Ledger::Ledger(std::shared_ptr<Storage> table, std::string folder, std::function<bool(std::string_view)> is_committed,
               int64_t retained_millis, int64_t now_millis)
    : table_(std::move(table)),
      folder_(std::move(folder)),
      is_committed_(std::move(is_committed)),
      retained_millis_(retained_millis),
      now_millis_(now_millis),
      names_(table_->ListNames(folder_)) {
  const std::vector<std::string> instants = Instants(kManifest);
  if (instants.empty()) return;
  instant_ = instants.back();
  Manifest manifest = ReadManifest(instant_);
  source_ = std::move(manifest.source);
  std::ranges::copy_if(manifest.segments, std::back_inserter(segments_), [&](const Segment& segment) {
    return retained_millis_ > 0 && segment.last_millis > now_millis_ - retained_millis_;
  });
}

std::vector<std::string> Ledger::Instants(std::string_view ending) const {
  std::vector<std::string> instants;
  for (const std::string& name : names_) {
    if (name.ends_with(ending) && is_committed_(InstantOf(name))) instants.emplace_back(InstantOf(name));
  }
  return instants;
}

std::string Ledger::ReadFile(const std::string& name) const {
  const std::string path = JoinPath(folder_, name);
  if (!std::ranges::binary_search(names_, name))
    Fail(ErrorKind::kCorrupt, "{} is missing. Restore it from a copy, or delete its folder.", table_->Locate(path));
  return Reading(table_->Locate(path), [&] {
    const std::string file = table_->Read(path);
    ByteReader in(file);
    if (in.Byte() > kFormatVersion) Fail(ErrorKind::kUnsupported, "a later release of lakedex wrote it. Upgrade.");
    if (const auto checksum = in.LittleEndian<uint64_t>(); checksum != XXH3_64bits(in.rest().data(), in.rest().size()))
      Fail(ErrorKind::kCorrupt, "it is damaged. Restore it from a copy, or delete its folder.");
    return std::string(in.rest());
  });
}

Ledger::Manifest Ledger::ReadManifest(const std::string& instant) const {
  const nlohmann::json json = ParseJson(ReadFile(instant + std::string(kManifest)));
  Manifest manifest = {json.at("source")};
  for (const nlohmann::json& entry : json.at("segments")) {
    Segment& segment =
        manifest.segments.emplace_back(entry.at("name"), entry.at("size_bytes"), entry.at("last_millis"));
    for (const nlohmann::json& rank : entry.at("highest"))
      segment.highest.push_back(FromBase64(rank.get<std::string>()));
  }
  return manifest;
}

void Ledger::Remember(KeyHash key, std::string_view rank, std::string& records) const {
  if (retained_millis_ > 0 && !rank.empty()) AppendRecord({key, rank, now_millis_}, records);
}

bool Ledger::MayReach(std::string_view rank) const {
  return std::ranges::any_of(segments_, [&](const Segment& segment) { return segment.MayReach(rank); });
}

void Ledger::VisitSegment(const Segment& segment, const std::function<void(const DeleteRecord&)>& visit) const {
  VisitRecords(ReadFile(segment.name), [&](const DeleteRecord& record) {
    if (record.deleted_millis > now_millis_ - retained_millis_) visit(record);
  });
}

void Ledger::VisitDeletes(std::string_view rank, const std::function<void(const DeleteRecord&)>& visit) const {
  for (const Segment& segment : segments_) {
    if (segment.MayReach(rank)) VisitSegment(segment, visit);
  }
}

std::vector<std::string> Ledger::FindDeletes(std::span<const DeleteQuery> queries) const {
  std::vector<std::string> found(queries.size());
  for (const Segment& segment : segments_) {
    std::unordered_multimap<uint64_t, size_t> wanted;
    for (size_t i = 0; i < queries.size(); ++i) {
      if (segment.MayReach(queries[i].rank)) wanted.emplace(queries[i].key.low, i);
    }
    if (wanted.empty()) continue;
    VisitSegment(segment, [&](const DeleteRecord& record) {
      for (auto [entry, end] = wanted.equal_range(record.key.low); entry != end; ++entry) {
        const size_t i = entry->second;
        if (queries[i].key == record.key &&
            CompareRanks(record.rank, found[i].empty() ? queries[i].rank : found[i]) >= 0)
          found[i] = record.rank;
      }
    });
  }
  return found;
}

std::vector<std::string> Ledger::ReadDepartures() const {
  std::vector<std::string> contents;
  for (const std::string& instant : Instants(kDepartures))
    contents.push_back(ReadFile(instant + std::string(kDepartures)));
  return contents;
}

/// The records, less those that have expired. It fills in `about`.
std::string Ledger::Merged(std::string_view records, Segment& about) const {
  std::string kept;
  VisitRecords(records, [&](const DeleteRecord& record) {
    if (record.deleted_millis <= now_millis_ - retained_millis_) return;
    AppendRecord(record, kept);
    about.last_millis = std::max(about.last_millis, record.deleted_millis);
    const auto same_kind =
        std::ranges::find(about.highest, record.rank[0], [](const std::string& rank) { return rank[0]; });
    if (same_kind == about.highest.end()) {
      about.highest.emplace_back(record.rank);
    } else if (CompareRanks(record.rank, *same_kind) > 0) {
      *same_kind = record.rank;
    }
  });
  about.size_bytes = std::ssize(kept);
  return kept;
}

void Ledger::CheckCanPurge() const {
  if (source_.waiting.empty()) return;
  Fail(ErrorKind::kConflict,
       "cannot purge {}: it keeps the events of a row whose key has changed, until the delete of the old key comes. "
       "Write the rest of the stream first, or have the source send that row again.",
       table_->Locate(""));
}

void Ledger::Store(const std::string& instant, const LedgerEdit& edit) const {
  constexpr int64_t kMaxMergedBytes = 16 << 20;
  std::map<std::string, std::string> files;
  std::vector<Segment> segments = edit.forgets_deletes ? std::vector<Segment>() : segments_;
  if (std::string records = edit.deletes; !records.empty()) {
    // Each segment is over twice as large as the next, so there are few, and a record is rewritten only a few times.
    for (; !segments.empty() && segments.back().size_bytes <= 2 * std::ssize(records) &&
           segments.back().size_bytes + std::ssize(records) <= kMaxMergedBytes;
         segments.pop_back())
      records += ReadFile(segments.back().name);
    Segment& added = segments.emplace_back(instant + std::string(kDeletes));
    files[added.name] = Merged(records, added);
  }
  if (!edit.departures.empty()) files[instant + std::string(kDepartures)] = edit.departures;

  nlohmann::json manifest = {{"source", edit.source.value_or(source_)}, {"segments", nlohmann::json::array()}};
  for (const Segment& segment : segments) {
    std::vector<std::string> highest(segment.highest.size());
    std::ranges::transform(segment.highest, highest.begin(), ToBase64);
    manifest["segments"].push_back({{"name", segment.name},
                                    {"size_bytes", segment.size_bytes},
                                    {"last_millis", segment.last_millis},
                                    {"highest", highest}});
  }
  files[instant + std::string(kManifest)] = manifest.dump();

  std::vector<std::string> paths;
  for (const auto& [name, content] : files) paths.push_back(JoinPath(folder_, name));
  ForEachRequest(*table_, paths.size(),
                 [&](size_t i) { table_->WriteFile(paths[i], Sealed(files.at(std::string(NameOf(paths[i]))))); });
  table_->Sync(paths);
}

void Ledger::Prune(const std::string& oldest, std::span<const std::string> saved, bool is_thorough) const {
  // Finding the segments that nothing needs means reading every manifest, so that waits until several have gone.
  constexpr size_t kManifestsAtOnce = 8;
  const std::vector<std::string> manifests = Instants(kManifest);
  std::set<std::string> kept(std::ranges::upper_bound(manifests, oldest), manifests.end());
  std::vector<std::string> versions(saved.begin(), saved.end());
  versions.push_back(oldest);
  for (const std::string& version : versions) {
    if (const auto after = std::ranges::upper_bound(manifests, version); after != manifests.begin())
      kept.insert(*(after - 1));
  }
  const bool prunes_manifests = is_thorough || manifests.size() >= kept.size() + kManifestsAtOnce;
  std::set<std::string> needed;
  for (const std::string& instant : prunes_manifests ? kept : std::set<std::string>()) {
    needed.insert(instant + std::string(kManifest));
    for (const Segment& segment : ReadManifest(instant).segments) needed.insert(segment.name);
  }
  std::vector<std::string> needless;
  std::ranges::copy_if(names_, std::back_inserter(needless), [&](const std::string& name) {
    const std::string_view instant = InstantOf(name);
    if (!is_committed_(instant)) return true;
    if (name.ends_with(kDepartures)) return is_thorough ? instant <= oldest : instant < oldest;
    return prunes_manifests && !needed.contains(name);
  });
  ForEachRequest(*table_, needless.size(), [&](size_t i) { table_->Delete(JoinPath(folder_, needless[i])); });
}

}  // namespace lakedex
