#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "expr/sql_lexer.h"

namespace lakedex::ddl {

using expr::Token;
using TokenSpan = std::span<const Token>;

/// The tokens of the statement at `offset`, up to and with a kEnd. Quotes follow Hive's rules in Hive's statements, and
/// the standard's in queries.
std::vector<Token> TokenizeStatement(std::string_view script, size_t offset);

/// Throws `problem` with the line and column of `offset`, and that line with a mark under it.
[[noreturn]] void RejectAt(std::string_view script, size_t offset, std::string_view problem);

}  // namespace lakedex::ddl
