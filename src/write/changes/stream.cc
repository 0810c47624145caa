#include "write/changes/stream.h"

#include <arrow/table.h>
#include <xxhash.h>

#include <algorithm>

#include "base/errors.h"
#include "base/option_values.h"
#include "base/text.h"
#include "format/text/line_stream.h"
#include "write/changes/partial_rows.h"
#include "write/commit/checkpoints.h"
#include "write/options/settings.h"
#include "write/plan/overwrite.h"
#include "write/prepared_rows.h"
#include "write/write.h"

namespace lakedex {
namespace {

using Clock = std::chrono::steady_clock;

constexpr const char* kRowsOption = "lakedex.stream.commit.rows";
constexpr const char* kSecondsOption = "lakedex.stream.commit.seconds";
constexpr int64_t kLiveRows = 100'000;
constexpr double kLiveSeconds = 10;

bool IsDebezium(const InputFiles& files) { return Lower(files.format) == "debezium-json"; }

/// Thrown for lines that hold no change, such as heartbeats, since a new table could take no columns from them.
struct NothingToWrite : std::exception {};

void AddTo(Commit& total, const Commit& commit) {
  if (commit.instant) total.instant = commit.instant;
  AddCounts(commit, total);
  for (const auto count :
       {&Commit::files_written, &Commit::files_spliced, &Commit::bytes_written, &Commit::bytes_copied})
    total.*count += commit.*count;
  for (const std::string& warning : commit.warnings) {
    if (std::ranges::count(total.warnings, warning) == 0) total.warnings.push_back(warning);
  }
}

class StreamWriter {
 public:
  using Runner = std::function<Commit(const std::function<Commit()>&)>;

  StreamWriter(const std::shared_ptr<Storage>& folder, const InputFiles& files, const WriteOptions& options,
               const Runner& run)
      : folder_(folder),
        is_debezium_(IsDebezium(files)),
        options_(options),
        run_(run),
        stream_(files.paths, options.options),
        txn_(Txn::Of(options.options)) {
    const WriteSettings settings(options);
    if (is_debezium_ ? settings.operation != Operation::kUpsert : ReplacesGroups(settings.operation))
      Reject("a stream of {} cannot be written by {}", is_debezium_ ? "changes" : "rows", Name(settings.operation));
    if (txn_) txn_->lines = 0;
  }

  Commit Run() {
    const std::optional<int64_t> rows = IntegerOption(options_.options, kRowsOption, 1);
    const std::optional<double> seconds = PositiveOption(options_.options, kSecondsOption);
    if (!SkipWritten()) return {.replayed = true};
    Clock::time_point due = Clock::time_point::max();
    while (!stream_.is_at_end()) {
      if (std::optional<Line> line = stream_.Next(due)) {
        const std::chrono::duration<double> wait(
            std::min(seconds.value_or(stream_.is_live() ? kLiveSeconds : 1e9), 1e9));
        if (lines_.empty()) due = Clock::now() + std::chrono::duration_cast<Clock::duration>(wait);
        lines_.push_back(*std::move(line));
      }
      const bool is_full = std::ssize(lines_) >= rows.value_or(stream_.is_live() ? kLiveRows : INT64_MAX);
      if (!is_full && !stream_.is_at_end() && Clock::now() < due) continue;
      while (!lines_.empty()) WriteFirst(lines_.size());
      due = Clock::time_point::max();
    }
    total_.replayed = total_.replayed && !total_.instant;
    return total_;
  }

 private:
  static void Advance(Txn& txn, const Line& line) {
    const std::string_view text = Trim(line.text);
    ++txn.lines;
    txn.hash = XXH3_64bits_withSeed(text.data(), text.size(), txn.hash);
  }

  /// Passes the lines that an earlier run committed. False if that is all of them.
  bool SkipWritten() {
    if (!txn_ || !hudi::TableConfig::Load(*folder_)) return true;
    const std::optional<Txn> stored =
        RestartIfOvertaken([&] { return txn_->Stored(hudi::Snapshot::Open(folder_)->timeline()); });
    if (!stored || stored->number < txn_->number) return true;
    if (stored->number > txn_->number || stored->lines == INT64_MAX) return false;
    while (txn_->lines < stored->lines && !stream_.is_at_end()) {
      if (const std::optional<Line> line = stream_.Next(Clock::time_point::max())) Advance(*txn_, *line);
    }
    total_.replayed = true;
    if (txn_->lines == stored->lines && txn_->hash == stored->hash) return true;
    Reject(
        "transaction {} of '{}' began with {} other lines. Replay the same input, or give new input a higher number.",
        txn_->number, txn_->app, stored->lines);
  }

  InputRows Parse(std::span<const Line> lines, const hudi::Snapshot& table) const {
    const InputTarget target = TargetOf(table, options_.options);
    if (is_debezium_) {
      const Changes changes =
          Reading(stream_.name(), [&] { return ParseDebezium(lines, target); }, ErrorKind::kInvalidArgument);
      if (changes.rows.empty() || (!table.schema() && std::ranges::all_of(changes.rows, &ChangeRow::deletes)))
        throw NothingToWrite();
      return CompleteChanges(table, changes, options_.options);
    }
    std::string text;
    for (const Line& line : lines) text.append(line.text).push_back('\n');
    const InputRows rows =
        ReadJsonText({fmt::format("{} from line {} on", stream_.name(), lines[0].number), text}, target);
    return IsPartial(options_.options) ? CompletePartialRows(table, rows, options_.options) : rows;
  }

  /// Or fewer, if they cannot share a commit.
  void WriteFirst(size_t count) {
    const std::span<const Line> lines = std::span(lines_).first(count);
    WriteOptions options = options_;
    std::optional<Txn> reached = txn_;
    for (const Line& line : reached ? lines : std::span<const Line>()) Advance(*reached, line);
    if (reached) options.options[kTxnNumberOption] = reached->Text();
    try {
      AddTo(total_, run_([&] {
              return WriteLocked(folder_, [&](const hudi::Snapshot& table) { return Parse(lines, table); }, options);
            }));
    } catch (const NeedsEarlierCommit& split) {
      if (split.line == 0) Reject("line {} changes a key into one that it deletes", lines[0].number);
      return WriteFirst(split.line);
    } catch (const NothingToWrite&) {  // NOLINT(bugprone-empty-catch)
    } catch (const Error& error) {
      if (!total_.instant) throw;
      Fail(error.kind(), "{} (The lines before line {} are committed.)", error.what(), lines[0].number);
    }
    txn_ = std::move(reached);
    lines_.erase(lines_.begin(), lines_.begin() + static_cast<int64_t>(count));
  }

  const std::shared_ptr<Storage>& folder_;
  bool is_debezium_;
  const WriteOptions& options_;
  const Runner& run_;
  LineStream stream_;
  std::optional<Txn> txn_;  ///< As far as it is written.
  std::vector<Line> lines_;
  Commit total_;
};

}  // namespace

bool IsStream(const InputFiles& files, const Options& options) {
  return IsDebezium(files) || options.contains(kRowsOption) || options.contains(kSecondsOption);
}

Commit WriteLines(const std::shared_ptr<Storage>& folder, const InputFiles& files, const WriteOptions& options,
                  const std::function<Commit(const std::function<Commit()>&)>& commit) {
  if (!IsDebezium(files) && !AreJsonLines(files)) Reject("only jsonl and debezium-json can be committed bit by bit");
  return StreamWriter(folder, files, options, commit).Run();
}

}  // namespace lakedex
