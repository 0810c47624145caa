#include "catalog/web_service.h"

#include <set>

#include "base/backoff.h"
#include "base/errors.h"
#include "base/json.h"
#include "base/option_values.h"
#include "base/text.h"
#include "catalog/settings.h"
#include "storage/s3/credential_chain.h"
#include "storage/s3/signature.h"

namespace lakedex::catalog {
namespace {

using namespace std::chrono_literals;

/// The message does not repeat it, since it may hold a password.
std::string CheckedUrl(std::string url) {
  while (url.ends_with('/')) url.pop_back();
  if ((!url.starts_with("http://") && !url.starts_with("https://")) ||
      url.find_first_of("@?# \r\n") != std::string::npos)
    Reject(
        "a catalog's address is https://, a host and perhaps a path, with no user or query. Give credentials as "
        "options.");
  return url;
}

std::string Encoded(const std::map<std::string, std::string>& parameters) {
  std::vector<std::string> pairs;
  for (const auto& [name, value] : parameters) pairs.push_back(s3::Escape(name) + "=" + s3::Escape(value));
  return Join(pairs, "&");
}

/// Iceberg, OAuth, Unity and AWS each have their own place for it.
std::string MessageIn(const Json& body) {
  const Json& error = Member(body, "error");
  for (const Json* text : {&Member(error, "message"), &Member(body, "error_description"), &Member(body, "message"),
                           &Member(body, "Message"), &error}) {
    if (text->is_string()) return *text;
  }
  return "";
}

}  // namespace

Options TextsIn(const Json& object) {
  Options texts;
  for (const auto& entry : object.items()) {
    if (entry.value().is_string()) texts[entry.key()] = entry.value();
  }
  return texts;
}

WebService::WebService(std::string url, const Options& options, const std::string& aws_service,
                       const std::string& region)
    : url_(CheckedUrl(std::move(url))),
      settings_(SettingsOf(options)),
      aws_(s3::Settings::From(options)),
      aws_service_(aws_service),
      patience_(IntegerOption(settings_, "timeout_seconds", 1).value_or(30)),
      token_(TextOption(settings_, "token").value_or("")) {
  const auto text = [&](const char* name) { return TextOption(settings_, name).value_or(""); };
  if (BoolOption(settings_, "rest.sigv4-enabled") == true)
    aws_service_ = TextOption(settings_, "rest.signing-name").value_or("execute-api");
  aws_.region = TextOption(settings_, "rest.signing-region").value_or(region.empty() ? aws_.region : region);
  if (settings_.contains("glue.access-key-id"))
    aws_.credentials = {text("glue.access-key-id"), text("glue.secret-access-key"), text("glue.session-token")};
}

WebAnswer WebService::Exchange(s3::HttpRequest request, std::vector<std::string> secrets) const {
  constexpr size_t kMaxProblemBytes = 500;
  request.patience = patience_;
  request.ca_file = aws_.ca_file;
  const s3::HttpResponse response = s3::Exchange(request);
  WebAnswer answer = {response.status, !response.is_unsent, TryParseJson(response.body), response.failure};
  if (!answer.body.is_object()) answer.body = nullptr;
  if (response.status == 0 || answer.is_success()) return answer;
  std::string message = MessageIn(answer.body);
  for (const auto& [name, value] : settings_) {
    if (name == "credential") secrets.push_back(value.substr(value.find(':') + 1));
    if (name == "token" || name.starts_with("header.")) secrets.push_back(value.substr(value.rfind(' ') + 1));
  }
  for (const std::string& secret : secrets) {
    if (!secret.empty()) message = WithoutSecret(WithoutSecret(std::move(message), secret), s3::Escape(secret));
  }
  answer.problem =
      fmt::format("HTTP {}{}{}", response.status, message.empty() ? "" : ", ", message.substr(0, kMaxProblemBytes));
  if (const std::string type = response.Header("x-amzn-errortype"); !type.empty() && !answer.body.contains("__type"))
    answer.body["__type"] = type.substr(0, type.find(':'));
  return answer;
}

/// With a client's credential, it asks for a token, and for another shortly before that expires.
std::string WebService::Token(bool renews) {
  const std::scoped_lock lock(mutex_);
  const std::optional<std::string> credential = TextOption(settings_, "credential");
  if (!credential || (!token_.empty() && !renews && std::chrono::steady_clock::now() < renew_at_)) return token_;
  const size_t colon = credential->find(':');
  std::map<std::string, std::string> form = {
      {"grant_type", "client_credentials"}, {"client_secret", credential->substr(colon + 1)}, {"scope", "catalog"}};
  if (colon != std::string::npos) form["client_id"] = credential->substr(0, colon);
  for (const char* name : {"scope", "audience", "resource"}) {
    if (settings_.contains(name)) form[name] = settings_.at(name);
  }
  const std::string body = Encoded(form);
  const std::string server = CheckedUrl(TextOption(settings_, "oauth2-server-uri").value_or(url_ + "/v1/oauth/tokens"));
  const WebAnswer answer =
      Exchange({"POST", server, {{"content-type", "application/x-www-form-urlencoded"}}, body}, {token_});
  if (!answer.is_success())
    Fail(ErrorKind::kIo, "{} gave no token: {}. Check the options credential and oauth2-server-uri.", server,
         answer.problem);
  token_ = Understand([&] { return answer.body.at("access_token").get<std::string>(); });
  if (token_.find_first_of("\r\n") != std::string::npos) FailToUnderstand();
  const Json& lifetime = Member(answer.body, "expires_in");
  const double seconds = lifetime.is_number() ? std::clamp(lifetime.get<double>(), 0.0, 1e6) : 1e6;
  renew_at_ = std::chrono::steady_clock::now() + std::chrono::milliseconds(static_cast<int64_t>(seconds * 900));
  return token_;
}

WebAnswer WebService::SendOnce(const WebCall& call, bool renews_token) {
  const std::string body = call.body.is_null() ? "" : call.body.dump();
  s3::HttpRequest request = {
      call.method, url_ + call.path + (call.query.empty() ? "" : "?" + Encoded(call.query)), {}, body};
  for (const auto& [name, value] : settings_) {
    if (name.starts_with("header.")) request.headers[Lower(name.substr(name.find('.') + 1))] = value;
  }
  request.headers.insert(call.headers.begin(), call.headers.end());
  if (!body.empty()) request.headers.emplace("content-type", "application/json");
  if (aws_service_.empty()) {
    const std::string token = Token(renews_token);
    if (!token.empty()) request.headers["authorization"] = "Bearer " + token;
    return Exchange(request, {token});
  }
  const s3::Credentials credentials = aws_.credentials ? *aws_.credentials : s3::CredentialsFromChain();
  if (!credentials.key.empty())
    s3::Sign(request, credentials, aws_.region, std::chrono::system_clock::now(), aws_service_);
  return Exchange(request, {credentials.key, credentials.secret, credentials.token});
}

WebAnswer WebService::Send(const WebCall& call) {
  const int64_t max_attempts = IntegerOption(settings_, "max_attempts", 1).value_or(3);
  Backoff backoff(100ms, 2000ms);
  for (int64_t attempt = 1;; ++attempt) {
    WebAnswer answer = SendOnce(call, /*renews_token=*/false);
    if ((answer.status == 401 || answer.status == 419) && settings_.contains("credential"))
      answer = SendOnce(call, /*renews_token=*/true);
    const bool is_throttled = answer.status == 429 || Member(answer.body, "__type") == "ThrottlingException";
    if (attempt == max_attempts ||
        !(is_throttled || !answer.was_sent || (answer.is_in_doubt() && call.is_safe_to_repeat)))
      return answer;
    backoff.Wait();
  }
}

Json WebService::Expect(const WebAnswer& answer, std::string_view purpose) const {
  if (answer.is_success()) return answer.body;
  const bool is_denied = answer.status == 401 || answer.status == 403 || answer.status == 419;
  const bool is_refused = answer.status / 100 == 4 && !is_denied && answer.status != 429 && answer.status != 408;
  const char* remedy = is_denied ? " Check the credentials, and their rights."
                       : answer.status / 100 == 3
                           ? " It redirects, and lakedex follows no redirect. Give its final address."
                       : is_refused ? ""
                                    : " Check its address, and try again.";
  Fail(answer.status == 404 ? ErrorKind::kNotFound
       : is_refused         ? ErrorKind::kInvalidArgument
                            : ErrorKind::kIo,
       "the catalog at {} failed to {}: {}.{}", url_, purpose, answer.problem, remedy);
}

void WebService::FailToUnderstand() const {
  Fail(ErrorKind::kIo, "{} does not answer as such a catalog does. Check its address.", url_);
}

std::vector<Json> WebService::AskPages(WebCall call, std::string_view purpose, const char* list, const char* token,
                                       const char* parameter) {
  std::vector<Json> items;
  for (std::set<std::string> seen;;) {
    const Json page = Ask(call, purpose);
    if (!page.is_object()) FailToUnderstand();
    items.insert(items.end(), Member(page, list).begin(), Member(page, list).end());
    const std::string next = Member(page, token).is_string() ? page.at(token).get<std::string>() : "";
    if (next.empty()) return items;
    if (!seen.insert(next).second) FailToUnderstand();
    call.method == "GET" ? void(call.query[parameter] = next) : void(call.body[parameter] = next);
  }
}

}  // namespace lakedex::catalog
