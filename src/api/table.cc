#include "lakedex/table.h"

#include "api/guarded.h"
#include "api/sources.h"
#include "base/errors.h"
#include "lakedex/lakedex.h"
#include "query/plan.h"
#include "source/hudi/hudi_source.h"

namespace lakedex {

std::string_view LibraryVersion() { return LAKEDEX_VERSION; }

Table::Table(std::string path, Options options, std::string format)
    : path_(std::move(path)), options_(std::move(options)), format_(std::move(format)) {}

Table Table::Open(const std::string& path, const Options& options, const std::string& format) {
  return Guarded([&] {
    const std::shared_ptr<Storage> folder = OpenStorage(path, options);
    const std::string location = folder->Locate("");
    if (!format.empty() && !FindSource(format)->Recognizes(location, options)) {
      Fail(ErrorKind::kNotFound, "there is no {} table at {}", format, location);
    }
    return Table(location, options, format.empty() ? DetectFormat(location, options) : format);
  });
}

SchemaPtr Table::schema() const {
  return Guarded([&] { return VisibleSchema(*FindSource(format_)->Open(path_, options_, std::nullopt)); });
}

Scan Table::NewScan(const ScanOptions& options) const {
  Options for_source = options_;
  if (options.read_optimized) for_source[hudi::kQueryType] = "read_optimized";
  if (!options.use_indexes) for_source[hudi::kUseIndexes] = "false";
  return Guarded([&] {
    return Scan(std::make_shared<Scan::Plan>(
        IndexedTable{path_, format_, options_, FindSource(format_)->Open(path_, for_source, options.as_of)}, options));
  });
}

std::vector<HistoryEntry> Table::History(bool /*archived*/) const {
  return Guarded([&] { return FindSource(format_)->History(path_, options_); });
}

}  // namespace lakedex
