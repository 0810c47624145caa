#include "catalog/catalog.h"

#include <algorithm>
#include <cctype>

#include "base/errors.h"
#include "base/text.h"

namespace lakedex::catalog {

TableInfo Catalog::GetTable(const TableName& name) {
  if (std::optional<TableInfo> table = FindTable(name)) return *std::move(table);
  CheckDatabase(name.database);
  Fail(ErrorKind::kNotFound, "there is no table {}.{}", name.ToString(), DidYouMean(name.table, Tables(name.database)));
}

void Catalog::CheckDatabase(const std::string& name) {
  const std::vector<std::string> names = Databases();
  if (std::ranges::count(names, name) == 0)
    Fail(ErrorKind::kNotFound, "there is no database '{}'.{}", name, DidYouMean(name, names));
}

std::unique_ptr<Catalog> OpenCatalog(const std::string& location, const Options& options) {
  return location.starts_with("thrift://") ? OpenMetastore(location) : OpenWarehouse(location, options);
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
