// A catalog that speaks Iceberg's REST protocol. A database is a namespace, with dots between its levels.

#include <algorithm>
#include <nlohmann/json.hpp>

#include <arrow/util/uri.h>
#include "base/errors.h"
#include "base/interrupt.h"
#include "base/json.h"
#include "base/option_values.h"
#include "base/text.h"
#include "catalog/catalog.h"
#include "catalog/iceberg_entries.h"
#include "catalog/web_service.h"
#include "storage/s3/signature.h"
#include "storage/storage.h"

namespace lakedex::catalog {
namespace {

using iceberg::StoredMetadata;

std::vector<std::string> LevelsOf(const std::string& database) {
  const std::vector<std::string_view> levels = Split(database, '.');
  return {levels.begin(), levels.end()};
}

/// A name of dots alone would be taken for a step up the path.
std::string Segment(const std::string& name) {
  if (name.find_first_not_of('.') == std::string::npos) Reject("'{}' cannot name a table or a database", name);
  return s3::Escape(name);
}

class RestCatalog final : public Catalog {
 public:
  RestCatalog(const std::string& url, Options given) : Catalog(url, std::move(given)), service_(url, options()) {
    WebCall call = {.path = "/v1/config"};
    if (service_.settings().contains("warehouse")) call.query["warehouse"] = service_.settings().at("warehouse");
    const Json answer = service_.Ask(call, "give its configuration");
    // It may name another address, and our token is not to go there.
    config_ = service_.Understand([&] { return TextsIn(answer.at("overrides")); });
    if (service_.settings().contains("prefix")) config_.emplace("prefix", service_.settings().at("prefix"));
    config_.merge(TextsIn(Member(answer, "defaults")));
    separator_ = arrow::util::UriUnescape(TextOption(config_, "namespace-separator").value_or("%1F"));
    for (const char c : separator_) escaped_separator_ += fmt::format("%{:02X}", static_cast<uint8_t>(c));
    root_ = JoinPath("/v1", TextOption(config_, "prefix").value_or(""));
    if (root_.find_first_of("?# \r\n") != std::string::npos)
      root_ = "/v1/" + s3::Escape(config_.at("prefix"), /*keeps_slashes=*/true);
  }

  bool has_nested_databases() const override { return true; }

  std::vector<std::string> Databases() override {
    std::vector<std::string> names = Namespaces("");
    for (size_t i = 0; i < names.size(); ++i) std::ranges::move(Namespaces(names[i]), std::back_inserter(names));
    std::ranges::sort(names);
    return names;
  }

  void CheckDatabase(const std::string& name) override {
    const WebAnswer answer = service_.Send({.path = PathOf(name)});
    answer.status == 404 ? Catalog::CheckDatabase(name) : void(service_.Expect(answer, "find " + name));
  }

  void CreateDatabase(const std::string& name) override {
    service_.Ask({"POST", root_ + "/namespaces", {}, {{"namespace", LevelsOf(name)}, {"properties", Json::object()}}},
                 "create " + name);
  }

  void DropDatabase(const std::string& name) override { service_.Ask({"DELETE", PathOf(Spelt(name))}, "drop " + name); }
  std::string DatabaseLocation(const std::string& /*name*/) override { FailForOtherFormat(); }

  std::vector<std::string> Tables(const std::string& database) override {
    const WebCall call = {.path = PathOf(Spelt(database)) + "/tables", .query = {{"pageToken", ""}}};
    std::vector<std::string> names;
    for (const Json& table :
         service_.AskPages(call, "list the tables of " + database, "identifiers", "next-page-token", "pageToken"))
      names.push_back(service_.Understand([&] { return table.at("name").get<std::string>(); }));
    std::ranges::sort(names);
    return names;
  }

  std::optional<TableInfo> FindTable(const TableName& given) override {
    TableName name = given;
    WebAnswer answer = Load(name);
    // Its names may have capitals, and those of SQL have none.
    if (answer.status == 404) name.database = Spelt(name.database);
    if (answer.status == 404 && service_.Send({.path = PathOf(name.database)}).is_success()) {
      name.table = SpeltAmong(Tables(name.database), name.table);
      if (name.ToString() != given.ToString()) answer = Load(name);
    }
    if (answer.status == 404) return std::nullopt;
    const Json loaded = service_.Expect(answer, "load " + name.ToString());
    return service_.Understand([&] { return EntryIn(name, loaded, config_, options()); });
  }

  void CreateTable(const TableInfo& /*table*/) override { FailForOtherFormat(); }
  void AlterTable(const TableInfo& /*table*/) override { FailForOtherFormat(); }

  void DropTable(const TableInfo& table) override {
    service_.Ask({"DELETE", PathOf(table.name), {{"purgeRequested", "false"}}}, "drop " + table.name.ToString());
  }

  bool places_iceberg_tables() const override { return true; }

  void CreateIcebergTable(const TableName& name, const Json& metadata) override {
    Json request = {{"name", name.table},
                    {"schema", metadata.at("schemas").at(0)},
                    {"partition-spec", metadata.at("partition-specs").at(0)},
                    {"properties", metadata.at("properties")},
                    {"stage-create", false}};
    request["properties"]["format-version"] = metadata.at("format-version").dump();
    if (metadata.contains("location")) request["location"] = metadata.at("location");
    service_.Ask({"POST", PathOf(Spelt(name.database)) + "/tables", {}, request}, "create " + name.ToString());
  }

  void RegisterIcebergTable(const TableName& name, const StoredMetadata& metadata) override {
    service_.Ask({"POST",
                  PathOf(Spelt(name.database)) + "/register",
                  {},
                  {{"name", name.table}, {"metadata-location", metadata.file}}},
                 "register " + name.ToString());
  }

  std::shared_ptr<iceberg::MetadataStore> IcebergStore(const TableName& name, const Options& /*options*/) override {
    return std::make_shared<Store>(std::static_pointer_cast<RestCatalog>(shared_from_this()), name);
  }

 private:
  class Store final : public iceberg::MetadataStore {
   public:
    Store(std::shared_ptr<RestCatalog> catalog, TableName name)
        : catalog_(std::move(catalog)), name_(std::move(name)) {}

    std::optional<StoredMetadata> Load() override {
      return Parsed(catalog_->service_.Expect(catalog_->Load(name_), "load " + name_.ToString()));
    }

    std::optional<StoredMetadata> Commit(const iceberg::TableMetadata& base, const Json& updates,
                                         int64_t /*now_millis*/) override {
      const Json request = {{"identifier", {{"namespace", LevelsOf(name_.database)}, {"name", name_.table}}},
                            {"requirements", iceberg::RequirementsOf(base, updates)},
                            {"updates", updates}};
      CheckInterrupt();
      const Uninterruptible uninterruptible;
      WebAnswer answer = catalog_->service_.Send({"POST", catalog_->PathOf(name_), {}, request});
      const bool is_whole =
          Member(answer.body, "metadata").contains("snapshots") && Member(answer.body, "metadata-location").is_string();
      if (answer.is_success() && is_whole) return Parsed(std::move(answer.body));
      if (answer.is_success() || answer.is_in_doubt()) {
        Fail(ErrorKind::kCommitUnknown, "the catalog at {} did not confirm the commit: {}", catalog_->uri(),
             answer.is_success() ? "its answer has no metadata" : answer.problem);
      }
      // A commit to a branch that we have not seen takes our sequence number, which no requirement can foresee.
      if (answer.status == 409 || (answer.status == 400 && Load()->file != base.file())) return std::nullopt;
      catalog_->service_.Expect(answer, "commit to " + name_.ToString());
      return std::nullopt;
    }

   private:
    StoredMetadata Parsed(Json loaded) const {
      return catalog_->service_.Understand(
          [&] { return StoredMetadata{loaded.at("metadata-location"), std::move(loaded.at("metadata"))}; });
    }

    std::shared_ptr<RestCatalog> catalog_;
    TableName name_;
  };

  [[noreturn]] void FailForOtherFormat() const {
    Fail(ErrorKind::kUnsupported,
         "the catalog at {} holds Iceberg tables alone. Create one USING iceberg, with columns or with the LOCATION of "
         "a metadata file.",
         uri());
  }

  static std::string SpeltAmong(const std::vector<std::string>& names, const std::string& wanted) {
    const auto lower = [](const std::string& name) { return Lower(name); };
    const bool is_clear =
        std::ranges::count(names, wanted) == 0 && std::ranges::count(names, Lower(wanted), lower) == 1;
    return is_clear ? *std::ranges::find(names, Lower(wanted), lower) : wanted;
  }

  std::string Spelt(const std::string& database) {
    return service_.Send({.path = PathOf(database)}).status == 404 ? SpeltAmong(Databases(), database) : database;
  }

  std::string PathOf(const std::string& database) const {
    std::vector<std::string> levels = LevelsOf(database);
    for (std::string& level : levels) level = Segment(level);
    return root_ + "/namespaces/" + Join(levels, escaped_separator_);
  }
  std::string PathOf(const TableName& name) const { return PathOf(name.database) + "/tables/" + Segment(name.table); }

  WebAnswer Load(const TableName& name) {
    return service_.Send({.path = PathOf(name), .headers = {{"x-iceberg-access-delegation", "vended-credentials"}}});
  }

  /// Those just within `parent`. A catalog whose namespaces have one level may refuse the question, or ignore it.
  std::vector<std::string> Namespaces(const std::string& parent) {
    WebCall call = {.path = root_ + "/namespaces", .query = {{"pageToken", ""}}};
    if (!parent.empty()) call.query["parent"] = Join(LevelsOf(parent), separator_);
    std::vector<std::string> names;
    try {
      for (const Json& levels :
           service_.AskPages(call, "list its namespaces", "namespaces", "next-page-token", "pageToken"))
        names.push_back(service_.Understand([&] { return Join(levels.get<std::vector<std::string>>(), "."); }));
    } catch (const Error& error) {
      if (parent.empty() || error.kind() == ErrorKind::kIo) throw;
    }
    constexpr size_t kMaxBytes = 1000;
    std::erase_if(names, [&](const std::string& name) {
      return name.empty() || name.size() > kMaxBytes || (!parent.empty() && !name.starts_with(parent + "."));
    });
    return names;
  }

  WebService service_;
  Options config_;
  std::string root_;
  std::string separator_;  ///< Between the levels of a namespace.
  std::string escaped_separator_;
};

}  // namespace

std::shared_ptr<Catalog> OpenRestCatalog(const std::string& url, const Options& options) {
  return std::make_shared<RestCatalog>(url, options);
}

}  // namespace lakedex::catalog
