#pragma once

#include <chrono>
#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

/// What the command shows to people and scripts. Text from tables and files reaches a terminal only through here.
namespace lakedex::cli {

using Json = nlohmann::ordered_json;

/// `text` on one line, with control codes, direction overrides and bytes that are not UTF-8 spelled as escapes.
std::string Printable(std::string_view text);

/// One line on standard error, and any indented ones that go on from it.
void Tell(std::string_view message);

struct Heading {
  std::string name;
  bool right_aligned = false;
};

std::string FormatColumns(std::span<const Heading> headings, std::vector<std::vector<std::string>> rows);
/// The same on standard output.
void PrintColumns(std::span<const Heading> headings, std::vector<std::vector<std::string>> rows);
void PrintJson(const Json& value);
/// Throws if anything printed did not get through.
void FlushOutput();

/// "2026-01-02T03:04:05.678Z"; empty if it is not known.
std::string FormatTime(const std::optional<std::chrono::system_clock::time_point>& time);
/// "1.5 MB"
std::string FormatBytes(int64_t bytes);
/// "1 file", "2 files"
std::string Count(int64_t count, std::string_view noun);

}  // namespace lakedex::cli
