#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lakedex/error.h"

namespace lakedex {

inline bool IsDigit(char c) { return c >= '0' && c <= '9'; }
std::string_view Trim(std::string_view text);
std::string Lower(std::string_view text);
std::string Upper(std::string_view text);

/// Keeps empty pieces; the pieces point into `text`.
std::vector<std::string_view> Split(std::string_view text, char separator);
/// "a, b," gives {"a", "b"}.
std::vector<std::string> SplitList(std::string_view text);
std::string Join(std::span<const std::string> pieces, std::string_view separator);
/// With "***" for each occurrence of `secret`.
std::string WithoutSecret(std::string text, std::string_view secret);

std::optional<int64_t> ParseInteger(std::string_view text);
std::optional<double> ParseDouble(std::string_view text);
bool IsDigits(std::string_view text);

}  // namespace lakedex
