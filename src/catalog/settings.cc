#include "catalog/settings.h"

#include <algorithm>
#include <map>
#include <vector>

#include "base/errors.h"
#include "base/option_values.h"
#include "base/text.h"
#include "storage/locations.h"
#include "storage/s3/settings.h"

namespace lakedex::catalog {
namespace {

const std::vector<std::string> kNames = {"token",
                                         "credential",
                                         "oauth2-server-uri",
                                         "scope",
                                         "audience",
                                         "resource",
                                         "warehouse",
                                         "prefix",
                                         "rest.sigv4-enabled",
                                         "rest.signing-region",
                                         "rest.signing-name",
                                         "glue.id",
                                         "glue.endpoint",
                                         "glue.region",
                                         "glue.access-key-id",
                                         "glue.secret-access-key",
                                         "glue.session-token",
                                         "timeout_seconds",
                                         "max_attempts"};

const std::map<std::string, std::string> kStorageNames = {{"s3.access-key-id", "access_key_id"},
                                                          {"s3.secret-access-key", "secret_access_key"},
                                                          {"s3.session-token", "session_token"},
                                                          {"s3.endpoint", "endpoint_url"},
                                                          {"s3.region", "region"},
                                                          {"client.region", "region"},
                                                          {"ssl.cabundle", "ca_bundle"}};

bool IsSetting(const std::string& name) { return name.starts_with("header.") || std::ranges::count(kNames, name) > 0; }

}  // namespace

Options UnderOwnNames(const Options& given) {
  Options options;
  for (const auto& [name, value] : given) {
    options[IsSetting(name)                ? std::string(kCatalogOptionPrefix) + name
            : kStorageNames.contains(name) ? std::string(kStorageOptionPrefix) + kStorageNames.at(name)
                                           : name] = value;
  }
  options.erase(std::string(kCatalogOptionPrefix) + "uri");  // With it, a table's folder would be taken for a name.
  return options;
}

Options SettingsOf(const Options& options) {
  Options all = options;
  all.merge(WithEnvironment(options, {"lakedex.catalog.token", "lakedex.catalog.credential"}));
  Options settings;
  for (const auto& [option, value] : all) {
    if (!option.starts_with(kCatalogOptionPrefix)) continue;
    const std::string name = option.substr(kCatalogOptionPrefix.size());
    if (name == "uri" || name == "table" || name == "folder") continue;
    if (!IsSetting(name))
      Reject("unknown catalog option '{}'.{} See docs/catalogs.md.", name, DidYouMean(name, kNames));
    settings[name] = Trim(value);
    if ((name + settings[name]).find_first_of("\r\n") != std::string::npos)
      Reject("the catalog option {} holds a line break", name);
  }
  return settings;
}

Options OfferedStorageOptions(const Options& offered, const Options& options) {
  const Options given = s3::UnderUsualNames(options);
  const bool has_identity = given.contains("access_key_id") || given.contains("anonymous");
  Options taken;
  for (const auto& [theirs, ours] : kStorageNames) {
    const bool is_identity = ours.ends_with("_key_id") || ours.ends_with("_key") || ours.ends_with("_token");
    if (offered.contains(theirs) && !offered.at(theirs).empty() && ours != "ca_bundle" &&
        !(is_identity ? has_identity : given.contains(ours)))
      taken[std::string(kStorageOptionPrefix) + ours] = offered.at(theirs);
  }
  return taken;
}

}  // namespace lakedex::catalog
