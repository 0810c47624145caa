#pragma once

#include <functional>
#include <string>

namespace lakedex {

/// Gives `read` many seeded damaged copies of `bytes`, and says how many of them it refused with an Error.
/// Anything else that it throws fails the test.
int CountRefusedDamage(const std::string& bytes, int copies, const std::function<void(const std::string&)>& read);

/// The content of a file under tests/data.
std::string ReadFixture(const std::string& path);

}  // namespace lakedex
