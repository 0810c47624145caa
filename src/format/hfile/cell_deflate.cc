#include "format/hfile/cell_deflate.h"

#include <xxhash.h>

#include <queue>
#include <span>
#include <utility>
#include <vector>

#include "base/bytes.h"

namespace lakedex::hfile {
namespace {

constexpr size_t kWindowBytes = 32768;
constexpr size_t kMinMatch = 4;
constexpr size_t kMaxMatch = 258;
constexpr int kMaxCodeBits = 15;
constexpr size_t kEndOfBlock = 256;
constexpr size_t kLiteralSymbols = 286;
constexpr size_t kDistanceSymbols = 30;

struct Bits {
  uint32_t value = 0;
  int count = 0;
};

/// A length or a distance, as a symbol and the bits that follow it.
struct Coded {
  size_t symbol = 0;
  Bits extra;
};

/// Each range that doubles is shared among 2^`step_bits` symbols.
Coded CodeNumber(size_t number, int step_bits) {
  const int extra_bits = std::max(static_cast<int>(std::bit_width(number)) - step_bits - 1, 0);
  return {(number >> extra_bits) + (extra_bits << step_bits),
          {static_cast<uint32_t>(number) & ((1U << extra_bits) - 1), extra_bits}};
}

Coded CodeLength(size_t length) {
  Coded coded = length == kMaxMatch ? Coded{28} : CodeNumber(length - 3, 2);
  coded.symbol += kEndOfBlock + 1;
  return coded;
}

Coded CodeDistance(size_t distance) { return CodeNumber(distance - 1, 1); }

struct Match {
  uint32_t at = 0;
  uint16_t length = 0;
  uint16_t distance = 0;
};

class Matcher {
 public:
  explicit Matcher(std::string_view block) : block_(block) {}

  /// A cell's head runs to the end of its row; its tail is the rest, with the value.
  std::vector<Match> Run() && {
    constexpr size_t kSizesBytes = 2 * sizeof(uint32_t);
    std::array<uint32_t, 1024> tail_by_hash{};
    Range last_head;
    Range last_tail;
    for (size_t at = 0; at < block_.size(); at = last_tail.end) {
      ByteReader sizes(block_.substr(at));
      const size_t key_end = at + kSizesBytes + sizes.BigEndian<uint32_t>();
      const size_t end = key_end + sizes.BigEndian<uint32_t>() + 1;
      const Range head = {at, at + kSizesBytes + sizeof(uint16_t) + sizes.BigEndian<uint16_t>()};
      const Range tail = {head.end, end};
      Cover(head, std::exchange(last_head, head));

      const std::string_view bytes = block_.substr(tail.begin, tail.size());
      const size_t seen =
          std::exchange(tail_by_hash[XXH3_64bits(bytes.data(), bytes.size()) % tail_by_hash.size()], tail.begin);
      if (seen > 0 && tail.begin - seen <= kWindowBytes && block_.substr(seen, tail.size()) == bytes) {
        Add(tail.begin, tail.size(), tail.begin - seen);
      } else {
        Cover(tail, last_tail);
      }
      last_tail = tail;
    }
    return std::move(matches_);
  }

 private:
  struct Range {
    size_t size() const { return end - begin; }
    size_t begin = 0;
    size_t end = 0;
  };

  /// Takes what `range` shares with the start of an earlier one, and with its end.
  void Cover(Range range, Range earlier) {
    const size_t most = std::min(range.size(), earlier.size());
    size_t front = 0;
    while (front < most && block_[range.begin + front] == block_[earlier.begin + front]) ++front;
    size_t back = 0;
    while (front + back < most && block_[range.end - back - 1] == block_[earlier.end - back - 1]) ++back;
    Add(range.begin, front, range.begin - earlier.begin);
    Add(range.end - back, back, range.end - earlier.end);
  }

  void Add(size_t at, size_t length, size_t distance) {
    while (length >= kMinMatch && distance <= kWindowBytes) {
      const size_t taken = std::min(length, kMaxMatch);
      matches_.push_back({static_cast<uint32_t>(at), static_cast<uint16_t>(taken), static_cast<uint16_t>(distance)});
      at += taken;
      length -= taken;
    }
  }

  std::string_view block_;
  std::vector<Match> matches_;
};

/// Huffman's depth for each symbol with a weight.
std::vector<int> Depths(std::span<const uint32_t> weights) {
  using Node = std::pair<uint64_t, size_t>;
  std::priority_queue<Node, std::vector<Node>, std::greater<>> lightest;
  for (size_t symbol = 0; symbol < weights.size(); ++symbol) {
    if (weights[symbol] > 0) lightest.emplace(weights[symbol], symbol);
  }
  std::vector<size_t> parents(weights.size());
  while (lightest.size() > 1) {
    uint64_t weight = 0;
    for (int child = 0; child < 2; ++child, lightest.pop()) {
      weight += lightest.top().first;
      parents[lightest.top().second] = parents.size();
    }
    lightest.emplace(weight, parents.size());
    parents.push_back(0);
  }
  std::vector<int> depths(parents.size());
  for (size_t node = parents.size(); node-- > 0;) depths[node] = parents[node] == 0 ? 0 : depths[parents[node]] + 1;
  depths.resize(weights.size());
  return depths;
}

/// Deflate sends a code's first bit first, and packs bits from the low end.
Bits Reversed(uint32_t code, int count) {
  Bits bits = {0, count};
  for (int i = 0; i < count; ++i) bits.value |= ((code >> i) & 1) << (count - 1 - i);
  return bits;
}

std::vector<Bits> MakeCodes(std::vector<uint32_t> weights) {
  ++weights[0];  // Inflaters want a complete code, which takes two symbols.
  ++weights[1];
  std::vector<int> depths = Depths(weights);
  while (std::ranges::max(depths) > kMaxCodeBits) {
    for (uint32_t& weight : weights) weight = (weight + 1) / 2;
    depths = Depths(weights);
  }
  std::array<uint32_t, kMaxCodeBits + 2> next{};
  for (const int depth : depths) next[depth + 1] += depth > 0 ? 1 : 0;
  for (int depth = 1; depth <= kMaxCodeBits; ++depth) next[depth] = (next[depth - 1] + next[depth]) << 1;
  std::vector<Bits> codes;
  codes.reserve(depths.size());
  for (const int depth : depths) codes.push_back(Reversed(next[depth]++, depth));
  return codes;
}

/// Up to 56 bits may be added between flushes, each of which writes eight bytes whatever it keeps.
struct BitWriter {
  void Add(Bits bits) {
    pending |= uint64_t{bits.value} << count;
    count += bits.count;
  }
  void Flush() {
    std::memcpy(at, &pending, sizeof(pending));
    at += count / 8;
    pending >>= count & ~7U;
    count %= 8;
  }
  void Put(Bits bits) {
    Add(bits);
    Flush();
  }

  char* at = nullptr;
  uint64_t pending = 0;
  unsigned count = 0;
};

/// The last block, with codes of its own, whose lengths are sent plainly in four bits each.
BitWriter PutHeader(char* start, std::span<const Bits> literals, std::span<const Bits> distances) {
  constexpr uint32_t kLengthSymbols = 19;
  constexpr uint32_t kRepeatSymbols = 3;
  BitWriter out = {start};
  for (const Bits field :
       {Bits{1, 1}, {2, 2}, {kLiteralSymbols - 257, 5}, {kDistanceSymbols - 1, 5}, {kLengthSymbols - 4, 4}})
    out.Put(field);
  for (uint32_t i = 0; i < kLengthSymbols; ++i) out.Put({i < kRepeatSymbols ? 0U : 4U, 3});
  for (const auto codes : {literals, distances}) {
    for (const Bits code : codes) out.Put(Reversed(code.count, 4));
  }
  return out;
}

}  // namespace

void DeflateCells(std::string_view block, std::string& out) {
  std::vector<Match> matches = Matcher(block).Run();
  matches.push_back({.at = static_cast<uint32_t>(block.size())});  // For the literals after the last real one.
  const auto* bytes = reinterpret_cast<const uint8_t*>(block.data());

  std::vector<uint32_t> literal_counts(kLiteralSymbols);
  std::vector<uint32_t> distance_counts(kDistanceSymbols);
  size_t symbols = matches.size();
  for (size_t at = 0; const Match match : matches) {
    for (symbols += match.at - at; at < match.at; ++at) ++literal_counts[bytes[at]];
    ++literal_counts[match.length == 0 ? kEndOfBlock : CodeLength(match.length).symbol];
    if (match.length > 0) ++distance_counts[CodeDistance(match.distance).symbol];
    at += match.length;
  }
  const std::vector<Bits> literal_codes = MakeCodes(std::move(literal_counts));
  const std::vector<Bits> distances = MakeCodes(std::move(distance_counts));
  const Bits* literals = literal_codes.data();

  const size_t start = out.size();
  // A code takes 2 bytes at most, a match 6.
  out.resize(start + kLiteralSymbols + (2 * symbols) + (4 * matches.size()));
  BitWriter bits = PutHeader(&out[start], literal_codes, distances);
  for (size_t at = 0; const Match match : matches) {
    for (; at + 3 <= match.at; at += 3) {
      bits.Add(literals[bytes[at]]);
      bits.Add(literals[bytes[at + 1]]);
      bits.Put(literals[bytes[at + 2]]);
    }
    for (; at < match.at; ++at) bits.Put(literals[bytes[at]]);
    if (match.length == 0) break;
    const Coded length = CodeLength(match.length);
    const Coded distance = CodeDistance(match.distance);
    bits.Add(literals[length.symbol]);
    bits.Add(length.extra);
    bits.Add(distances[distance.symbol]);
    bits.Put(distance.extra);
    at += match.length;
  }
  bits.Put(literals[kEndOfBlock]);
  out.resize(bits.at - out.data() + (bits.count > 0 ? 1 : 0));
}

}  // namespace lakedex::hfile
