#include "table/hudi/metadata/records.h"

#include <charconv>

#include "base/errors.h"
#include "base/random.h"
#include "base/text.h"
#include "format/avro/datum.h"
#include "table/hudi/metadata/record_schema.h"
#include "table/hudi/timeline/timeline_records.h"

namespace lakedex::hudi {
namespace {

constexpr size_t kUuidLength = 36;

enum FileIdEncoding : uint8_t { kAsUuid = 0, kAsText = 1 };

std::string UuidFileId(int64_t high_bits, int64_t low_bits, int64_t index) {
  std::string bytes;
  PutBigEndian(bytes, high_bits);
  PutBigEndian(bytes, low_bits);
  return index < 0 ? FormatUuid(bytes) : fmt::format("{}-{}", FormatUuid(bytes), index);
}

}  // namespace

std::string EncodeListChanges(std::string_view key, const ListChanges& changes) {
  Json entries = Json::object();
  for (const auto& [name, size] : changes) entries[name] = {{"size", size.value_or(0)}, {"isDeleted", !size}};
  return EncodeRecord(key == kAllPartitionsKey ? RecordType::kPartitionList : RecordType::kFileList, kListField,
                      std::move(entries));
}

std::string EncodeKeyPlace(const KeyPlace& place) {
  const std::string& id = place.group.file_id;
  std::string digits = id.substr(0, kUuidLength);
  std::erase(digits, '-');
  digits.resize(32);
  std::array<uint64_t, 2> halves{};
  for (size_t i = 0; i < halves.size(); ++i) std::from_chars(&digits[16 * i], &digits[16 * (i + 1)], halves[i], 16);
  const auto high_bits = static_cast<int64_t>(halves[0]);
  const auto low_bits = static_cast<int64_t>(halves[1]);
  const int64_t index = id.size() > kUuidLength ? ParseInteger(id.substr(kUuidLength + 1)).value_or(-1) : -1;
  const bool is_uuid = std::in_range<int32_t>(index) && UuidFileId(high_bits, low_bits, index) == id;
  return EncodeRecord(RecordType::kRecordIndexEntry, kPlaceField,
                      {{"partitionName", place.group.partition},
                       {"fileIdHighBits", is_uuid ? high_bits : -1},
                       {"fileIdLowBits", is_uuid ? low_bits : -1},
                       {"fileIndex", is_uuid ? index : -1},
                       {"fileId", is_uuid ? "" : id},
                       {"instantTime", place.inserted_at_ms},
                       {"fileIdEncoding", static_cast<int>(is_uuid ? kAsUuid : kAsText)}});
}

RecordDecoder::RecordDecoder(const hfile::FileInfo& info) {
  const auto schema = info.find("schema");
  if (schema == info.end()) Fail(ErrorKind::kCorrupt, "an HFile has no schema");
  record_ = avro::Schema::Parse(schema->second);
  const auto field = std::ranges::find(record_->children, kPlaceField, &avro::Field::name);
  if (field == record_->children.end()) return;
  place_field_ = &*field;
  place_ = field->schema->NonNull();
  if (!place_.children.empty() && place_.children.back().name == "position") place_.children.pop_back();
}

ListChanges RecordDecoder::DecodeListChanges(std::string_view value) const {
  ByteReader in(value);
  const Json record = avro::DecodeDatum(*record_, in);
  ListChanges changes;
  for (const auto& [name, file] : Member(record, kListField).items()) {
    changes[name] = Member(file, "isDeleted") == true ? std::nullopt : std::optional(NumberMember(file, "size"));
  }
  return changes;
}

std::string_view RecordDecoder::PlaceBytes(std::string_view value) const {
  ByteReader in(value);
  for (const avro::Field& field : record_->children) {
    if (&field != place_field_) {
      avro::SkipDatum(*field.schema, in);
    } else if (place_.kind == avro::Kind::kRecord && avro::ReadBranch(*field.schema, in).kind == avro::Kind::kRecord) {
      const std::string_view start = in.rest();
      avro::SkipDatum(place_, in);
      return start.substr(0, start.size() - in.rest().size());
    }
  }
  Fail(ErrorKind::kCorrupt, "a record index entry names no file");
}

KeyPlace RecordDecoder::DecodeKeyPlace(std::string_view place_bytes) const {
  ByteReader in(place_bytes);
  const Json place = avro::DecodeDatum(place_, in);
  std::string id = NumberMember(place, "fileIdEncoding") == kAsText
                       ? TextMember(place, "fileId")
                       : UuidFileId(NumberMember(place, "fileIdHighBits"), NumberMember(place, "fileIdLowBits"),
                                    NumberMember(place, "fileIndex"));
  return {{TextMember(place, "partitionName"), std::move(id)}, NumberMember(place, "instantTime")};
}

}  // namespace lakedex::hudi
