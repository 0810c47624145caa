#include "api/hudi_table.h"

#include "api/sources.h"
#include "base/errors.h"

namespace lakedex {

std::shared_ptr<Storage> HudiFolder(const Table& table) {
  if (table.format() != kHudiFormat) {
    Fail(ErrorKind::kUnsupported, "{} is in the {} format, and this call is for Hudi tables only", table.path(),
         table.format());
  }
  return OpenStorage(table.path(), table.options());
}

}  // namespace lakedex
