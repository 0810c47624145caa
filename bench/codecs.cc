// Times each codec that is lakedex's own beside the library that would replace it, on one core, and prints a table.
#include <arrow/util/compression.h>
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/errors.h"
#include "base/gzip.h"
#include "format/hfile/gzip.h"
#include "format/parquet/snappy.h"

namespace lakedex {
namespace {

constexpr int kRows = 1'000'000;
constexpr int kBlockBytes = 64 << 10;
constexpr std::string_view kAfterRow = "timestamp.";  // An HFile has ten constant bytes after each key.

double BestMillis(const std::function<void()>& work) {
  std::vector<double> times;
  for (int run = 0; run < 5; ++run) {
    const auto start = std::chrono::steady_clock::now();
    work();
    times.push_back(std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
  }
  return std::ranges::min(times);
}

void Compare(std::string_view work, std::string_view library, const std::function<void()>& ours,
             const std::function<void()>& theirs) {
  const double our_millis = BestMillis(ours);
  const double their_millis = BestMillis(theirs);
  fmt::print("| {} | {} | {:.0f} ms | {:.0f} ms | {:.1f} |\n", work, library, our_millis, their_millis,
             their_millis / our_millis);
}

/// Sorted, and spelled as UUIDs are.
std::vector<std::string> MakeKeys() {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): every run gets the same keys.
  std::vector<std::string> keys(kRows);
  for (std::string& key : keys) {
    key = fmt::format("{:016x}{:016x}", random(), random());
    for (const int at : {8, 13, 18, 23}) key.insert(at, "-");
  }
  std::ranges::sort(keys);
  return keys;
}

/// The keys as a Parquet page of plain text has them.
void CompareSnappy(const std::vector<std::string>& keys) {
  std::string page;
  for (const std::string& key : keys) page.append(BytesOf(static_cast<int32_t>(key.size()))).append(key);
  const auto snappy = Unwrap(arrow::util::Codec::Create(arrow::Compression::SNAPPY));
  const auto bytes = [](std::string& text) { return reinterpret_cast<uint8_t*>(text.data()); };
  std::string stored(snappy->MaxCompressedLen(std::ssize(page), bytes(page)), '\0');
  stored.resize(Unwrap(snappy->Compress(std::ssize(page), bytes(page), std::ssize(stored), bytes(stored))));
  Compare(
      "Decompressing a million keys from Snappy", "Arrow's Snappy", [&] { pq::DecompressSnappy(stored, page); },
      [&] { Unwrap(snappy->Decompress(std::ssize(stored), bytes(stored), std::ssize(page), bytes(page))); });
}

/// The keys as the blocks of a record index have them, each with one of ten places.
void CompareDeflate(const std::vector<std::string>& keys) {
  std::vector<std::string> blocks(1);
  for (const std::string& key : keys) {
    if (std::ssize(blocks.back()) >= kBlockBytes) blocks.emplace_back();
    const std::string& place = keys[static_cast<size_t>(key.back() % 10) * (kRows / 10)];
    blocks.back()
        .append(BytesOf(SwapBytes(static_cast<int32_t>(sizeof(int16_t) + key.size() + kAfterRow.size()))))
        .append(BytesOf(SwapBytes(static_cast<int32_t>(place.size()))))
        .append(BytesOf(SwapBytes(static_cast<int16_t>(key.size()))))
        .append(key)
        .append(kAfterRow)
        .append(place)
        .push_back('\0');
  }
  Compare(
      "Compressing a million entries of a record index", "libdeflate at level 1",
      [&] { std::ranges::for_each(blocks, hfile::GzipCells); },
      [&] { std::ranges::for_each(blocks, [](const std::string& block) { Gzip(block); }); });
}

}  // namespace
}  // namespace lakedex

int main() {
  fmt::print("\nOur own codecs\n\n| Work | Against | lakedex | Peer | Times as fast |\n|---|---|---|---|---|\n");
  const std::vector<std::string> keys = lakedex::MakeKeys();
  lakedex::CompareSnappy(keys);
  lakedex::CompareDeflate(keys);
}
