#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <string>
#include <vector>

#include "lakedex/index.h"
#include "lakedex/options.h"

namespace lakedex {

/// How a table is set up. What its format or its writer does not record is empty.
struct Description {
  std::string version;
  std::shared_ptr<arrow::Schema> schema;
  std::vector<std::string> key;
  std::vector<std::string> precombine;
  std::vector<std::string> partition_by;
  std::string table_type;  ///< cow or mor
  std::string write_index;
  std::vector<IndexInfo> indexes;
  Options settings;  ///< The table's properties, and the options that lakedex has stored with it.
};

}  // namespace lakedex
