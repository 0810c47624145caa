#include "source/lineage.h"

#include <xxhash.h>

#include <algorithm>
#include <utility>

#include "base/base64.h"
#include "base/bytes.h"
#include "base/errors.h"
#include "format/avro/datum.h"

namespace lakedex {
namespace {

constexpr const char* kFooterKey = "lakedex.lineage";
constexpr uint8_t kFormatVersion = 1;
constexpr size_t kMaxSteps = 256;

void PutPositions(std::string& out, const std::vector<int64_t>& positions) {
  PutVarint(out, positions.size());
  for (int64_t previous = 0; const int64_t position : positions)
    PutVarint(out, position - std::exchange(previous, position));
}

std::vector<int64_t> ReadPositions(ByteReader& in) {
  std::vector<int64_t> positions;
  for (uint64_t count = in.Varint(), position = 0; count > 0; --count)
    positions.push_back(static_cast<int64_t>(position += in.Varint()));
  return positions;
}

/// Columns tend to change in the same rows, so each list of positions is stored once, with the columns that share it.
std::string Encode(const SpliceStep& step) {
  std::map<std::vector<int64_t>, std::vector<std::string_view>> sharing;
  for (const auto& [column, positions] : step.changed) sharing[positions].push_back(column);
  std::string out;
  avro::PutString(out, step.parent);
  PutZigZag(out, step.parent_bytes);
  PutZigZag(out, step.parent_rows);
  PutZigZag(out, step.rows);
  PutPositions(out, step.deleted);
  for (const auto& [positions, columns] : sharing) {
    PutPositions(out, positions);
    PutVarint(out, columns.size());
    for (const std::string_view column : columns) avro::PutString(out, column);
  }
  return out;
}

SpliceStep Decode(std::string_view bytes) {
  ByteReader in(bytes);
  SpliceStep step = {std::string(avro::ReadString(in)), in.ZigZag(), in.ZigZag(), in.ZigZag(), ReadPositions(in)};
  while (!in.done()) {
    const std::vector<int64_t> positions = ReadPositions(in);
    for (uint64_t count = in.Varint(); count > 0; --count) step.changed.emplace(avro::ReadString(in), positions);
  }
  return step;
}

std::vector<std::string> EncodedSteps(const pq::KeyValues& footer, std::string_view file_name) {
  const auto found = footer.find(kFooterKey);
  if (found == footer.end()) return {};
  try {
    const std::string bytes = FromBase64(found->second);
    ByteReader in(bytes);
    if (in.Byte() != kFormatVersion) return {};
    const auto checksum = in.LittleEndian<uint64_t>();
    if (checksum != XXH3_64bits(in.rest().data(), in.rest().size()) || avro::ReadString(in) != file_name) return {};
    std::vector<std::string> steps;
    while (!in.done()) steps.emplace_back(avro::ReadString(in));
    return steps;
  } catch (const Error&) {
    return {};
  }
}

}  // namespace

SpliceStep DescribeSplice(const pq::File& parent, const pq::Edit& edit, pq::ChangedRows changed) {
  SpliceStep step = {std::string(NameOf(parent.name())), Unwrap(parent.input().GetSize()), parent.rows(),
                     parent.rows() - std::ssize(edit.deleted) + edit.appended->num_rows(), edit.deleted};
  for (size_t column = 0; column < changed.size(); ++column) {
    if (!changed[column].empty())
      step.changed[edit.appended->field(static_cast<int>(column))->name()] = std::move(changed[column]);
  }
  return step;
}

std::vector<SpliceStep> ReadLineage(const std::shared_ptr<InputFile>& file, std::string_view file_name) {
  std::vector<SpliceStep> steps;
  for (const std::string& step : EncodedSteps(pq::File(file, std::string(file_name)).key_values(), file_name))
    steps.push_back(Decode(step));
  return steps;
}

bool IsSpliced(const pq::KeyValues& footer) { return footer.contains(kFooterKey); }

pq::KeyValues LineageIn(const pq::KeyValues& footer) {
  const auto [first, end] = footer.equal_range(kFooterKey);
  return {first, end};
}

void ExtendLineage(pq::KeyValues& footer, std::string_view name, const SpliceStep& step) {
  std::vector<std::string> steps = EncodedSteps(footer, step.parent);
  steps.push_back(Encode(step));
  // By then so many rows have changed that the ancestor's index saves little.
  int64_t room = std::max<int64_t>(step.parent_rows / 2, 16 << 10);
  size_t kept = 0;
  while (kept < std::min(steps.size(), kMaxSteps) && (room -= std::ssize(steps[steps.size() - 1 - kept])) >= 0) ++kept;

  std::string body;
  avro::PutString(body, name);
  for (const std::string& encoded : std::span(steps).last(kept)) avro::PutString(body, encoded);
  std::string head(1, kFormatVersion);
  PutLittleEndian<uint64_t>(head, XXH3_64bits(body.data(), body.size()));
  footer[kFooterKey] = ToBase64(head + body);
}

}  // namespace lakedex
