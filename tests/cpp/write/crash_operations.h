#pragma once

#include <functional>
#include <ostream>
#include <string>
#include <vector>

#include "support/small_table.h"

/// What the crash test runs. An operation that is added here meets every fault, on every kind of table.
namespace lakedex::crash {

using namespace small_table;

struct Operation {
  using Step = std::function<void(const Kind&)>;

  std::string name;
  Step prepare;
  Step run;
  std::function<bool(const Kind&)> applies_to = [](const Kind&) { return true; };
};

inline void PrintTo(const Operation& operation, std::ostream* out) { *out << operation.name; }

std::vector<Operation> Operations();

/// None if there is no table. It fails the test if a secondary index gives others, or is damaged.
Rows ReadRows();
/// Upserts a row with a new key, and adds it to `rows`.
Commit WriteOneMore(const Kind& kind, Rows& rows);

}  // namespace lakedex::crash
