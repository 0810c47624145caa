#include "table/delta/delta_source.h"

#include <nlohmann/json.hpp>
#include "base/json.h"
#include "base/option_values.h"
#include "base/overlap.h"
#include "base/text.h"
#include "source/former_names.h"
#include "storage/locations.h"
#include "storage/open/open.h"
#include "table/delta/log/file_split.h"
#include "table/delta/write/delta_table.h"
#include "table/delta/write/services.h"
#include "table/version_options.h"
#include "write_index/registry.h"

namespace lakedex::delta {
namespace {

class DeltaSnapshot final : public SourceSnapshot, public FormerNames {
 public:
  DeltaSnapshot(std::string table, Options options, LogSegment segment)
      : log_(std::move(table), std::move(options), std::move(segment)) {}

  std::string version() const override { return std::to_string(log_.number()); }
  SourceTraits traits() const override {
    return {.is_folder = true, .splices_files = !Features(log_).is_mapped(), .key = Key()};
  }
  SchemaPtr schema() const override { return log_.schema().arrow; }
  std::vector<FieldMapping> Mapping() const override { return log_.schema().mapping; }

  std::vector<std::string> FormerNamesOf(const std::string& column) const override {
    const Json schema = ParseJson(log_.metadata().at("schemaString").get<std::string>());
    for (const Json& field : schema.at("fields")) {
      const Json& names = Member(Member(field, "metadata"), kFormerNamesNote);
      if (field.at("name") == column && names.is_array()) return names;
    }
    return {};
  }

  SplitListing Splits(const SplitFilter& filter) const override {
    const OverlapScope overlap(IsUri(log_.table()));
    SplitListing list;
    for (const FileAction* add : log_.Files()) list.splits.push_back(std::make_shared<FileSplit>(log_, *add));
    if (const std::vector<std::string> key = Key();
        !key.empty() && BoolOption(log_.options(), kUseWriteIndex).value_or(true)) {
      NarrowByKeyIndex(log_.table(), log_.metadata().value("id", ""),
                       *ReadRequest::ForAll(schema(), Mapping(), log_.options()), key, filter, list);
    }
    return list;
  }

 private:
  std::vector<std::string> Key() const {
    const std::vector<std::string> recorded = RecordedColumns(log_, kKeyProperty);
    return recorded.empty() ? SplitList(TextOption(log_.options(), option::kKey).value_or("")) : recorded;
  }

  TableVersion log_;
};

class DeltaSource final : public WritableSource {
 public:
  bool Recognizes(const std::string& location, const Options& options) const override {
    return OpenStorage(location, options)->Exists(kLogFolder);
  }

  std::shared_ptr<const SourceSnapshot> Open(const std::string& location, const Options& options,
                                             const std::optional<Version>& as_of) const override {
    const OverlapScope overlap(IsUri(location));
    return std::make_shared<DeltaSnapshot>(
        location, options, Log(*OpenStorage(location, options)).Segment(VersionToRead("delta", options, as_of)));
  }

  std::vector<HistoryEntry> History(const std::string& location, const Options& options) const override {
    return Log(*OpenStorage(location, options)).History();
  }

  std::unique_ptr<WritableTable> OpenToWrite(const std::shared_ptr<Storage>& folder, const WriteOptions& options,
                                             const Resources& resources) const override {
    return std::make_unique<DeltaTable>(folder, ParseOptions(options, resources));
  }

  std::unique_ptr<TableServices> OpenServices(const std::shared_ptr<Storage>& folder, const Options& options,
                                              const Resources& resources) const override {
    return delta::OpenServices(folder, options, resources);
  }

  std::shared_ptr<const WritableSnapshot> Reopen(std::shared_ptr<Storage> folder, const nlohmann::json& described,
                                                 const Options& options, const Resources& resources) const override {
    const WriteSettings settings = ParseOptions({.options = options}, resources);
    const std::string location = folder->Locate("");
    const int64_t version = described.at("version");
    const VersionPtr log =
        version < 0 ? NewTable(location, settings)
                    : std::make_shared<TableVersion>(location, options, Log(*folder).Segment(std::to_string(version)));
    return std::make_shared<WriteSnapshot>(std::move(folder), settings, log);
  }
};

}  // namespace

std::shared_ptr<const Source> MakeSource() { return std::make_shared<DeltaSource>(); }

}  // namespace lakedex::delta
