#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/columns.h"
#include "ddl/statement.h"

namespace lakedex::ddl {

/// A query for the engine, made of our text and the user's. A syntax error in it is placed in the user's statement.
class QueryText {
 public:
  explicit QueryText(Statement& statement) : statement_(statement) {}

  QueryText& Add(std::string_view text);
  QueryText& Add(TokenSpan tokens);
  /// Makes rows known to the query under that name.
  QueryText& With(const std::string& name, TablePtr rows);

  TablePtr Run() const { return Run(/*explains=*/false); }
  /// Gives the plan as the statement's result.
  void Explain() const { statement_.result.rows = Run(/*explains=*/true); }

 private:
  TablePtr Run(bool explains) const;

  Statement& statement_;
  Query query_;
  std::vector<std::pair<size_t, const Token*>> origins_;  ///< By offset in the query.
};

std::string QuoteName(std::string_view name);
std::string QuoteText(std::string_view text);
/// The engine's name for a type.
std::string EngineType(const arrow::DataType& type);

}  // namespace lakedex::ddl
