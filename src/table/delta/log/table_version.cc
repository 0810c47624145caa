#include "table/delta/log/table_version.h"

#include <arrow/array.h>
#include <arrow/table.h>

#include <nlohmann/json.hpp>
#include <unordered_set>

#include "base/errors.h"
#include "base/json.h"
#include "base/overlap.h"
#include "base/parallel.h"
#include "base/text.h"
#include "storage/locations.h"
#include "storage/open/open.h"
#include "table/delta/log/checkpoint.h"

namespace lakedex::delta {
namespace {

bool IsJson(const std::string& location) { return location.ends_with(".json"); }

}  // namespace

TableVersion::TableVersion(std::string table, Options options, LogSegment segment)
    : table_(std::move(table)), options_(std::move(options)), segment_(std::move(segment)) {
  commits_ = ParallelMap(segment_.commits, [&](const std::string& file) {
    return std::make_shared<const Actions>(ReadJsonActions(file, options_));
  });
  ReadSchema();
}

TableVersion::TableVersion(std::string table, Options options, Json protocol, Json metadata)
    : table_(std::move(table)),
      options_(std::move(options)),
      segment_{.version = -1},
      protocol_(std::move(protocol)),
      metadata_(std::move(metadata)) {}

VersionPtr TableVersion::Next(Actions commit) const {
  const auto next = std::make_shared<TableVersion>(*this);
  LogSegment& segment = next->segment_;
  segment.commits.insert(segment.commits.begin(), JoinPath(table_, CommitPath(++segment.version)));
  segment.checksum.reset();
  if (!commit.protocol.is_null()) next->protocol_ = commit.protocol;
  if (!commit.metadata.is_null()) next->metadata_ = commit.metadata;
  const bool changes_schema = !commit.protocol.is_null() || !commit.metadata.is_null();
  next->commits_.insert(next->commits_.begin(), std::make_shared<const Actions>(std::move(commit)));
  if (changes_schema) next->ReadSchema();
  return next;
}

void TableVersion::ReadSchema() {
  std::string metadata_file = table_;
  const auto take_from = [&](const Actions& actions, const std::string& location) {
    if (protocol_.is_null()) protocol_ = actions.protocol;
    if (metadata_.is_null()) metadata_file = location;
    if (metadata_.is_null()) metadata_ = actions.metadata;
  };
  for (size_t i = 0; i < commits_.size(); ++i) take_from(*commits_[i], segment_.commits[i]);
  for (size_t i = 0; i < segment_.checkpoint.size() && (protocol_.is_null() || metadata_.is_null()); ++i)
    take_from(Headers()[i], segment_.checkpoint[i]);
  schema_ = Reading(metadata_file, [&] {
    if (protocol_.is_null() || metadata_.is_null())
      Fail(ErrorKind::kCorrupt, "the log lacks its protocol or its metadata");
    return std::make_shared<const DeltaSchema>(protocol_, metadata_);
  });
}

const std::vector<Actions>& TableVersion::Headers() const {
  std::call_once(checkpoint_->has_headers, [&] {
    checkpoint_->headers = ParallelMap(segment_.checkpoint, [&](const std::string& part) {
      return IsJson(part) ? ReadJsonActions(part, options_) : ReadCheckpointHeader(part, options_);
    });
  });
  return checkpoint_->headers;
}

const TableVersion::Checkpoint& TableVersion::WithFiles() const {
  std::call_once(checkpoint_->has_files, [&] {
    const auto read = [&](const std::string& part) {
      return IsJson(part) ? ReadJsonActions(part, options_) : ReadCheckpointFiles(part, options_, *schema_);
    };
    std::vector<Actions> parts = ParallelMap(segment_.checkpoint, read);
    std::vector<std::string> sidecars;
    for (const Actions& part : parts) {
      for (const std::string& uri : part.sidecars)
        sidecars.push_back(ResolveUri(fmt::format("{}/{}/_sidecars", table_, kLogFolder), uri));
    }
    std::ranges::move(ParallelMap(sidecars, read), std::back_inserter(parts));
    checkpoint_->files = std::move(parts);
    checkpoint_->locations = Flatten(std::vector{segment_.checkpoint, sidecars});
  });
  return *checkpoint_;
}

std::vector<const FileAction*> TableVersion::Files() const {
  const OverlapScope overlap(IsUri(table_));
  // From the newest commit back, the first word on a file is the last.
  std::unordered_set<std::string> seen;
  std::vector<const FileAction*> files;
  for (const auto& commit : commits_) {
    for (const FileAction& add : commit->added) {
      if (seen.insert(IdOf(add)).second) files.push_back(&add);
    }
    for (const FileAction& remove : commit->removed) seen.insert(IdOf(remove));
  }
  for (const Actions& part : WithFiles().files) {
    for (const FileAction& add : part.added) {
      if (seen.empty() || !seen.contains(IdOf(add))) files.push_back(&add);
    }
  }
  std::ranges::reverse(files);
  CheckFileCount(std::ssize(files));
  return files;
}

ColumnPtr TableVersion::Tombstones(int64_t after_millis) const {
  // A later add or remove spells a path as the one that it undoes.
  std::unordered_set<std::string> seen;
  std::vector<Json> recent;
  const auto take_from = [&](const Actions& actions) {
    for (const FileAction& add : actions.added) seen.insert(add.path + add.vector.text);
    for (const FileAction& remove : actions.removed) {
      if (seen.insert(remove.path + remove.vector.text).second && remove.modified_millis > after_millis)
        recent.push_back(RemoveAsJson(remove));
    }
  };
  for (const auto& commit : commits_) take_from(*commit);
  std::vector<ColumnPtr> columns;
  for (size_t i = 0; i < WithFiles().locations.size(); ++i) {
    if (IsJson(WithFiles().locations[i])) {
      take_from(WithFiles().files[i]);
      continue;
    }
    const ColumnPtr stored = ReadCheckpointRemoves(WithFiles().locations[i], options_);
    const TablePtr rows = arrow::Table::Make(arrow::schema({arrow::field("remove", stored->type())}), {stored});
    const ColumnPtr times = FindColumn(*rows, "remove.deletionTimestamp");
    const ColumnPtr texts = FindColumn(*rows, "remove.deletionVector.pathOrInlineDv");
    const std::vector<int64_t> millis = Numbers(*times);
    std::vector<std::string_view> paths;
    std::vector<std::string_view> vectors;
    AppendViews(*FindColumn(*rows, "remove.path"), paths);
    AppendViews(*texts, vectors);
    std::vector<int64_t> kept = Sequence(rows->num_rows());
    std::string id;
    std::erase_if(kept, [&](int64_t row) {
      return millis[row] <= after_millis || seen.contains(id.assign(paths[row]).append(vectors[row]));
    });
    columns.push_back(TakeRows(stored, kept));
  }
  columns.push_back(ColumnOfJson(recent, RemoveType()));
  return JoinColumns(columns, RemoveType());
}

std::map<std::string, Json> TableVersion::NewestOf(std::vector<Json> Actions::* kind, const char* id) const {
  std::map<std::string, Json> newest;
  const auto take_from = [&](const Actions& actions) {
    for (const Json& action : actions.*kind) newest.emplace(action.at(id), action);
  };
  for (const auto& commit : commits_) take_from(*commit);
  std::ranges::for_each(Headers(), take_from);
  return newest;
}

std::map<std::string, Json> TableVersion::Txns() const { return NewestOf(&Actions::txns, "appId"); }

std::map<std::string, Json> TableVersion::Domains() const {
  std::map<std::string, Json> domains = NewestOf(&Actions::domains, "domain");
  std::erase_if(domains, [](const auto& domain) { return Member(domain.second, "removed") == true; });
  return domains;
}

Json TableVersion::CommitInfo() const {
  if (!commits_.empty()) return commits_[0]->commit_info;
  return number() < 0 ? Json() : ReadJsonActions(JoinPath(table_, CommitPath(number())), options_).commit_info;
}

/// Nothing else shows that a commit has lost whole lines.
void TableVersion::CheckFileCount(int64_t files) const {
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

}  // namespace lakedex::delta
