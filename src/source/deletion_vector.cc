#include "source/deletion_vector.h"

#include <arrow/buffer.h>

#include "base/bytes.h"
#include "base/crc32.h"
#include "base/errors.h"
#include "format/roaring.h"
#include "source/split_reader.h"

namespace lakedex {
namespace {

constexpr uint32_t kVectorMagic = 1681511377;

}  // namespace

std::vector<int64_t> ParseDeletionVector(std::string_view bytes, int64_t cardinality) {
  ByteReader in(bytes);
  if (const auto magic = in.LittleEndian<uint32_t>(); magic != kVectorMagic) {
    Fail(ErrorKind::kUnsupported, "a deletion vector has the magic number {}, so it is no portable Roaring bitmap",
         magic);
  }
  std::vector<int64_t> positions = ParseRoaring(in.rest(), cardinality);
  if (std::ssize(positions) != cardinality) {
    Fail(ErrorKind::kCorrupt, "a deletion vector does not have the {} rows that the table lists it with", cardinality);
  }
  return positions;
}

std::string ToDeletionVector(std::span<const int64_t> positions) {
  return std::string(BytesOf(kVectorMagic)) + ToRoaring(positions);
}

void AppendFramedVector(std::string_view vector, std::string& file) {
  PutBigEndian(file, static_cast<uint32_t>(vector.size()));
  file += vector;
  PutBigEndian<uint32_t>(file, Crc32(vector));
}

std::vector<int64_t> ReadDeletionVector(const std::string& location, const Options& options, int64_t offset,
                                        int64_t cardinality) {
  constexpr int64_t kWordBytes = sizeof(uint32_t);
  return Reading(location, [&] {
    const std::shared_ptr<InputFile> file = OpenListedFile(location, options);
    const int64_t length = SwapBytes(Load<uint32_t>(ReadRange(*file, offset, kWordBytes)->data_as<char>()));
    const BufferPtr stored = ReadRange(*file, offset + kWordBytes, length + kWordBytes);
    ByteReader in{std::string_view(*stored)};
    const std::string_view bytes = in.Take(length);
    if (in.BigEndian<uint32_t>() != Crc32(bytes)) {
      Fail(ErrorKind::kCorrupt, "a deletion vector does not match its checksum");
    }
    return ParseDeletionVector(bytes, cardinality);
  });
}

}  // namespace lakedex
