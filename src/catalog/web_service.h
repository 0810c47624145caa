#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "format/avro/schema.h"
#include "lakedex/options.h"
#include "storage/s3/settings.h"

namespace lakedex::catalog {

struct WebCall {
  std::string method = "GET";
  std::string path;  ///< Escaped.
  std::map<std::string, std::string> query;
  Json body;
  s3::Headers headers;
  bool is_safe_to_repeat = method == "GET";
};

struct WebAnswer {
  bool is_success() const { return status / 100 == 2; }
  /// Whether the server may have acted on a request that it did not confirm.
  bool is_in_doubt() const { return was_sent && (status == 0 || status == 408 || status >= 500); }

  int status = 0;  ///< 0 if none came.
  bool was_sent = true;
  Json body;            ///< Null unless it is a JSON object.
  std::string problem;  ///< In the server's words, with no secret among them.
};

/// A catalog that speaks JSON over HTTP. Its credentials go to it alone, and to the OAuth server that the user names;
/// no redirect is followed. Thread-safe.
class WebService {
 public:
  /// With `aws_service`, requests are signed for that service.
  WebService(std::string url, const Options& options, const std::string& aws_service = "",
             const std::string& region = "");

  const std::string& url() const { return url_; }
  const Options& settings() const { return settings_; }

  /// It tries again after a passing fault, where that is safe.
  WebAnswer Send(const WebCall& call);
  /// The body of a success; otherwise it throws. `purpose` is "list the tables", say.
  Json Expect(const WebAnswer& answer, std::string_view purpose) const;
  Json Ask(const WebCall& call, std::string_view purpose) { return Expect(Send(call), purpose); }

  /// Takes an answer apart, and blames the server if it has another form.
  template <typename Function>
  auto Understand(const Function& function) const {
    try {
      return function();
    } catch (const Json::exception&) {
      FailToUnderstand();
    }
  }

  /// The members of `list` from every page. An answer's `token` names the next, which `parameter` asks for.
  std::vector<Json> AskPages(WebCall call, std::string_view purpose, const char* list, const char* token,
                             const char* parameter);

 private:
  [[noreturn]] void FailToUnderstand() const;
  WebAnswer Exchange(s3::HttpRequest request, std::vector<std::string> secrets) const;
  WebAnswer SendOnce(const WebCall& call, bool renews_token);
  std::string Token(bool renews);

  std::string url_;
  Options settings_;
  s3::Settings aws_;
  std::string aws_service_;
  std::chrono::seconds patience_;
  std::mutex mutex_;
  std::string token_;
  std::chrono::steady_clock::time_point renew_at_ = std::chrono::steady_clock::time_point::max();
};

/// The members of an object that are text.
Options TextsIn(const Json& object);

}  // namespace lakedex::catalog
