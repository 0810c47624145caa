#include "index/worker_build.h"

#include <map>

#include "index/coverage.h"
#include "storage/open/open.h"

namespace lakedex {
namespace {

constexpr const char* kBuildJob = "build an index";

/// Segments travel inside a state, which has a stored form.
std::string BuildPart(const IndexedTable& table, const WorkerRequest& request) {
  std::map<std::string, SplitPtr> by_name;
  for (const SplitPtr& split : AllFileSplits(table)) by_name[split->SourceSplit::Name()] = split;
  std::vector<SplitPtr> splits;
  for (const std::string& name : request.task.at("files").get<std::vector<std::string>>()) {
    if (!by_name.contains(name)) FailSplitIsGone(name);
    splits.push_back(by_name[name]);
  }
  IndexState state = ParseIndexState(request.context.at("state").get<std::string>());
  const std::shared_ptr<Storage> folder = OpenStorage(request.context.at("folder").get<std::string>(), table.options);
  state.segments = {
      BuildSegment({*folder, *OpenSegmentStore(*folder, state), table, IndexLayout(state, *table.snapshot)},
                   request.task.at("partition"), splits, [](int64_t /*bytes*/) {})};
  return SerializeIndexState(state);
}

}  // namespace

std::vector<Segment> BuildOnWorkers(const SegmentWorks& works, IndexState state, std::span<const PlannedTask> tasks) {
  constexpr int64_t kMostBytes = int64_t{8} << 30;
  int64_t total_bytes = 0;
  for (const PlannedTask& task : tasks) total_bytes += task.size_bytes;
  // Each segment slows a search down, so there are as few as keep the workers busy.
  const int64_t share_bytes =
      std::min(total_bytes / std::max(works.table.resources.workers->slots(), 1) + 1, kMostBytes);
  std::vector<nlohmann::json> parts;
  for (const PlannedTask& task : tasks) {
    for (int64_t taken = share_bytes; const SplitPtr& split : task.splits) {
      if (taken >= share_bytes) {
        parts.push_back({{"partition", task.partition}});
        taken = 0;
      }
      parts.back()["files"].push_back(split->SourceSplit::Name());
      taken += split->file().size_bytes;
    }
  }
  state.segments.clear();
  const IndexedTable& table = works.table;
  const nlohmann::json context = {{"location", table.location},
                                  {"format", table.format},
                                  {"version", table.snapshot->version()},
                                  {"folder", works.folder.Locate("")},
                                  {"state", SerializeIndexState(state)}};
  works.folder.ForgetListings("");  // The workers are about to add files.
  std::vector<Segment> segments;
  for (const nlohmann::json& result :
       RunOnWorkers({kBuildJob, table.options, table.resources, context}, std::move(parts))) {
    const Segment& segment = segments.emplace_back(ParseIndexState(result.get<std::string>()).segments.at(0));
    works.store.Verify(segment);  // It may be on a disk that only the worker reaches.
  }
  return segments;
}

void AddIndexJobs(Jobs& jobs) {
  jobs[kBuildJob] = [](const WorkerRequest& request) {
    const IndexedTable table = {request.context.at("location"), request.context.at("format"), request.options};
    const std::string version = request.context.at("version");
    return BuildPart(table.Opened(version.empty() ? std::nullopt : std::optional<Version>(version)), request);
  };
}

}  // namespace lakedex
