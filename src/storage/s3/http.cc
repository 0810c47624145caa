#include "storage/s3/http.h"

#include <curl/curl.h>

#include <algorithm>
#include <array>
#include <memory>
#include <mutex>
#include <vector>

#include "base/errors.h"
#include "base/fork.h"
#include "base/interrupt.h"
#include "base/shared_library.h"
#include "base/text.h"

namespace lakedex::s3 {
namespace {

/// We ask for at most 8 MiB of an object, or a thousand names, at a time.
constexpr size_t kMaxResponseBytes = 64 << 20;

/// Linking libcurl, with its thirty libraries, would slow the start of every command.
struct Curl {
  Curl() { global_init(CURL_GLOBAL_DEFAULT); }

  SharedLibrary library{"libcurl.so.4", "s3:// needs libcurl; install it, as Debian's package libcurl4."};
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member
#define LAKEDEX_CURL(name) decltype(&::curl_##name) name = library.Find<decltype(::curl_##name)>("curl_" #name)
  LAKEDEX_CURL(global_init);
  LAKEDEX_CURL(easy_init);
  LAKEDEX_CURL(easy_setopt);
  LAKEDEX_CURL(easy_getinfo);
  LAKEDEX_CURL(easy_strerror);
  LAKEDEX_CURL(easy_cleanup);
  LAKEDEX_CURL(slist_append);
  LAKEDEX_CURL(slist_free_all);
  LAKEDEX_CURL(multi_init);
  LAKEDEX_CURL(multi_add_handle);
  LAKEDEX_CURL(multi_perform);
  LAKEDEX_CURL(multi_poll);
  LAKEDEX_CURL(multi_info_read);
  LAKEDEX_CURL(multi_remove_handle);
#undef LAKEDEX_CURL
};

const Curl& TheCurl() {
  static const Curl curl;
  return curl;
}

/// A multi handle keeps its connections open. They are never closed, since a forked child shares them with its parent.
class Connections {
 public:
  Connections() {
    const std::scoped_lock lock(Idle().mutex);
    if (Idle().handles.empty()) Idle().handles.push_back(TheCurl().multi_init());
    handle_ = Idle().handles.back();
    Idle().handles.pop_back();
  }
  Connections(const Connections&) = delete;
  Connections& operator=(const Connections&) = delete;
  ~Connections() {
    const std::scoped_lock lock(Idle().mutex);
    Idle().handles.push_back(handle_);
  }

  CURLcode Run(CURL* transfer) {
    const Curl& curl = TheCurl();
    curl.multi_add_handle(handle_, transfer);
    int running = 0;
    while (curl.multi_perform(handle_, &running) == CURLM_OK && running > 0 && !IsInterrupted()) {
      const ForkWindow window;
      curl.multi_poll(handle_, nullptr, 0, kInterruptPeriod.count(), nullptr);
    }
    const CURLMsg* outcome = curl.multi_info_read(handle_, &running);
    const CURLcode code = outcome != nullptr ? outcome->data.result : CURLE_ABORTED_BY_CALLBACK;
    curl.multi_remove_handle(handle_, transfer);
    return code;
  }

 private:
  struct Pool {
    std::mutex mutex;
    std::vector<CURLM*> handles;
  };
  static Pool& Idle() { return ProcessLocal<Pool>(); }

  CURLM* handle_;
};

size_t SendBody(char* out, size_t /*one*/, size_t room, std::string_view* rest) {
  const size_t count = rest->copy(out, room);
  rest->remove_prefix(count);
  return count;
}

size_t TakeBody(const char* bytes, size_t /*one*/, size_t count, HttpResponse* response) {
  std::string& body = response->body;
  if (body.size() + count > kMaxResponseBytes) return 0;
  if (body.empty())
    body.reserve(std::min<size_t>(ParseInteger(response->Header("content-length")).value_or(0), kMaxResponseBytes));
  body.append(bytes, count);
  return count;
}

size_t TakeHeader(const char* bytes, size_t /*one*/, size_t count, Headers* headers) {
  const std::string_view line(bytes, count);
  if (const size_t colon = line.find(':'); colon != std::string_view::npos)
    (*headers)[Lower(line.substr(0, colon))] = Trim(line.substr(colon + 1));
  return count;
}

/// What to do about a failure that would only happen again; null for one that may pass.
const char* RemedyFor(CURLcode code, std::string_view detail) {
  switch (code) {
    case CURLE_PEER_FAILED_VERIFICATION:
      return "Check the endpoint's name, or give the certificate of its authority as the storage option ca_bundle";
    case CURLE_SSL_CACERT_BADFILE:
      return "Give the storage option ca_bundle a readable file of certificates in PEM format";
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_URL_MALFORMAT:
    case CURLE_WRITE_ERROR:
      return "Check that the endpoint is that of an S3 server";
    case CURLE_SSL_CONNECT_ERROR:  // Only OpenSSL's words tell a server without TLS from a dropped connection.
      return detail.find("wrong version number") == std::string_view::npos
                 ? nullptr
                 : "If the server has no TLS, start the endpoint with http://";
    default:
      return nullptr;
  }
}

}  // namespace

HttpResponse Exchange(const HttpRequest& request) {
  CheckInterrupt();
  const Curl& curl = TheCurl();
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(curl.slist_append(nullptr, "Expect:"),
                                                             curl.slist_free_all);
  for (const auto& [name, value] : request.headers) curl.slist_append(headers.get(), (name + ": " + value).c_str());
  std::array<char, CURL_ERROR_SIZE> detail{};
  const std::unique_ptr<CURL, void (*)(CURL*)> transfer(curl.easy_init(), curl.easy_cleanup);
  const auto set = [&](CURLoption option, auto value) { curl.easy_setopt(transfer.get(), option, value); };

  HttpResponse response;
  std::string_view unsent = request.body;
  set(CURLOPT_URL, request.url.c_str());
  set(CURLOPT_PATH_AS_IS, 1L);
  set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
  set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
  set(CURLOPT_HTTPHEADER, headers.get());
  set(CURLOPT_USERAGENT, "lakedex/" LAKEDEX_VERSION);
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_ERRORBUFFER, detail.data());
  set(CURLOPT_CONNECTTIMEOUT, long{request.patience.count()});
  set(CURLOPT_LOW_SPEED_TIME, long{request.patience.count()});
  set(CURLOPT_LOW_SPEED_LIMIT, 1L);
  set(CURLOPT_BUFFERSIZE, long{CURL_MAX_WRITE_SIZE} * 16);
  set(CURLOPT_WRITEFUNCTION, TakeBody);
  set(CURLOPT_WRITEDATA, &response);
  set(CURLOPT_HEADERFUNCTION, TakeHeader);
  set(CURLOPT_HEADERDATA, &response.headers);
  if (!request.ca_file.empty()) set(CURLOPT_CAINFO, request.ca_file.c_str());
  if (request.method == "PUT" || request.method == "POST") {
    set(CURLOPT_UPLOAD, 1L);
    set(CURLOPT_INFILESIZE_LARGE, curl_off_t{std::ssize(unsent)});
    set(CURLOPT_READFUNCTION, SendBody);
    set(CURLOPT_READDATA, &unsent);
  }

  const CURLcode code = Connections().Run(transfer.get());
  if (code != CURLE_OK) {
    CheckInterrupt();
    const std::string_view cause = detail[0] != '\0' ? detail.data() : curl.easy_strerror(code);
    const char* remedy = RemedyFor(code, cause);
    long sent_bytes = 0;
    curl.easy_getinfo(transfer.get(), CURLINFO_REQUEST_SIZE, &sent_bytes);
    if (remedy == nullptr) return {.failure = std::string(cause), .is_unsent = sent_bytes == 0};
    return {.failure = fmt::format("{}. {}", cause, remedy), .is_lasting = true, .is_unsent = sent_bytes == 0};
  }
  long status = 0;
  curl.easy_getinfo(transfer.get(), CURLINFO_RESPONSE_CODE, &status);
  response.status = static_cast<int>(status);
  return response;
}

}  // namespace lakedex::s3
