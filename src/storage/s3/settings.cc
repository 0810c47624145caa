#include "storage/s3/settings.h"

#include <algorithm>
#include <cstdlib>
#include <map>

#include "base/errors.h"
#include "base/option_values.h"
#include "base/text.h"
#include "storage/remote/storage_options.h"

namespace lakedex::s3 {
namespace {

/// Each line is one option: its name, then those that delta-rs, Polars, fsspec and pyarrow have for it.
const std::vector<std::vector<std::string>> kNames = {
    {"access_key_id", "access_key", "key"},
    {"secret_access_key", "secret_key", "secret"},
    {"session_token", "token"},
    {"anonymous", "anon", "skip_signature"},
    {"region", "region_name", "default_region"},
    {"endpoint_url", "endpoint", "endpoint_override"},
    {"scheme"},
    {"virtual_hosted_style_request", "force_virtual_addressing"},
    {"ca_bundle", "tls_ca_file_path"},
    {"max_attempts"},
    {"timeout_seconds"},
    {"lease_seconds"},
    // We need no leave for these, and never do without conditional puts.
    {"allow_http"},
    {"conditional_put"},
    {"s3_allow_unsafe_rename"},
};

Options UnderUsualNames(const Options& options) {
  Options known;
  for (const auto& entry : StorageOptionsFor("aws", options)) {
    const auto found =
        std::ranges::find_if(kNames, [&](const auto& names) { return std::ranges::count(names, entry.first) > 0; });
    if (found == kNames.end()) {
      std::vector<std::string> usual;
      for (const auto& names : kNames) usual.push_back(names[0]);
      Reject("unknown storage option '{}'.{} See docs/storage.md for those that s3:// takes.", entry.first,
             DidYouMean(entry.first, usual));
    }
    if (known.emplace(found->front(), entry.second).first->second != entry.second)
      Reject("the storage option {} is given twice, under two names. Give it once.", found->front());
  }
  return known;
}

/// The first that is set.
std::string Environment(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const char* value = std::getenv(name); value != nullptr && *value != '\0') return value;
  }
  return "";
}

std::optional<Credentials> CredentialsFrom(const Options& options) {
  if (BoolOption(options, "anonymous").value_or(false)) return Credentials();
  const auto text = [&](const char* name) { return TextOption(options, name).value_or(""); };
  Credentials given = {text("access_key_id"), text("secret_access_key"), text("session_token")};
  if (!given.key.empty() && !given.secret.empty()) return given;
  if (given != Credentials()) Reject("the storage options access_key_id and secret_access_key are needed together");
  given = {Environment({"AWS_ACCESS_KEY_ID"}), Environment({"AWS_SECRET_ACCESS_KEY"}),
           Environment({"AWS_SESSION_TOKEN"})};
  return given.key.empty() || given.secret.empty() ? std::nullopt : std::optional(given);
}

std::string EndpointFrom(const Options& options) {
  std::string url =
      TextOption(options, "endpoint_url").value_or(Environment({"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"}));
  if (url.empty()) return url;
  if (url.find("://") == std::string::npos) url = TextOption(options, "scheme").value_or("https") + "://" + url;
  if (url.ends_with('/')) url.pop_back();
  if ((!url.starts_with("http://") && !url.starts_with("https://")) ||
      url.find_first_of("/@?# \r\n", url.find("//") + 2) != std::string::npos) {
    Reject("the S3 endpoint must be a scheme, a host and perhaps a port, such as https://example.com:9000");
  }
  return url;
}

}  // namespace

Settings Settings::From(const Options& options) {
  const Options known = UnderUsualNames(options);
  Settings settings = {
      .credentials = CredentialsFrom(known),
      .region = TextOption(known, "region").value_or(Environment({"AWS_REGION", "AWS_DEFAULT_REGION"})),
      .endpoint = EndpointFrom(known),
      .ca_file = TextOption(known, "ca_bundle").value_or(Environment({"AWS_CA_BUNDLE"})),
      .max_attempts = IntegerOption(known, "max_attempts", 1).value_or(10),
      .patience = std::chrono::seconds(IntegerOption(known, "timeout_seconds", 1).value_or(20)),
      .lease = std::chrono::seconds(std::min<int64_t>(IntegerOption(known, "lease_seconds", 1).value_or(30), 86'400))};
  settings.has_bucket_in_host = BoolOption(known, "virtual_hosted_style_request").value_or(settings.endpoint.empty());
  if (settings.region.empty()) settings.region = "us-east-1";
  if (!IsHostName(settings.region)) Reject("the S3 region must be a name such as eu-west-1");
  return settings;
}

std::string Settings::BucketUrl(const std::string& bucket, const std::string& bucket_region) const {
  std::string url = endpoint;
  if (url.empty())
    url = fmt::format("https://s3.{}.amazonaws.com{}", bucket_region, bucket_region.starts_with("cn-") ? ".cn" : "");
  // A certificate's wildcard does not cover a name with dots.
  if (!has_bucket_in_host || bucket.find('.') != std::string::npos) return url + "/" + bucket;
  return url.insert(url.find("//") + 2, bucket + ".");
}

}  // namespace lakedex::s3
