#include "storage/s3/part_buffer.h"

#include <algorithm>
#include <map>

#include "base/errors.h"
#include "storage/prefetch.h"
#include "storage/remote_file.h"

namespace lakedex::s3 {

ObjectRange ObjectRange::TakeFront(int64_t count) {
  ObjectRange front = {object, offset, std::min(count, length)};
  offset += front.length;
  length -= front.length;
  return front;
}

void PartBuffer::Append(ObjectRange range) {
  if (range.length == 0) return;
  const Hole& hole = holes_.emplace_back(Hole{size_bytes(), std::move(range)});
  bytes_.resize(hole.at + hole.source.length);
}

std::string_view PartBuffer::Fill() {
  std::map<std::shared_ptr<RemoteObject>, std::vector<arrow::io::ReadRange>> wanted;
  for (const auto& [at, source] : holes_) wanted[source.object].push_back({source.offset, source.length});
  std::vector<std::shared_ptr<const void>> fetched;
  for (const auto& [object, ranges] : wanted) fetched.push_back(Prefetch(*AsInputFile(object), ranges));
  for (const auto& [at, source] : holes_)
    Unwrap(AsInputFile(source.object)
               ->ReadAt(source.offset, source.length, /*allow_short_read=*/false, bytes_.data() + at));
  holes_.clear();
  return bytes_;
}

}  // namespace lakedex::s3
