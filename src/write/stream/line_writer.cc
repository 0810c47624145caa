#include "write/stream/line_writer.h"

#include <xxhash.h>

#include <algorithm>

#include "base/option_values.h"
#include "base/parallel.h"
#include "base/text.h"
#include "format/text/input_files.h"
#include "write/core/counts.h"
#include "write/core/find_faults.h"
#include "write/prepare/prepare_batch.h"
#include "write/write.h"

namespace lakedex {
namespace {

void Advance(Txn& txn, std::string_view line) {
  const std::string_view text = Trim(line);
  ++txn.lines;
  txn.hash = XXH3_64bits_withSeed(text.data(), text.size(), txn.hash);
}

}  // namespace

LineWriter::LineWriter(const IndexedTable& table, const WritableTable& opened, bool are_events,
                       const TableWriter& writer)
    : writer_(writer),
      dead_letters_(opened.settings().options),
      txn_(opened.settings().txn),
      is_new_table_(opened.is_new()) {
  if (are_events) mirror_.emplace(table, writer);
  if (txn_) txn_->lines = 0;
  // A stream commits often, and rewriting the table every few commits would take most of its time.
  options_[kLogShareOption] = TextOption(opened.settings().options, kLogShareOption).value_or("0.1");
}

void LineWriter::Skip(const Line& line) { Advance(*txn_, line.text); }

void LineWriter::Write(std::span<const Line> lines, const std::string& input, Commit& total) {
  constexpr size_t kLinesPerTask = 256;
  input_ = input;
  std::vector<Held> held(lines.size());
  ParallelFor((lines.size() + kLinesPerTask - 1) / kLinesPerTask, [&](size_t task) {
    for (size_t i = task * kLinesPerTask; i < std::min(lines.size(), (task + 1) * kLinesPerTask); ++i) {
      held[i].line = &lines[i];
      try {
        if (mirror_) held[i].event = mirror_->parser().Parse(lines[i].text);
      } catch (const Error& error) {
        held[i].fault = error.what();
      }
    }
  });
  std::span<Held> rest = held;
  try {
    for (const Held& one : held) {
      if (!one.fault.empty()) SetAside(one, total);
    }
    while (!rest.empty()) rest = rest.subspan(CommitSome(rest, total));
  } catch (const Error& error) {
    if (!total.instant) throw;
    Fail(error.kind(), "{} (The lines before line {} are committed.)", error.what(), rest[0].line->number);
  }
}

size_t LineWriter::CommitSome(std::span<Held> held, Commit& total) {
  while (true) {
    std::vector<EventLine> lines;
    for (const Held& one : held) {
      if (one.fault.empty()) lines.push_back({&one.event, one.line->text});
    }
    if (lines.empty()) return held.size();
    const size_t good_count = mirror_ ? Mirror::CountForOneCommit(lines, is_new_table_) : lines.size();
    const auto end = good_count == lines.size()
                         ? held.end()
                         : std::ranges::find(held, lines[good_count].event, [](const Held& one) { return &one.event; });
    const std::span<Held> taken(held.begin(), end);
    lines.resize(good_count);
    std::optional<Txn> txn = txn_;
    for (const Held& one : txn ? taken : taken.first(0)) Advance(*txn, one.line->text);
    Options options = options_;
    if (txn) options[kTxnNumberOption] = txn->Text();
    try {
      const Commit commit = mirror_ ? mirror_->Apply(lines, options) : CommitRows(lines, held[0].line->number, options);
      AddCommit(commit, total);
      is_new_table_ = is_new_table_ && !commit.instant;
      txn_ = std::move(txn);
      return taken.size();
    } catch (const BadLines& bad) {
      const int64_t before = total.set_aside;
      for (Held& one : taken) {
        const auto fault = one.fault.empty() ? bad.faults().find(one.line->text) : bad.faults().end();
        if (fault == bad.faults().end()) continue;
        one.fault = fault->second;
        SetAside(one, total);
      }
      if (total.set_aside > before) continue;
      for (const auto& [text, fault] : bad.faults()) {  // These have waited since an earlier commit.
        const Line line = {text};
        SetAside({&line, mirror_->parser().Parse(text), fault}, total);
        mirror_->StopWaitingFor(text);
      }
    }
  }
}

Commit LineWriter::CommitRows(std::span<const EventLine> lines, int64_t first_number, const Options& options) const {
  std::vector<std::string_view> texts;
  for (const EventLine& line : lines) texts.push_back(line.text);
  const auto read = [&](const WritableSnapshot& table) {
    WriteInput input;
    const auto parse = [&](int64_t first, int64_t count) {
      std::string text;
      for (const std::string_view line : std::span(texts).subspan(first, count)) text.append(line).push_back('\n');
      input =
          AsWriteInput(ReadJsonText({fmt::format("{} from line {} on", input_, first_number), text}, TargetOf(table)),
                       table.settings());
    };
    const auto check = [&](int64_t first, int64_t count) {
      parse(first, count);
      const BatchRules rules(table, input);
      rules.format->CheckPartitions(PrepareBatch(table, rules, input).keys.partitions);
    };
    dead_letters_.is_wanted() ? BlameLines(texts, check) : parse(0, std::ssize(texts));
    return input;
  };
  return writer_(options, [&](WritableTable& table) { return WriteLocked(table, read); });
}

void LineWriter::SetAside(const Held& held, Commit& total) {
  const debezium::Event& event = held.event;
  const std::string key = event.before != nullptr ? DescribeKey(event, mirror_->key()) : "";
  std::vector<std::string> details;
  if (!key.empty()) details.push_back(fmt::format("key {:.200}", key));
  if (!event.position.empty()) details.push_back("position " + event.position);
  const std::string place =
      held.line->number > 0 ? fmt::format("line {} of {}", held.line->number, input_) : "an earlier event";
  dead_letters_.Add(
      *held.line, fmt::format("{}{}: {}", place, details.empty() ? "" : " (" + Join(details, ", ") + ")", held.fault));
  ++total.set_aside;
}

}  // namespace lakedex
