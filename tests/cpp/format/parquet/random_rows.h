#pragma once

#include <random>
#include <vector>

#include "base/columns.h"

namespace lakedex::pq {

/// Seeded choices, and Arrow data made of them.
class RandomRows {
 public:
  explicit RandomRows(uint64_t seed) : engine_(seed) {}

  int64_t Below(int64_t bound) { return static_cast<int64_t>(engine_() % bound); }
  bool OneIn(int64_t times) { return Below(times) == 0; }
  template <typename T>
  T Pick(const std::vector<T>& choices) {
    return choices[Below(std::ssize(choices))];
  }

  /// Of every type that a table holds, nested up to three deep.
  FieldPtr Field(const std::string& name, int depth = 0);
  /// Each column gets its own share of nulls and number of distinct values, among them NaN, -0.0 and long strings.
  TablePtr Table(const SchemaPtr& schema, int64_t rows);

 private:
  struct Spread {
    int64_t null_percent;
    int64_t distinct;
  };

  void Append(const arrow::Field& field, arrow::ArrayBuilder& builder, const Spread& spread);

  std::mt19937_64 engine_;
};

}  // namespace lakedex::pq
