#include "terminal.h"

#include <arrow/util/utf8.h>
#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>
#include <nlohmann/json.hpp>

#include "lakedex/error.h"

namespace lakedex::cli {
namespace {

/// The bytes of the first character; none if they are not UTF-8.
std::string_view FirstCharacter(std::string_view text) {
  const std::string_view bytes = text.substr(0, std::max(1, std::countl_one(static_cast<uint8_t>(text[0]))));
  return arrow::util::ValidateUTF8(bytes) ? bytes : "";
}

uint32_t CodePoint(std::string_view character) {
  uint32_t code = static_cast<uint8_t>(character[0]) & (character.size() == 1 ? 0x7f : 0x7f >> character.size());
  for (const char byte : character.substr(1)) code = code << 6 | (byte & 0x3f);
  return code;
}

bool IsControl(uint32_t code) {
  return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

size_t Width(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; });
}

}  // namespace

std::string Printable(std::string_view text) {
  arrow::util::InitializeUTF8();
  std::string shown;
  while (!text.empty()) {
    const std::string_view character = FirstCharacter(text);
    if (character.empty()) {
      shown += fmt::format("\\x{:02x}", static_cast<uint8_t>(text[0]));
    } else if (const uint32_t code = CodePoint(character); !IsControl(code)) {
      shown += character;
    } else if (const size_t named = std::string_view("\n\r\t").find(text[0]); named != std::string_view::npos) {
      shown += {'\\', "nrt"[named]};
    } else {
      shown += code < 0x80 ? fmt::format("\\x{:02x}", code) : fmt::format("\\u{:04x}", code);
    }
    text.remove_prefix(std::max<size_t>(character.size(), 1));
  }
  return shown;
}

void Tell(std::string_view message) {
  const size_t end = message.find("\n  ");
  std::fputs((Printable(message.substr(0, end)) + '\n').c_str(), stderr);
  if (end != std::string_view::npos) Tell(message.substr(end + 1));
}

std::string FormatColumns(std::span<const Heading> headings, std::vector<std::vector<std::string>> rows) {
  rows.emplace(rows.begin());
  for (const Heading& heading : headings) rows[0].push_back(heading.name);
  std::vector<size_t> widths(headings.size());
  for (auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      row[i] = Printable(row[i]);
      widths[i] = std::max(widths[i], Width(row[i]));
    }
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - Width(row[i]), ' ');
      line += headings[i].right_aligned ? padding + row[i] : row[i] + padding;
      line += "  ";
    }
    line.erase(line.find_last_not_of(' ') + 1);
    text += line + '\n';
  }
  return text;
}

void PrintColumns(std::span<const Heading> headings, std::vector<std::vector<std::string>> rows) {
  fmt::print("{}", FormatColumns(headings, std::move(rows)));
}

void PrintJson(const Json& value) {
  fmt::print("{}\n", value.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace));
}

void FlushOutput() {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
    throw Error(ErrorKind::kIo, "cannot write to standard output");
}

std::string FormatTime(const std::optional<std::chrono::system_clock::time_point>& time) {
  if (!time) return "";
  const auto second = std::chrono::floor<std::chrono::seconds>(*time);
  return fmt::format("{:%FT%T}.{:03}Z", fmt::gmtime(std::chrono::system_clock::to_time_t(second)),
                     (*time - second) / std::chrono::milliseconds(1));
}

std::string FormatBytes(int64_t bytes) {
  constexpr std::array kUnits = {"kB", "MB", "GB", "TB"};
  if (bytes < 1000) return fmt::format("{} B", bytes);
  double amount = static_cast<double>(bytes) / 1000;
  size_t unit = 0;
  for (; amount >= 1000 && unit + 1 < kUnits.size(); ++unit) amount /= 1000;
  return fmt::format("{:.1f} {}", amount, kUnits.at(unit));
}

std::string Count(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace lakedex::cli
