#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/columns.h"
#include "format/text/type_guess.h"

namespace lakedex {

/// Every column as strings; an empty field is null unless it is quoted. The first line names the columns, and shows
/// whether commas, semicolons or tabs separate them. A task on the thread pool must not ask for `parallel`.
TablePtr ParseCsv(std::string_view text, bool parallel = true);

/// The one that the first line uses outside quotes; a comma if there is a choice.
char FindCsvSeparator(std::string_view text);
/// As ParseCsv(), but a column may be unnamed.
TablePtr ParseCsvFields(std::string_view text, char separator, bool parallel);

/// The type that a column's strings show, in all of `tables`.
FieldPtr GuessCsvField(std::span<const TablePtr> tables, const std::string& name);
void SeeCsvColumn(const ColumnPtr& column, TypeGuess& guess);

}  // namespace lakedex
