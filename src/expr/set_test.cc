#include "expr/set_test.h"

#include <arrow/array.h>
#include <arrow/util/bit_util.h>

#include "base/key_table.h"

namespace lakedex::expr {
namespace {

using arrow::Type;
using ValuesTest = std::function<void(const arrow::Array& values, std::span<uint8_t> passes)>;

/// The members of a set, or of its complement, in a hash table. Integers are held as their eight low bytes.
struct HashedSet {
  static std::shared_ptr<const HashedSet> Of(const ValueSet& set) {
    auto members = Members(set.starts_inside() ? ~set : set);
    return members ? std::make_shared<HashedSet>(std::move(*members), set.starts_inside()) : nullptr;
  }

  HashedSet(std::vector<Value> values, bool is_complement)
      : members(std::move(values)), table(members.size()), is_complement(is_complement) {
    for (const Value& member : members) {
      const auto* number = std::get_if<Int128>(&member);
      if (number == nullptr) {
        table.Add(std::get<std::string>(member));
      } else if (*number == static_cast<int64_t>(*number)) {
        table.Add(BytesOf(*number).substr(0, sizeof(int64_t)));
      }
    }
  }

  bool Contains(std::string_view key) const { return (table.Find(key) != KeyTable::kAbsent) != is_complement; }

  std::vector<Value> members;
  KeyTable table;
  bool is_complement;
};

template <typename T, typename Contains>
void TestEach(const arrow::Array& array, std::span<uint8_t> passes, const Contains& contains) {
  const T* values = array.data()->GetValues<T>(1);
  for (size_t i = 0; i < passes.size(); ++i) {
    if constexpr (std::is_floating_point_v<T>) {
      passes[i] = contains(FloatKey(values[i]));
    } else {
      passes[i] = contains(values[i]);
    }
  }
}

template <typename Contains>
ValuesTest ForNumbers(const arrow::DataType& type, const Contains& contains) {
  const auto test_as = [&]<typename T>(T /*example*/) -> ValuesTest {
    return [contains](const arrow::Array& array, std::span<uint8_t> passes) { TestEach<T>(array, passes, contains); };
  };
  if (type.id() == Type::FLOAT) return test_as(float{});
  if (type.id() == Type::DOUBLE) return test_as(double{});
  return type.byte_width() == sizeof(int32_t) ? test_as(int32_t{}) : test_as(int64_t{});
}

ValuesTest NumberTest(const arrow::DataType& type, const ValueSet& set) {
  bool starts_inside = set.starts_inside();
  std::vector<int64_t> edges;
  for (const Value& value : set.edges()) {
    const Int128 edge = std::get<Int128>(value);
    if (edge <= INT64_MIN) {
      starts_inside = !starts_inside;
    } else if (edge <= INT64_MAX) {
      edges.push_back(static_cast<int64_t>(edge));
    }
  }
  if (edges.size() == 1 || edges.size() == 2) {
    const auto low = static_cast<uint64_t>(edges[0]);
    const uint64_t width = static_cast<uint64_t>(edges.size() == 2 ? edges[1] - 1 : INT64_MAX) - low;
    return ForNumbers(type, [=](int64_t key) { return (static_cast<uint64_t>(key) - low <= width) != starts_inside; });
  }
  // A bit for each number between the edges is quickest to test, while those bits fit a cache or the edges outweigh
  // them.
  constexpr uint64_t kCachedBits = 8 << 20;
  const uint64_t span =
      edges.empty() ? UINT64_MAX : static_cast<uint64_t>(edges.back()) - static_cast<uint64_t>(edges[0]);
  if (edges.size() % 2 == 0 && span <= std::min<uint64_t>(kCachedBits, 4096 * edges.size()) + 64 * edges.size()) {
    const auto bits = std::make_shared<std::vector<uint8_t>>(span / 8 + 1);
    for (size_t i = 0; i < edges.size(); i += 2)
      arrow::bit_util::SetBitsTo(bits->data(), edges[i] - edges[0], edges[i + 1] - edges[i], /*bits_are_set=*/true);
    return ForNumbers(type, [=, data = bits->data(), owner = bits, low = static_cast<uint64_t>(edges[0])](int64_t key) {
      return arrow::bit_util::GetBit(data, std::min(static_cast<uint64_t>(key) - low, span)) != starts_inside;
    });
  }
  if (const auto hashed = HashedSet::Of(set)) {
    return ForNumbers(type, [hashed](int64_t key) { return hashed->Contains(BytesOf(key)); });
  }
  return ForNumbers(type, [=](int64_t key) {
    return ((std::ranges::upper_bound(edges, key) - edges.begin()) % 2 == 1) != starts_inside;
  });
}

template <typename Contains>
ValuesTest ForBytes(const Contains& contains) {
  return [contains](const arrow::Array& array, std::span<uint8_t> passes) {
    const auto* offsets = array.data()->GetValues<int32_t>(1);
    const auto* bytes = array.data()->GetValues<char>(2, 0);
    for (size_t i = 0; i < passes.size(); ++i) {
      passes[i] = contains(std::string_view(bytes + offsets[i], offsets[i + 1] - offsets[i]));
    }
  };
}

/// Equality that seldom calls memcmp: values with a common prefix mostly differ in their last bytes.
bool IsSame(std::string_view value, std::string_view wanted) {
  constexpr size_t kTail = sizeof(uint32_t);
  if (wanted.size() < kTail || value.size() < kTail) return value == wanted;
  const uint32_t differs =
      Load<uint32_t>(&value[value.size() - kTail]) ^ Load<uint32_t>(&wanted[wanted.size() - kTail]);
  return differs == 0 && value == wanted;
}

ValuesTest BytesTest(const ValueSet& set) {
  const bool starts_inside = set.starts_inside();
  const auto hashed = HashedSet::Of(set);
  if (hashed && hashed->members.size() == 1) {
    return ForBytes([starts_inside, wanted = std::get<std::string>(hashed->members[0])](std::string_view value) {
      return IsSame(value, wanted) != starts_inside;
    });
  }
  if (hashed) return ForBytes([hashed](std::string_view value) { return hashed->Contains(value); });
  std::vector<std::string> edges;
  for (const Value& edge : set.edges()) edges.push_back(std::get<std::string>(edge));
  return ForBytes([=](std::string_view value) {
    return ((std::upper_bound(edges.begin(), edges.end(), value) - edges.begin()) % 2 == 1) != starts_inside;
  });
}

ValuesTest ChooseTest(const arrow::DataType& type, const ValueSet& set) {
  if (set.edges().empty()) {
    return [all = set.is_all()](const arrow::Array&, std::span<uint8_t> passes) { std::ranges::fill(passes, all); };
  }
  if (arrow::is_binary_like(type.id())) return BytesTest(set);
  const bool is_word = type.byte_width() == sizeof(int32_t) || type.byte_width() == sizeof(int64_t);
  if (is_word && DomainOf(type) != Domain::kBytes && !arrow::is_unsigned_integer(type.id())) {
    return NumberTest(type, set);
  }
  return [set](const arrow::Array& array, std::span<uint8_t> passes) {
    for (int64_t row = 0; row < array.length(); ++row) passes[row] = set.Contains(ValueAt(array, row)) ? 1 : 0;
  };
}

}  // namespace

RowTest MakeSetTest(const arrow::DataType& type, const ValueSet& values, bool passes_null) {
  return [test = ChooseTest(type, values), passes_null](std::span<const ArrayPtr> columns, std::span<uint8_t> passes) {
    const arrow::Array& array = *columns[0];
    test(array, passes);
    if (array.null_count() == 0) return;
    for (int64_t row = 0; row < array.length(); ++row) {
      if (array.IsNull(row)) passes[row] = passes_null ? 1 : 0;
    }
  };
}

}  // namespace lakedex::expr
