#include "table/hudi/files/key_footer.h"

#include "base/base64.h"
#include "base/text.h"
#include "base/unicode.h"

namespace lakedex::hudi {
namespace {

constexpr const char* kFilter = "org.apache.hudi.bloomfilter";
constexpr const char* kFilterType = "hoodie_bloom_filter_type_code";
constexpr const char* kMinKey = "hoodie_min_record_key";
constexpr const char* kMaxKey = "hoodie_max_record_key";
constexpr const char* kDynamic = "DYNAMIC_V0";

}  // namespace

std::optional<KeyRange> KeyRange::Read(const pq::KeyValues& footer) {
  if (!footer.contains(kMinKey) || !footer.contains(kMaxKey)) return std::nullopt;
  return KeyRange{footer.at(kMinKey), footer.at(kMaxKey)};
}

bool KeyRange::MayContain(std::string_view key) const {
  return (key >= min && key <= max) || (!LessInUtf16(key, min) && !LessInUtf16(max, key));
}

StoredFilter StoredFilter::Of(const pq::KeyValues& footer) {
  if (!HasKeyFilter(footer)) return {};
  return {footer.contains(kFilterType) ? footer.at(kFilterType) : "SIMPLE", footer.at(kFilter)};
}

bool HasKeyFilter(const pq::KeyValues& footer) { return footer.contains(kFilter); }

std::optional<BloomFilter> ReadKeyFilter(const pq::KeyValues& footer) {
  if (!HasKeyFilter(footer)) return std::nullopt;
  return BloomFilter::Parse(FromBase64(footer.at(kFilter)),
                            footer.contains(kFilterType) && footer.at(kFilterType) == kDynamic);
}

void EraseKeyFooter(pq::KeyValues& footer) {
  for (const char* key : {kFilter, kFilterType, kMinKey, kMaxKey}) footer.erase(key);
}

void KeyFooter::Add(std::span<const std::string_view> keys) {
  if (keys.empty()) return;
  filter_.Add(keys);
  std::string_view min = range_ ? range_->min : keys[0];
  std::string_view max = range_ ? range_->max : keys[0];
  for (const std::string_view key : keys) {
    if (LessInUtf16(max, key)) {
      max = key;
    } else if (LessInUtf16(key, min)) {
      min = key;
    }
  }
  range_ = KeyRange{std::string(min), std::string(max)};
}

void KeyFooter::WriteTo(pq::KeyValues& footer) const {
  EraseKeyFooter(footer);
  footer[kFilter] = ToBase64(filter_.Serialize());
  footer[kFilterType] = kDynamic;
  if (range_) footer.insert({{kMinKey, range_->min}, {kMaxKey, range_->max}});
}

}  // namespace lakedex::hudi
