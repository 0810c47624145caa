#include "catalog/catalog.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <mutex>
#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "base/fork.h"
#include "base/text.h"
#include "catalog/iceberg_entries.h"
#include "catalog/settings.h"

namespace lakedex::catalog {
namespace {

struct OpenedCatalogs {
  std::mutex mutex;
  std::map<std::pair<std::string, Options>, std::shared_ptr<Catalog>> by_settings;
};

}  // namespace

TableName TableName::Parse(const std::string& name, const std::string& default_database) {
  const size_t dot = name.rfind('.');
  return {dot == std::string::npos ? default_database : name.substr(0, dot), name.substr(dot + 1)};
}

TableInfo Catalog::GetTable(const TableName& name) {
  if (std::optional<TableInfo> table = FindTable(name)) return *std::move(table);
  CheckDatabase(name.database);
  Fail(ErrorKind::kNotFound, "there is no table {}.{}", name.ToString(), DidYouMean(name.table, Tables(name.database)));
}

void Catalog::CheckDatabase(const std::string& name) {
  const std::vector<std::string> names = Databases();
  if (std::ranges::count(names, Lower(name), Lower) == 0)
    Fail(ErrorKind::kNotFound, "there is no database '{}'.{}", name, DidYouMean(name, names));
}

void Catalog::CreateIcebergTable(const TableName& name, const Json& metadata) {
  RegisterIcebergTable(name, WriteMetadataFile(metadata, "", options_));
}

void Catalog::RegisterIcebergTable(const TableName& name, const iceberg::StoredMetadata& metadata) {
  CreateTable(EntryFor({name}, metadata));
}

std::shared_ptr<iceberg::MetadataStore> Catalog::IcebergStore(const TableName& name, const Options& options) {
  return OpenPointerStore(shared_from_this(), name, options);
}

bool Catalog::SwapMetadata(const MetadataSwap& swap) {
  Fail(ErrorKind::kUnsupported, "this catalog cannot commit to the Iceberg table {}", swap.table.ToString());
}

std::shared_ptr<Catalog> OpenCatalog(const std::string& location, const Options& options) {
  const auto after = [&](std::string_view start) { return location.substr(start.size()); };
  if (location.starts_with("thrift://")) return OpenMetastore(location, options);
  if (location.starts_with("glue://")) return OpenGlue(after("glue://"), options);
  if (location.starts_with("unity+")) return OpenUnity(after("unity+"), options);
  if (!location.starts_with("http://") && !location.starts_with("https://")) return OpenWarehouse(location, options);
  std::shared_ptr<Catalog> catalog = OpenRestCatalog(location, options);
  constexpr size_t kMaxKept = 64;
  auto& [mutex, kept] = ProcessLocal<OpenedCatalogs>();
  const std::scoped_lock lock(mutex);
  if (kept.size() >= kMaxKept) kept.clear();
  return kept[{location, SettingsOf(options)}] = catalog;
}

std::shared_ptr<Catalog> ReopenCatalog(const std::string& location, const Options& options) {
  {
    auto& [mutex, kept] = ProcessLocal<OpenedCatalogs>();
    const std::scoped_lock lock(mutex);
    if (const auto found = kept.find({location, SettingsOf(options)}); found != kept.end()) return found->second;
  }
  return OpenCatalog(location, options);
}

void KeepComments(const TableInfo& old, TableInfo& table) {
  Options comments;
  for (const auto* group : {&old.storage.columns, &old.partition_columns}) {
    for (const Column& column : *group) comments[Lower(column.name)] = column.comment;
  }
  for (auto* group : {&table.storage.columns, &table.partition_columns}) {
    for (Column& column : *group) {
      if (column.comment.empty()) column.comment = comments[Lower(column.name)];
    }
  }
}

void CheckName(std::string_view what, const std::string& name) {
  constexpr size_t kMaxBytes = 200;
  const auto is_allowed = [](char c) { return std::isalnum(static_cast<uint8_t>(c)) != 0 || c == '_'; };
  if (name.empty() || name.size() > kMaxBytes || !std::ranges::all_of(name, is_allowed))
    Reject("'{}' cannot name a {}. Use up to {} letters, digits and _.", name, what, kMaxBytes);
}

bool Overlap(const std::string& left, const std::string& right) {
  const auto as_folder = [](const std::string& location) {
    return location.ends_with('/') ? location : location + "/";
  };
  return as_folder(left).starts_with(as_folder(right)) || as_folder(right).starts_with(as_folder(left));
}

std::vector<std::string> NamesOf(std::span<const Column> columns) {
  std::vector<std::string> names;
  for (const Column& column : columns) names.push_back(column.name);
  return names;
}

std::vector<std::string> TypesOf(std::span<const Column> columns) {
  std::vector<std::string> types;
  for (const Column& column : columns) types.push_back(column.type);
  return types;
}

}  // namespace lakedex::catalog
