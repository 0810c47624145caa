#include "format/hadoop/container.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>

#include <algorithm>

#include "base/errors.h"
#include "format/hadoop/writable.h"

namespace lakedex::hadoop {

FileHeader FileHeader::Read(InputFile& file) {
  constexpr int64_t kMaxHeaderBytes = 16 << 10;
  const BufferPtr bytes = ReadUpTo(file, 0, kMaxHeaderBytes);
  ByteReader in{std::string_view(*bytes)};
  const bool is_sequence = in.rest().starts_with("SEQ\6");
  if (!is_sequence && !in.rest().starts_with("RCF\1"))
    Fail(ErrorKind::kCorrupt, "it is neither a SequenceFile of version 6 nor an RCFile");
  in.Take(4);
  FileHeader header;
  if (is_sequence) {
    ReadText(in);  // The class of the keys, which Hive ignores.
    header.value_class = ReadText(in);
  }
  const bool is_compressed = in.Byte() != 0;
  header.has_blocks = is_sequence && in.Byte() != 0;
  if (is_compressed) header.codec = Codec::OfClass(ReadText(in));
  for (auto count = in.BigEndian<uint32_t>(); count > 0; --count) {
    const std::string name(ReadText(in));
    header.metadata[name] = ReadText(in);
  }
  header.sync = in.Take(kSyncBytes);
  header.size_bytes = bytes->size() - std::ssize(in.rest());
  return header;
}

int64_t FileHeader::MarkerBytes(std::string_view start) const {
  if (!start.starts_with(kSyncEscape)) return 0;
  if (start.substr(kSyncEscape.size(), kSyncBytes) != sync) Fail(ErrorKind::kCorrupt, "a sync marker is damaged");
  return std::ssize(kSyncEscape) + kSyncBytes;
}

BufferPtr ReadUpTo(InputFile& file, int64_t offset, int64_t length) {
  return ReadRange(file, offset, std::min(length, Unwrap(file.GetSize()) - offset));
}

std::string_view Expand(const std::optional<Codec>& codec, std::string_view stored, std::vector<BufferPtr>& owners) {
  return codec ? std::string_view(*owners.emplace_back(codec->Decompress(stored))) : stored;
}

}  // namespace lakedex::hadoop
