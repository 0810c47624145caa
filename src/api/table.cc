#include "lakedex/table.h"

#include "base/option_values.h"
#include "lakedex/lakedex.h"
#include "query/plan.h"

namespace lakedex {

std::string_view LibraryVersion() { return LAKEDEX_VERSION; }

Table::Table(std::string path, Options options) : path_(std::move(path)), options_(std::move(options)) {}

Table Table::Open(const std::string& path, const Options& options) {
  const std::shared_ptr<Storage> folder = OpenStorage(path);
  if (!hudi::TableConfig::Load(*folder)) hudi::FailNoTable(*folder);
  return {folder->Locate(""), options};
}

SchemaPtr Table::schema() const { return NewScan().schema(); }

Scan Table::NewScan(const ScanOptions& options) const {
  ScanOptions chosen = options;
  chosen.read_optimized |= TextOption(options_, "hoodie.datasource.query.type") == "read_optimized";
  return Scan(std::make_shared<Scan::Plan>(hudi::Snapshot::Open(OpenStorage(path_), options.as_of), chosen));
}

}  // namespace lakedex
