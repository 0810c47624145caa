#pragma once

#include <chrono>
#include <map>
#include <string>
#include <string_view>

/// One HTTP exchange at a time for each caller, through libcurl, over connections that are kept for the next.
namespace lakedex::s3 {

/// By name, in lower case.
using Headers = std::map<std::string, std::string>;

struct HttpRequest {
  std::string method;
  std::string url;
  Headers headers;
  std::string_view body;
  std::chrono::seconds patience{};  ///< For a connection, and for a transfer that has stalled.
  std::string ca_file;
};

struct HttpResponse {
  std::string Header(const std::string& name) const { return headers.contains(name) ? headers.at(name) : ""; }

  int status = 0;           ///< 0 if no whole answer came.
  std::string failure;      ///< Why not.
  bool is_lasting = false;  ///< Whether another attempt would fail alike.
  bool is_unsent = false;   ///< The server cannot have seen the request.
  Headers headers;
  std::string body;
};

/// It follows no redirect. It throws only if it is interrupted, or if libcurl is missing.
HttpResponse Exchange(const HttpRequest& request);

}  // namespace lakedex::s3
