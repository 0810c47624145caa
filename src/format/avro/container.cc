#include "format/avro/container.h"

#include <arrow/util/compression.h>

#include <nlohmann/json.hpp>

#include "base/crc32.h"
#include "base/errors.h"
#include "base/random.h"
#include "format/avro/datum.h"

namespace lakedex::avro {
namespace {

constexpr std::string_view kMagic = "Obj\x01";
constexpr size_t kSyncBytes = 16;
constexpr size_t kMaxBlockBytes = size_t{256} << 20;

const Schema& MetadataSchema() {
  static const SchemaPtr schema = Schema::FromJson(MapOf("bytes"));
  return *schema;
}

/// For codecs whose blocks do not say how large they become.
std::string DecompressStream(arrow::Compression::type type, const arrow::util::CodecOptions& options,
                             std::string_view stored) {
  const auto codec = Unwrap(arrow::util::Codec::Create(type, options), ErrorKind::kUnsupported);
  const auto stream = Unwrap(codec->MakeDecompressor());
  std::string raw((stored.size() * 4) + 1024, '\0');
  size_t size = 0;
  while (!stream->IsFinished()) {
    if (size > kMaxBlockBytes) Fail(ErrorKind::kUnsupported, "an Avro block holds over 256 MiB. Write smaller blocks.");
    if (size == raw.size()) raw.resize(size > kMaxBlockBytes / 2 ? kMaxBlockBytes + 1 : size * 2);
    const auto step = Unwrap(
        stream->Decompress(std::ssize(stored), reinterpret_cast<const uint8_t*>(stored.data()),
                           static_cast<int64_t>(raw.size() - size), reinterpret_cast<uint8_t*>(raw.data() + size)),
        ErrorKind::kCorrupt);
    if (step.bytes_read == 0 && step.bytes_written == 0 && !stream->IsFinished()) {
      Fail(ErrorKind::kCorrupt, "a compressed Avro block ends too early");
    }
    stored.remove_prefix(step.bytes_read);
    size += step.bytes_written;
  }
  raw.resize(size);
  return raw;
}

/// Snappy's bytes, which begin with the raw size, and then a checksum of the raw bytes.
std::string DecompressSnappy(std::string_view stored) {
  constexpr uint64_t kBestRatio = 32;
  ByteReader in(stored);
  const std::string_view compressed = in.Take(stored.size() - sizeof(uint32_t));
  const uint64_t size = ByteReader(compressed).Varint();
  if (size > compressed.size() * kBestRatio) Fail(ErrorKind::kCorrupt, "an Avro block claims {} bytes", size);
  std::string raw(size, '\0');
  Unwrap(Unwrap(arrow::util::Codec::Create(arrow::Compression::SNAPPY), ErrorKind::kUnsupported)
             ->Decompress(std::ssize(compressed), reinterpret_cast<const uint8_t*>(compressed.data()), std::ssize(raw),
                          reinterpret_cast<uint8_t*>(raw.data())),
         ErrorKind::kCorrupt);
  if (in.BigEndian<uint32_t>() != Crc32(raw)) {
    Fail(ErrorKind::kCorrupt, "an Avro block does not match its checksum");
  }
  return raw;
}

std::string Decompress(const std::string& codec, std::string_view stored) {
  if (codec == "snappy") return DecompressSnappy(stored);
  if (codec == "zstandard") return DecompressStream(arrow::Compression::ZSTD, arrow::util::CodecOptions(), stored);
  if (codec != "deflate") {
    Fail(ErrorKind::kUnsupported, "it uses the Avro codec '{}'. Write it with deflate, snappy or zstandard.", codec);
  }
  arrow::util::GZipCodecOptions options;
  options.gzip_format = arrow::util::GZipFormat::DEFLATE;
  return DecompressStream(arrow::Compression::GZIP, options, stored);
}

}  // namespace

bool IsContainer(std::string_view file) { return file.starts_with(kMagic); }

ContainerReader::ContainerReader(std::string_view file) : in_(file) {
  if (!IsContainer(file)) Fail(ErrorKind::kCorrupt, "it is not an Avro file");
  in_.Take(kMagic.size());
  metadata_ = DecodeDatum(MetadataSchema(), in_).get<std::map<std::string, std::string>>();
  sync_marker_ = in_.Take(kSyncBytes);
  schema_ = Schema::Parse(metadata_["avro.schema"]);
  codec_ = metadata_.contains("avro.codec") ? metadata_["avro.codec"] : "null";
}

ContainerReader::Block ContainerReader::Next() {
  Block block = {.records = in_.ZigZag(), .bytes = ReadString(in_)};
  if (block.records < 0 || in_.Take(kSyncBytes) != sync_marker_) Fail(ErrorKind::kCorrupt, "an Avro block is damaged");
  if (codec_ != "null") block.bytes = decompressed_ = Decompress(codec_, block.bytes);
  return block;
}

Json ReadRecordFile(std::string_view file) {
  ContainerReader reader(file);
  ByteReader in(reader.Next().bytes);
  return DecodeDatum(*reader.schema(), in);
}

std::string WriteContainer(const Json& schema, std::span<const Json> records,
                           const std::map<std::string, std::string>& metadata) {
  constexpr size_t kBlockRecords = 1000;
  const SchemaPtr parsed = Schema::FromJson(schema);
  const std::string sync_marker = RandomBytes(kSyncBytes);
  Json header = metadata;
  header.update({{"avro.schema", schema.dump()}, {"avro.codec", "null"}});  // PyIceberg needs the codec stated.
  std::string file(kMagic);
  EncodeDatum(MetadataSchema(), header, file);
  file += sync_marker;
  for (size_t count = 0; !records.empty(); records = records.subspan(count)) {
    count = std::min(records.size(), kBlockRecords);
    std::string datums;
    for (const Json& record : records.first(count)) EncodeDatum(*parsed, record, datums);
    PutZigZag(file, static_cast<int64_t>(count));
    PutString(file, datums);
    file += sync_marker;
  }
  return file;
}

std::string WriteRecordFile(const Json& schema, const Json& record) { return WriteContainer(schema, {&record, 1}, {}); }

}  // namespace lakedex::avro
