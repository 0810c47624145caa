#pragma once

#include <string>
#include <vector>

#include "expr/predicate.h"
#include "table/delta/log/features.h"

namespace lakedex::delta {

/// What a table demands of each new row: its CHECK constraints, its invariants, NOT NULL within structs, lists and
/// maps, and the lengths of CHAR and VARCHAR.
class Constraints {
 public:
  Constraints(const Features& features, const std::string& schema_text, const SchemaPtr& columns);

  bool is_empty() const { return conditions_.empty() && required_.empty() && lengths_.empty(); }
  /// Throws if a condition is in SQL that lakedex cannot evaluate.
  void CheckUnderstood() const;
  /// Throws if a condition may be about this column, which is to go or to change.
  void CheckUnmentioned(const std::string& column) const;
  /// Throws for a row that does not meet them all.
  void Check(const arrow::Table& rows) const;

 private:
  struct Condition {
    std::string name;
    std::string sql;
  };

  expr::PredicatePtr Parse(const Condition& condition) const;

  SchemaPtr columns_;
  std::vector<Condition> conditions_;
  arrow::FieldVector required_;
  std::vector<std::pair<std::string, int64_t>> lengths_;
};

}  // namespace lakedex::delta
