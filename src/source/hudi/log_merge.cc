#include "source/hudi/log_merge.h"

#include "base/errors.h"

namespace lakedex::hudi {

pq::Edit MergeLogs(const Snapshot& table, const FileSlice& slice, const pq::File* /*base*/,
                   const SchemaPtr& /*columns*/) {
  Fail(ErrorKind::kUnsupported, "cannot read {}: file group {} has log files", table.location(), slice.file_id);
}

}  // namespace lakedex::hudi
