#include "write/stream/stream.h"

#include <algorithm>

#include "base/option_values.h"
#include "base/parallel.h"
#include "base/text.h"
#include "format/text/input_bytes.h"
#include "format/text/input_files.h"
#include "storage/listed_folder.h"
#include "write/core/counts.h"
#include "write/stream/dead_letters.h"
#include "write/stream/dms_files.h"
#include "write/stream/line_writer.h"
#include "write/write.h"

namespace lakedex {
namespace {

using Clock = std::chrono::steady_clock;

constexpr const char* kRowsOption = "lakedex.stream.commit.rows";
constexpr const char* kSecondsOption = "lakedex.stream.commit.seconds";
constexpr int64_t kLiveRows = 100'000;
constexpr double kLiveSeconds = 10;

bool IsDebezium(const InputFiles& files) { return Lower(files.format) == "debezium-json"; }
bool IsDms(const InputFiles& files) { return Lower(files.format) == "dms"; }

/// Decides when the lines of a stream are committed.
class Pacer {
 public:
  Pacer(const IndexedTable& table, WritableTable& opened, const InputFiles& files, const TableWriter& writer)
      : opened_(opened),
        stream_(files.paths, opened.settings().options),
        lines_(table, opened, IsDebezium(files), writer),
        rows_(IntegerOption(opened.settings().options, kRowsOption, 1)),
        seconds_(PositiveOption(opened.settings().options, kSecondsOption)),
        // Parsed and folded, a line takes several times its own size.
        max_bytes_(opened.settings().resources.limits->spill_bytes / 4) {}

  Commit Run() {
    if (!SkipWritten()) return {.replayed = true};
    Clock::time_point due = Clock::time_point::max();
    std::vector<Line> held;
    int64_t held_bytes = 0;
    while (!stream_.is_at_end()) {
      if (std::optional<Line> line = stream_.Next(due)) {
        const std::chrono::duration<double> wait(
            std::min(seconds_.value_or(stream_.is_live() ? kLiveSeconds : 1e9), 1e9));
        if (held.empty()) due = Clock::now() + std::chrono::duration_cast<Clock::duration>(wait);
        held_bytes += std::ssize(line->text);
        held.push_back(*std::move(line));
      }
      const bool is_full =
          std::ssize(held) >= rows_.value_or(stream_.is_live() ? kLiveRows : INT64_MAX) || held_bytes > max_bytes_;
      if (!is_full && !stream_.is_at_end() && Clock::now() < due) continue;
      if (!held.empty()) lines_.Write(held, stream_.name(), total_);
      held.clear();
      held_bytes = 0;
      due = Clock::time_point::max();
    }
    return total_;
  }

 private:
  /// Passes the lines that an earlier run committed. False if that is all of them.
  bool SkipWritten() {
    const std::optional<Txn>& txn = lines_.txn();
    if (!txn || opened_.is_new()) return true;
    const std::optional<Txn> stored = RestartIfOvertaken([&] {
      opened_.Look();
      return opened_.snapshot().StoredTxn(txn->app);
    });
    if (!stored || stored->number < txn->number) return true;
    if (stored->number > txn->number || stored->lines == INT64_MAX) return false;
    while (txn->lines < stored->lines && !stream_.is_at_end()) {
      if (const std::optional<Line> line = stream_.Next(Clock::time_point::max())) lines_.Skip(*line);
    }
    total_.replayed = true;
    if (txn->lines == stored->lines && txn->hash == stored->hash) return true;
    Reject(
        "transaction {} of '{}' began with {} other lines. Replay the same input, or give new input a higher number.",
        txn->number, txn->app, stored->lines);
  }

  WritableTable& opened_;
  LineStream stream_;
  LineWriter lines_;
  std::optional<int64_t> rows_;
  std::optional<double> seconds_;
  int64_t max_bytes_;
  Commit total_;
};

}  // namespace

bool IsStream(const InputFiles& files, const WriteOptions& options) {
  const auto is_given = [&](const char* name) { return options.options.contains(name); };
  if (IsDebezium(files) || IsDms(files) ||
      std::ranges::any_of(std::array{kRowsOption, kSecondsOption, kDeadLettersOption}, is_given))
    return true;
  // Each commit of an overwrite would undo the one before.
  const std::string operation = Lower(TextOption(options.options, kOperationOption).value_or(options.operation));
  const bool replaces = operation.starts_with("insert_overwrite") || operation == Name(Operation::kDeletePartition);
  return !replaces && std::ranges::any_of(files.paths, IsPipe) && AreJsonLines(files);
}

Commit WriteStreamFiles(const IndexedTable& table, WritableTable& opened, const InputFiles& files,
                        const TableWriter& writer) {
  const bool are_changes = IsDebezium(files) || IsDms(files);
  if (!are_changes && !AreJsonLines(files))
    Reject("only jsonl and debezium-json can be committed bit by bit, or have lines set aside");
  const Operation operation = opened.settings().operation;
  if (are_changes ? operation != Operation::kUpsert : ReplacesGroups(operation))
    Reject("a stream of {} cannot be written by {}", are_changes ? "changes" : "rows", Name(operation));
  return IsDms(files) ? WriteDmsFiles(files, writer) : Pacer(table, opened, files, writer).Run();
}

}  // namespace lakedex
