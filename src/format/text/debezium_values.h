#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "base/columns.h"
#include "base/json.h"
#include "lakedex/options.h"

/// Debezium's encodings of decimals, times and bytes.
namespace lakedex::debezium {

using Json = nlohmann::ordered_json;

inline constexpr const char* kTimeUnitOption = "lakedex.debezium.time.unit";
inline constexpr const char* kDecimalOption = "lakedex.debezium.decimal";

/// The type for a field of a Kafka Connect schema.
TypePtr TypeOf(const Json& field);

/// Rewrites a value as the text that parses into `type`. `field` is its schema, or null; `type` may be null too.
/// Bytes stay in base64.
void Decode(Json& value, const Json& field, const TypePtr& type, const Options& options);

/// Whether it stands for a value that the connector could not see.
bool IsUnavailable(const Json& value);

/// The one of a struct schema's fields that has this name.
const Json& FieldOf(const Json& schema, std::string_view name);

}  // namespace lakedex::debezium
