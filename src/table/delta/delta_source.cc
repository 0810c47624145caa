#include "table/delta/delta_source.h"

#include <unordered_set>

#include "base/errors.h"
#include "base/json.h"
#include "base/overlap.h"
#include "base/parallel.h"
#include "base/text.h"
#include "storage/locations.h"
#include "storage/open/open.h"
#include "table/delta/file_split.h"
#include "table/delta/log.h"
#include "table/version_options.h"

namespace lakedex::delta {
namespace {

bool IsJson(const std::string& location) { return location.ends_with(".json"); }

class DeltaSnapshot final : public SourceSnapshot {
 public:
  DeltaSnapshot(std::string table, Options options, LogSegment segment)
      : table_(std::move(table)),
        options_(std::move(options)),
        segment_(std::move(segment)),
        commits_(
            ParallelMap(segment_.commits, [&](const std::string& file) { return ReadJsonActions(file, options_); })),
        schema_(ReadSchema()) {}

  std::string version() const override { return std::to_string(segment_.version); }
  SourceTraits traits() const override { return {.is_folder = true}; }
  SchemaPtr schema() const override { return schema_.arrow; }
  std::vector<FieldMapping> Mapping() const override { return schema_.mapping; }

  SplitListing Splits(const SplitFilter& /*filter*/) const override {
    const OverlapScope overlap(IsUri(table_));
    // From the newest commit back, the first word on a file is the last.
    std::unordered_set<std::string> seen;
    SplitListing list;
    for (const Actions& commit : commits_) {
      for (const FileAction& add : commit.added) {
        if (seen.insert(IdOf(add)).second) list.splits.push_back(MakeSplit(table_, options_, schema_, add));
      }
      for (const FileAction& remove : commit.removed) seen.insert(IdOf(remove));
    }
    for (Actions& part : ReadCheckpoint()) {
      for (FileAction& add : part.added) {
        if (seen.empty() || !seen.contains(IdOf(add)))
          list.splits.push_back(MakeSplit(table_, options_, schema_, std::move(add)));
      }
    }
    std::ranges::reverse(list.splits);
    CheckFileCount(std::ssize(list.splits));
    return list;
  }

 private:
  TableSchema ReadSchema() const {
    Json protocol;
    Json metadata;
    std::string metadata_file = table_;
    const auto take_from = [&](const Actions& actions, const std::string& location) {
      if (protocol.is_null()) protocol = actions.protocol;
      if (metadata.is_null()) metadata_file = location;
      if (metadata.is_null()) metadata = actions.metadata;
    };
    for (size_t i = 0; i < commits_.size(); ++i) take_from(commits_[i], segment_.commits[i]);
    for (const std::string& part : segment_.checkpoint) {
      if (protocol.is_null() || metadata.is_null()) {
        take_from(IsJson(part) ? ReadJsonActions(part, options_) : ReadCheckpointHeader(part, options_), part);
      }
    }
    return Reading(metadata_file, [&] {
      if (protocol.is_null() || metadata.is_null())
        Fail(ErrorKind::kCorrupt, "the log lacks its protocol or its metadata");
      return TableSchema(protocol, metadata);
    });
  }

  /// A logical file is a path and a deletion vector.
  std::string IdOf(const FileAction& file) const {
    const Json& vector = file.deletion_vector;
    if (!vector.is_object()) return ResolveUri(table_, file.path);
    return fmt::format("{}\n{}{}@{}", ResolveUri(table_, file.path), vector.value("storageType", Json()).dump(),
                       vector.value("pathOrInlineDv", Json()).dump(), vector.value("offset", Json()).dump());
  }

  std::vector<Actions> ReadCheckpoint() const {
    const auto read = [&](const std::string& part) {
      return IsJson(part) ? ReadJsonActions(part, options_) : ReadCheckpointFiles(part, options_);
    };
    std::vector<Actions> parts = ParallelMap(segment_.checkpoint, read);
    std::vector<std::string> sidecars;
    for (const Actions& part : parts) {
      for (const std::string& uri : part.sidecars)
        sidecars.push_back(ResolveUri(fmt::format("{}/{}/_sidecars", table_, kLogFolder), uri));
    }
    std::ranges::move(
        ParallelMap(sidecars, [&](const std::string& file) { return ReadCheckpointFiles(file, options_); }),
        std::back_inserter(parts));
    return parts;
  }

  /// Nothing else shows that a commit has lost whole lines.
  void CheckFileCount(int64_t files) const {
    if (!segment_.checksum) return;
    const Json checksum = TryParseJson(OpenStorage(*segment_.checksum, options_)->Read(""));
    if (!checksum.contains("numFiles") || !checksum.at("numFiles").is_number() || checksum.at("numFiles") == files)
      return;
    std::vector<std::string> names;
    for (const auto* locations : {&segment_.commits, &segment_.checkpoint}) {
      for (const std::string& location : *locations) names.emplace_back(NameOf(location));
    }
    Fail(ErrorKind::kCorrupt, "{} counts {} data files, and the log has {}. It or one of these is damaged: {:.600}",
         *segment_.checksum, checksum.at("numFiles").dump(), files, Join(names, ", "));
  }

  std::string table_;
  Options options_;
  LogSegment segment_;
  std::vector<Actions> commits_;
  TableSchema schema_;
};

class DeltaSource final : public Source {
 public:
  bool Recognizes(const std::string& location, const Options& options) const override {
    return OpenStorage(location, options)->Exists(kLogFolder);
  }

  std::shared_ptr<const SourceSnapshot> Open(const std::string& location, const Options& options,
                                             const std::optional<Version>& as_of) const override {
    const OverlapScope overlap(IsUri(location));
    return std::make_shared<DeltaSnapshot>(location, options,
                                           Log(location, options).Segment(VersionToRead("delta", options, as_of)));
  }

  std::vector<HistoryEntry> History(const std::string& location, const Options& options) const override {
    return Log(location, options).History();
  }
};

}  // namespace

std::shared_ptr<const Source> MakeSource() { return std::make_shared<DeltaSource>(); }

}  // namespace lakedex::delta
