#include "storage/s3/settings.h"

#include <algorithm>
#include <map>

#include "base/errors.h"
#include "base/option_values.h"
#include "base/text.h"
#include "storage/remote/storage_options.h"
#include "storage/s3/profile.h"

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
    {"server_side_encryption"},
    {"sse_kms_key_id"},
    {"sse_bucket_key_enabled"},
    {"request_payer", "requester_pays"},
    {"checksum_algorithm"},
    {"server_side_copy"},
    {"max_attempts"},
    {"timeout_seconds"},
    {"lease_seconds"},
    // We need no leave for these, and never do without conditional puts.
    {"allow_http"},
    {"conditional_put"},
    {"s3_allow_unsafe_rename"},
};

/// Fills in what the options leave out: from the environment, or else from the profile.
Options WithDefaults(Options options) {
  const Options profile = ReadProfile();
  const auto find = [&](std::initializer_list<const char*> variables, const char* setting) {
    const std::string value = Environment(variables);
    return value.empty() && setting != nullptr ? TextOption(profile, setting).value_or("") : value;
  };
  const auto offer = [&](const char* name, const std::string& value) {
    if (!value.empty()) options.emplace(name, value);
  };
  offer("region", find({"AWS_REGION", "AWS_DEFAULT_REGION"}, "region"));
  if (Lower(find({"AWS_IGNORE_CONFIGURED_ENDPOINT_URLS"}, "ignore_configured_endpoint_urls")) != "true")
    offer("endpoint_url", find({"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"}, "endpoint_url"));
  offer("ca_bundle", find({"AWS_CA_BUNDLE"}, "ca_bundle"));
  offer("ca_bundle", Environment({"SSL_CERT_FILE"}));
  for (const char* name : {"virtual_hosted_style_request", "server_side_encryption", "sse_kms_key_id",
                           "sse_bucket_key_enabled", "request_payer", "checksum_algorithm"})
    offer(name, Environment({("AWS_" + Upper(name)).c_str()}));
  if (const std::string style = find({}, "addressing_style"); style == "path" || style == "virtual")
    offer("virtual_hosted_style_request", style == "virtual" ? "true" : "false");
  if (Lower(find({"AWS_REQUEST_CHECKSUM_CALCULATION"}, "request_checksum_calculation")) == "when_required")
    offer("checksum_algorithm", "none");
  return options;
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
  std::string url = TextOption(options, "endpoint_url").value_or("");
  if (url.empty()) return url;
  if (url.find("://") == std::string::npos) url = TextOption(options, "scheme").value_or("https") + "://" + url;
  if (url.ends_with('/')) url.pop_back();
  if ((!url.starts_with("http://") && !url.starts_with("https://")) ||
      url.find_first_of("/@?# \r\n", url.find("//") + 2) != std::string::npos) {
    Reject("the S3 endpoint must be a scheme, a host and perhaps a port, such as https://example.com:9000");
  }
  return url;
}

Headers EncryptionFrom(const Options& options) {
  const std::string key = TextOption(options, "sse_kms_key_id").value_or("");
  const std::string kind = TextOption(options, "server_side_encryption").value_or(key.empty() ? "" : "aws:kms");
  const bool uses_kms = kind == "aws:kms" || kind == "aws:kms:dsse";
  if (!uses_kms && !kind.empty() && kind != "AES256")
    Reject("the storage option server_side_encryption must be AES256, aws:kms or aws:kms:dsse");
  if (!uses_kms && !key.empty()) Reject("the storage option sse_kms_key_id needs server_side_encryption=aws:kms");
  if (key.find_first_of(" \t\r\n") != std::string::npos)
    Reject("the storage option sse_kms_key_id must be a key's id, alias or ARN, with no spaces");
  Headers headers;
  if (!kind.empty()) headers["x-amz-server-side-encryption"] = kind;
  if (!key.empty()) headers["x-amz-server-side-encryption-aws-kms-key-id"] = key;
  if (const auto enabled = BoolOption(options, "sse_bucket_key_enabled"); enabled && uses_kms)
    headers["x-amz-server-side-encryption-bucket-key-enabled"] = *enabled ? "true" : "false";
  return headers;
}

Checksum ChecksumFrom(const Options& options) {
  const std::string name = Lower(TextOption(options, "checksum_algorithm").value_or("crc32"));
  if (name == "crc32") return Checksum::kCrc32;
  if (name == "sha256") return Checksum::kSha256;
  if (name != "none") Reject("the storage option checksum_algorithm must be crc32, sha256 or none");
  return Checksum::kNone;
}

}  // namespace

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

bool NamesRegion(const Options& options) { return WithDefaults(UnderUsualNames(options)).contains("region"); }

Settings Settings::From(const Options& options) {
  const Options known = WithDefaults(UnderUsualNames(options));
  Settings settings = {
      .credentials = CredentialsFrom(known),
      .region = TextOption(known, "region").value_or(""),
      .endpoint = EndpointFrom(known),
      .ca_file = TextOption(known, "ca_bundle").value_or(""),
      .encryption = EncryptionFrom(known),
      .requester_pays =
          TextOption(known, "request_payer") == "requester" || BoolOption(known, "request_payer").value_or(false),
      .checksum = ChecksumFrom(known),
      .max_attempts = IntegerOption(known, "max_attempts", 1).value_or(10),
      .patience = std::chrono::seconds(IntegerOption(known, "timeout_seconds", 1).value_or(20)),
      .lease = std::chrono::seconds(std::min<int64_t>(IntegerOption(known, "lease_seconds", 1).value_or(30), 86'400))};
  settings.has_bucket_in_host = BoolOption(known, "virtual_hosted_style_request").value_or(settings.endpoint.empty());
  // Cloudflare's R2 wants parts of one size, which copies cannot keep to.
  settings.copies_on_server =
      BoolOption(known, "server_side_copy").value_or(!settings.endpoint.ends_with(".r2.cloudflarestorage.com"));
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
