#pragma once

#include <string>
#include <vector>

#include "base/columns.h"
#include "table/delta/log/features.h"
#include "write/core/schema_change.h"
#include "write/prepare/storable_types.h"

/// A table's schema as its metadata holds it: JSON, with what writers note of each field.
namespace lakedex::delta {

inline constexpr const char* kGuessedNote = "lakedex.guessed.1";

StorableTypes StorableIn(const Features& features);

/// Whether a table without column mapping can have a column of this name.
bool IsPlainName(std::string_view name);

/// Throws unless the table can have these columns beside its partition columns and its change feed.
void CheckLayout(const arrow::Schema& schema, const std::vector<std::string>& partition, const Features& features);

/// The schema `text`, which stands for `before`, with the new fields and the wider types of `after`. The new columns
/// of `guessed` are noted as such.
std::string EvolvedText(const Features& features, const std::string& text, const arrow::FieldVector& before,
                        const arrow::FieldVector& after, const std::vector<std::string>& guessed);
std::string AlteredText(const Features& features, const std::string& text, const SchemaChange& change);

/// The highest id that a field has, or has had.
int64_t MaxColumnId(const Features& features, const Json& schema);

/// The first column in which a value has another type in `after`; empty if there is none.
std::string FindRetyped(const arrow::Schema& before, const arrow::Schema& after);
bool HasTimeWithoutZone(const arrow::FieldVector& fields);

/// Each field at any depth that has this note, by its name, with the note's value.
std::vector<std::pair<std::string, Json>> FieldsNoted(const Json& schema, const char* note);

}  // namespace lakedex::delta
