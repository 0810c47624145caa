#include "hbase/client.h"

#include <algorithm>
#include <optional>

#include "base/errors.h"
#include "base/interrupt.h"
#include "base/parallel.h"
#include "hbase/messages.h"
#include "hbase/zookeeper.h"

namespace lakedex::hbase {
namespace {

using protobuf::Builder;
using protobuf::Message;

constexpr size_t kMaxRowBytes = INT16_MAX;

std::chrono::milliseconds RetryDelay(int64_t failures) {
  return std::chrono::milliseconds(std::min(100 << std::min<int64_t>(failures, 10), 10'000));
}

[[noreturn]] void GiveUp(const ClientSettings& settings, const Error& cause) {
  Fail(ErrorKind::kIo, "cannot use the HBase table '{}': {}", settings.table, cause.what());
}

}  // namespace

/// One action for each of some rows. Repeating an action does no harm.
struct Client::Job {
  std::span<const std::string_view> rows;
  size_t batch_rows;
  int action_field;
  std::function<Builder(size_t)> encode;
  std::function<void(size_t, const Cells&)> visit;
};

Client::Client(ClientSettings settings)
    : settings_(std::move(settings)), rpc_("ClientService", settings_.call_timeout) {}

void Client::Connect() {
  Retrying([] { return true; });
}

void Client::FindRegions() {
  const Address meta_server =
      FindServer(settings_.quorum, settings_.znode, "meta-region-server", settings_.zookeeper_timeout);
  quorum_has_answered_ = true;
  regions_ = ListRegions(rpc_, meta_server, settings_.table);
  if (regions_.empty()) {
    Fail(ErrorKind::kNotFound, "HBase has no table '{0}'. Make it in the HBase shell with: create '{0}', '{1}'",
         settings_.table, settings_.family);
  }
}

void Client::Retrying(const std::function<bool()>& attempt) {
  for (int64_t failures = 0;;) {
    try {
      if (regions_.empty()) FindRegions();
      if (attempt()) return;
      failures = 0;
    } catch (const Setback& setback) {
      // A quorum that is not there at all is not worth waiting for.
      if (failures == settings_.retries || !quorum_has_answered_) GiveUp(settings_, setback);
      Pause(RetryDelay(failures++));
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kNotFound || error.kind() == ErrorKind::kInterrupted) throw;
      GiveUp(settings_, error);
    }
    regions_.clear();
  }
}

void Client::RunBatch(const Job& job, const Region& region, std::span<const size_t> batch, std::span<uint8_t> done) {
  Builder actions;
  actions.Add(wire::region_action::kRegion, region.Specifier());
  for (size_t i = 0; i < batch.size(); ++i) {
    actions.Add(wire::region_action::kAction,
                Builder().Add(wire::action::kIndex, i).Add(job.action_field, job.encode(batch[i])));
  }
  const std::string response =
      rpc_.Call(region.server, "Multi", Builder().Add(wire::multi_request::kRegionAction, actions));
  const Message outcomes = Message(response).Child(wire::multi_response::kRegionOutcome);
  if (outcomes.Has(wire::region_outcome::kFailure))
    ThrowFailure(region.server, outcomes.Child(wire::region_outcome::kFailure));

  std::optional<Message> failure;
  for (const Message& outcome : outcomes.Children(wire::region_outcome::kOutcome)) {
    const uint64_t index = outcome.Number(wire::outcome::kIndex);
    if (outcome.Has(wire::outcome::kFailure)) {
      failure = outcome.Child(wire::outcome::kFailure);
    } else if (index < batch.size() && done[batch[index]] == 0) {
      if (job.visit) job.visit(batch[index], Cells(outcome.Child(wire::outcome::kResult)));
      done[batch[index]] = 1;
    }
  }
  if (failure) ThrowFailure(region.server, *failure);
  if (std::ranges::any_of(batch, [&](size_t row) { return done[row] == 0; })) {
    throw Setback(region.server.ToString() + " left rows unanswered");
  }
}

void Client::Run(const Job& job) {
  for (const std::string_view row : job.rows) {
    if (row.size() > kMaxRowBytes)
      Reject("the key '{:.40}...' is over {} bytes long, which HBase cannot hold", row, kMaxRowBytes);
  }
  std::vector<uint8_t> done(job.rows.size());
  Retrying([&] {
    std::vector<std::vector<size_t>> by_region(regions_.size());
    for (size_t i = 0; i < done.size(); ++i) {
      if (done[i] == 0) by_region[RegionOf(regions_, job.rows[i])].push_back(i);
    }
    // In key order, a batch touches few of the server's blocks.
    ParallelFor(by_region.size(), [&](size_t region) {
      std::ranges::sort(by_region[region], {}, [&](size_t i) { return job.rows[i]; });
    });
    std::vector<std::pair<size_t, size_t>> batches;  // First row, and region: sorted, the regions take turns.
    for (size_t region = 0; region < by_region.size(); ++region) {
      for (size_t first = 0; first < by_region[region].size(); first += job.batch_rows)
        batches.emplace_back(first, region);
    }
    std::ranges::sort(batches);

    const auto done_before = std::ranges::count(done, 1);
    try {
      ParallelWait(batches.size(), [&](size_t i) {
        const auto [first, region] = batches[i];
        const auto rest = std::span(by_region[region]).subspan(first);
        RunBatch(job, regions_[region], rest.first(std::min(rest.size(), job.batch_rows)), done);
      });
    } catch (const Setback&) {
      if (std::ranges::count(done, 1) == done_before) throw;
      return false;
    }
    return true;
  });
}

void Client::Get(std::span<const std::string_view> rows, const std::function<void(size_t, const Cells&)>& visit) {
  const Builder family = Builder().Add(wire::column::kFamily, settings_.family);
  const auto encode = [&](size_t i) { return Builder().Add(wire::get::kRow, rows[i]).Add(wire::get::kColumn, family); };
  Run({rows, settings_.get_batch_rows, wire::action::kGet, encode, visit});
}

void Client::Put(std::span<const std::string_view> rows, const std::function<std::span<const Cell>(size_t)>& cells_of) {
  const auto encode = [&](size_t i) {
    Builder put;
    put.Add(wire::mutation::kRow, rows[i]).Add(wire::mutation::kType, wire::mutation::kPut);
    for (const Cell& cell : cells_of(i)) {
      Builder value;
      value.Add(wire::qualifier_value::kQualifier, cell.qualifier).Add(wire::qualifier_value::kValue, cell.value);
      put.Add(wire::mutation::kFamilyValues,
              Builder()
                  .Add(wire::family_values::kFamily, cell.family.empty() ? settings_.family : cell.family)
                  .Add(wire::family_values::kValue, value));
    }
    return put;
  };
  Run({rows, settings_.put_batch_rows, wire::action::kMutation, encode});
}

void Client::Delete(std::span<const std::string_view> rows) {
  const auto encode = [&](size_t i) {
    return Builder().Add(wire::mutation::kRow, rows[i]).Add(wire::mutation::kType, wire::mutation::kDelete);
  };
  Run({rows, settings_.put_batch_rows, wire::action::kMutation, encode});
}

void Client::Scan(std::string start, uint64_t batch_rows, const std::function<bool(const Cells&)>& visit) {
  bool wants_more = true;
  Retrying([&] {
    for (size_t next = RegionOf(regions_, start); wants_more && next < regions_.size(); ++next) {
      Region rest = regions_[next];
      rest.start = std::max(rest.start, start);
      hbase::Scan(rpc_, rest, settings_.family, batch_rows, [&](const Cells& cells) {
        if (cells.empty()) return true;
        start.assign(cells.row()).push_back('\0');  // Where a retry goes on
        return wants_more = visit(cells);
      });
    }
    return true;
  });
}

bool Client::IsEmpty() {
  bool is_empty = true;
  Scan("", 1, [&](const Cells& /*cells*/) { return is_empty = false; });
  return is_empty;
}

}  // namespace lakedex::hbase
