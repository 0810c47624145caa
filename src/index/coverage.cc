#include "index/coverage.h"

#include <set>
#include <unordered_map>

#include "base/errors.h"
#include "base/overlap.h"
#include "base/parallel.h"
#include "expr/prune.h"
#include "storage/locations.h"
#include "storage/open/open.h"

namespace lakedex {
namespace {

using CoverMap = std::unordered_map<std::string, Cover>;

std::string KeyOf(std::string_view path, std::string_view fingerprint) {
  return fmt::format("{}\n{}", path, fingerprint);
}

/// A fingerprint starts with the file's size, which is all that lineage records. Spliced files never share a name.
std::string KeyOfAncestor(std::string_view path, std::string_view fingerprint) {
  return KeyOf(path, fingerprint.substr(0, fingerprint.find('@')));
}

std::optional<Cover> CoverByAncestor(const SourceSplit& split, const Options& options, const std::string& path,
                                     const CoverMap& covers) {
  std::vector<SpliceStep> steps;
  try {
    steps = ReadLineage(OpenAsListed(split.file().location, options), NameOf(path));
  } catch (const Error&) {
    return std::nullopt;  // The scan will report it.
  }
  for (auto step = steps.end(); step != steps.begin();) {
    --step;
    const auto found = covers.find(KeyOf(JoinPath(ParentOf(path), step->parent), std::to_string(step->parent_bytes)));
    if (found != covers.end())
      return Cover{
          found->second.segment, found->second.file, {std::move_iterator(step), std::move_iterator(steps.end())}};
  }
  return std::nullopt;
}

/// A table that is one file names it by the empty path.
std::string Prefix(const IndexedTable& table) { return table.Home() + "/"; }

}  // namespace

std::string CoveredPath(const IndexedTable& table, const std::string& location) {
  if (location == table.location) return "";
  return location.starts_with(Prefix(table)) ? location.substr(Prefix(table).size()) : location;
}

std::string CoveredLocation(const IndexedTable& table, const std::string& path) {
  return path.starts_with('/') || IsUri(path) ? path : JoinPath(table.Home(), path);
}

std::vector<SplitPtr> AllSplits(const SourceSnapshot& snapshot) {
  return snapshot.Splits(expr::PredicateFilter(expr::Predicate::Always())).splits;
}

std::vector<SplitPtr> AllFileSplits(const IndexedTable& table) {
  const OverlapScope overlap(IsUri(table.location));
  std::vector<SplitPtr> splits = AllSplits(*table.snapshot);
  std::erase_if(splits, [](const SplitPtr& split) { return split->file().location.empty(); });
  return splits;
}

void FailSplitIsGone(std::string_view name) {
  Fail(ErrorKind::kConflict,
       "the table no longer has {}. Try again; if that fails too, check that all machines see the same files.", name);
}

std::vector<std::optional<Cover>> FindCovers(const IndexedTable& table, std::span<const SplitPtr> splits,
                                             const IndexState& state, const std::string& signature) {
  // Release 0.1.0 stored whole paths for such a table.
  const bool is_metadata_file = table.Home() != table.location;
  CoverMap covers;
  CoverMap ancestors;
  std::set<std::string_view> folders;
  for (size_t segment = 0; segment < state.segments.size(); ++segment) {
    const std::vector<CoveredFile>& files = state.segments[segment].files;
    for (size_t file = 0; file < files.size() && state.segments[segment].signature == signature; ++file) {
      const std::string& path = files[file].path;
      covers[KeyOf(is_metadata_file ? CoveredPath(table, path) : path, files[file].fingerprint)] = {segment, file};
      ancestors[KeyOfAncestor(path, files[file].fingerprint)] = {segment, file};
      folders.insert(ParentOf(files[file].path));
    }
  }
  std::vector<std::optional<Cover>> found(splits.size());
  std::vector<std::pair<size_t, std::string>> maybe_spliced;
  for (size_t i = 0; i < splits.size(); ++i) {
    if (splits[i]->file().location.empty()) continue;
    std::string path = CoveredPath(table, splits[i]->file().location);
    if (const auto cover = covers.find(KeyOf(path, splits[i]->Fingerprint())); cover != covers.end()) {
      found[i] = cover->second;
    } else if (table.snapshot->traits().splices_files && folders.contains(ParentOf(path))) {
      maybe_spliced.emplace_back(i, std::move(path));
    }
  }
  const OverlapScope overlap(IsUri(table.location));
  ParallelFor(maybe_spliced.size(), [&](size_t i) {
    const auto& [split, path] = maybe_spliced[i];
    found[split] = CoverByAncestor(*splits[split], table.options, path, ancestors);
  });
  return found;
}

}  // namespace lakedex
