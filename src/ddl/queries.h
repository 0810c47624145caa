#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/columns.h"
#include "ddl/statement.h"
#include "format/text/input_rows.h"
#include "write/core/writable_snapshot.h"

namespace lakedex::ddl {

/// A query for the engine, made of our text and the user's. A syntax error in it is placed in the user's statement.
class QueryText {
 public:
  explicit QueryText(Statement& statement) : statement_(statement) {}

  QueryText& Add(std::string_view text);
  QueryText& Add(TokenSpan tokens);
  /// Makes rows known to the query under that name.
  QueryText& With(const std::string& name, const InputRows& rows);
  /// The same for a table of the catalog, with the addresses of its rows.
  QueryText& WithAddresses(const std::string& name, const catalog::TableName& table);

  TablePtr Run() const { return Run(query_); }
  /// The same within `limits`. It gives the rows to `add` as they come, in at least one call.
  void Stream(const Limits& limits, const std::function<void(const TablePtr&)>& add) const;
  /// The same, into memory or the spill folder.
  InputRows Spill(const Limits& limits) const {
    return InputRows::Produced([&](const auto& add) { Stream(limits, add); });
  }
  /// Makes the rows, which the engine may stream to the user by itself, the result of the statement.
  void Give() const;
  /// Adds the plan to the statement's result.
  void Explain() const;

 private:
  /// If a table at a version starts the tokens, adds it, and gives how many it takes; else 0.
  size_t AddVersionedTable(TokenSpan tokens);
  TablePtr Run(Query query) const;

  Statement& statement_;
  Query query_;
  std::vector<std::pair<size_t, const Token*>> origins_;  ///< By offset in the query.
};

std::string QuoteName(std::string_view name);
std::string QuoteText(std::string_view text);
/// The engine's name for a type.
std::string EngineType(const arrow::DataType& type);
/// What a new row that leaves the column out gets there.
std::string OmittedValue(const TableShape& table, const std::string& column);

/// Whether the column holds a part of the key or of the partition.
bool Identifies(const TableShape& table, const std::string& column);

/// The text before and after a value that converts it for `field`. With `is_exact`, rounding it is an error.
std::pair<std::string, std::string> CastFor(const arrow::Field& field, bool is_exact);

}  // namespace lakedex::ddl
