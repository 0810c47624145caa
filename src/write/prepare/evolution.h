#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/columns.h"
#include "format/text/input_rows.h"
#include "index/state/indexed_table.h"
#include "write/core/settings.h"
#include "write/core/writable_snapshot.h"
#include "write/prepare/storable_types.h"

/// How a table's columns take in those of the rows that are written to it.
namespace lakedex {

struct EvolutionRules {
  const StorableTypes& types;
  TableShape shape;
  std::vector<std::string> guessed;  ///< The columns whose types are only a guess.
  bool widens_freely = true;         ///< If not, a column stays as it is for as long as the values fit it.
  std::function<RowSource(const std::string& column)> read_stored;
};

/// The table's fields with the new ones and the wider types of `given`, which has some of the input's columns. What
/// they cannot take in is left for the conversion of the rows to refuse.
arrow::FieldVector FieldsAfter(const EvolutionRules& rules, const arrow::Schema& given, const InputRows& input,
                               const WriteSettings& settings);

/// Whether the type of a new column comes from text, or from nulls alone.
bool IsGuess(const InputRows& input, const std::string& column);
/// Whether such a write may widen the columns whose types were guessed.
bool MayWidenGuesses(const WriteSettings& settings);

/// One column of the newest version.
RowSource ScanColumn(const IndexedTable& table, const std::string& column);

}  // namespace lakedex
