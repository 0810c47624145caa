#include "base/errors.h"

#include <array>
#include <new>

namespace lakedex {
namespace {

class KindDetail final : public arrow::StatusDetail {
 public:
  explicit KindDetail(ErrorKind kind) : kind_(kind) {}
  const char* type_id() const override { return "lakedex::ErrorKind"; }
  std::string ToString() const override { return std::string(Name(kind_)); }
  ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

}  // namespace

std::string_view Name(ErrorKind kind) {
  static constexpr std::array kNames = {"invalid_argument", "not_found",      "unsupported", "corrupt", "io",
                                        "conflict",         "commit_unknown", "interrupted"};
  return kNames.at(static_cast<size_t>(kind));
}

void Check(const arrow::Status& status, ErrorKind kind) {
  if (status.ok()) return;
  const auto* detail = dynamic_cast<const KindDetail*>(status.detail().get());
  throw Error(detail != nullptr ? detail->kind() : kind, status.message());
}

Error CurrentError(ErrorKind kind) {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {ErrorKind::kIo, "out of memory"};
  } catch (const std::exception& error) {
    return {kind, error.what()};
  }
}

arrow::Status ToStatus(const Error& error) {
  return {arrow::StatusCode::IOError, error.what(), std::make_shared<KindDetail>(error.kind())};
}

}  // namespace lakedex
