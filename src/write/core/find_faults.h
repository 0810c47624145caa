#pragma once

#include <functional>
#include <span>
#include <string_view>

namespace lakedex {

/// Runs `check` on all the lines. If it refuses them, this halves them until it has the single ones that it refuses,
/// and throws BadLines. A refusal that no single line causes goes on as it is.
void BlameLines(std::span<const std::string_view> lines,
                const std::function<void(int64_t first, int64_t count)>& check);

}  // namespace lakedex
