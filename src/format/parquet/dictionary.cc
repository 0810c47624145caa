#include "format/parquet/dictionary.h"

namespace lakedex::pq {
namespace {

constexpr int64_t kSampleValues = 4096;

LeafRows WithLevelsOf(const LeafRows& rows, int width) {
  LeafRows copy(*rows.leaf, width);
  copy.rows = rows.rows;
  copy.definition = rows.definition;
  copy.repetition = rows.repetition;
  return copy;
}

}  // namespace

void Dictionary::IndexEntries() {
  table_ = KeyTable(size());
  for (int32_t code = 0; code < size(); ++code) {
    const std::string_view value = entries_.values[code];
    table_.Add(entries_.values.width() == 0 ? value : keys_.emplace_back(value));
    code_of_key_.resize(table_.size(), code);
  }
}

int32_t Dictionary::CodeOf(std::string_view value) {
  if (const int32_t key = table_.Find(value); key != KeyTable::kAbsent) return code_of_key_[key];
  table_.Add(entries_.values.width() == 0 ? value : keys_.emplace_back(value));
  entries_.values.Append(value);
  return code_of_key_.emplace_back(entries_.rows++);
}

LeafRows Dictionary::StartEncoding(const LeafRows& rows) {
  if (table_.size() == 0 && rows.values.size() > 0) IndexEntries();
  entries_.KeepAlive(rows);
  LeafRows coded = WithLevelsOf(rows, kCodeWidth);
  coded.values.Reserve(rows.values.size());
  return coded;
}

void Dictionary::AppendCodes(const Values& values, int64_t count, Values& codes) {
  int64_t next = codes.size();
  const std::span<int32_t> added = codes.Extend<int32_t>(count);
  // Partition values and Hudi's meta columns are the same for long runs, which need one lookup.
  const bool may_be_run = count > 0 && values[next] == values[next + count - 1];
  for (int64_t i = 0; i < count; ++i, ++next)
    added[i] = may_be_run && i > 0 && values[next] == values[next - 1] ? added[i - 1] : CodeOf(values[next]);
}

LeafRows Dictionary::Encode(const LeafRows& rows) {
  LeafRows coded = StartEncoding(rows);
  AppendCodes(rows.values, rows.values.size(), coded.values);
  return coded;
}

std::optional<LeafRows> Dictionary::TryEncode(const LeafRows& rows, int64_t max_entries) {
  LeafRows coded = StartEncoding(rows);
  for (int64_t done = 0; done < rows.values.size(); done += kSampleValues) {
    AppendCodes(rows.values, std::min(kSampleValues, rows.values.size() - done), coded.values);
    const bool looks_unique = done == 0 && size() > kSampleValues * 15 / 16;
    if (size() > max_entries || looks_unique) return std::nullopt;
  }
  return coded;
}

LeafRows Dictionary::Decode(const LeafRows& coded) const {
  LeafRows rows = WithLevelsOf(coded, entries_.values.width());
  rows.KeepAlive(entries_);
  rows.values.Reserve(coded.values.size());
  for (const int32_t code : coded.values.As<int32_t>()) rows.values.Append(entries_.values[code]);
  return rows;
}

Values Dictionary::Used(std::span<const int32_t> codes) const {
  std::vector<uint8_t> seen(size());
  for (const int32_t code : codes) seen[code] = 1;
  Values used(entries_.values.width());
  if (used.width() == sizeof(int64_t)) {  // Numbers make the large dictionaries, so they get a loop with no branch.
    std::vector<int64_t> kept(size() + 1);
    size_t count = 0;
    for (size_t code = 0; code < seen.size(); count += seen[code++]) kept[count] = entries_.values.As<int64_t>()[code];
    used.Append({reinterpret_cast<const char*>(kept.data()), count * sizeof(int64_t)});
    return used;
  }
  for (int64_t code = 0; code < size(); ++code) {
    if (seen[code] != 0) used.Append(entries_.values[code]);
  }
  return used;
}

}  // namespace lakedex::pq
