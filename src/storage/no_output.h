#pragma once

#include <span>
#include <string_view>

#include "storage/storage.h"

namespace lakedex {

/// For a trial of how large a file would be.
class NoOutput final : public OutputFile {
 public:
  void Write(std::span<const std::string_view> /*pieces*/) override {}
  void Close() override {}
};

}  // namespace lakedex
