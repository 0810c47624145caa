#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/columns.h"
#include "format/json_tree.h"

namespace lakedex::debezium {

/// A field of a Kafka Connect schema: how its values are spelt, and the type that holds them.
struct SourceType {
  enum class Spelling : uint8_t {
    kUnknown,  ///< The event has no schema.
    kPlain,
    kDecimal,  ///< The unscaled number in base64.
    kUnsized,  ///< An object with such a number and its scale.
    kDays,
    kTimeOfDay,  ///< In ticks.
    kTicks,      ///< Of `nanos_per_tick` each, since 1970.
  };

  static SourceType Parse(const JsonNode& field);

  /// An unknown type if it has no such child.
  const SourceType& Child(std::string_view child_name) const;
  /// Of an array's items or a map's values; otherwise an unknown type.
  const SourceType& Item() const;

  std::string name;
  Spelling spelling = Spelling::kUnknown;
  TypePtr arrow;  ///< Null if the spelling is unknown.
  int scale = 0;
  int64_t nanos_per_tick = 0;
  /// PostgreSQL's connector has no placeholder for an unchanged large value of this type, and sends a null.
  bool may_hide_as_null = false;
  std::string with_default;  ///< The field's JSON, if it has a default.
  std::vector<SourceType> children;
};

/// The type that a numeric starts with if the source gives it no size, or one of over 38 digits.
TypePtr UnsizedDecimal();

/// The name as the database has it. PostgreSQL's connector spells each byte of a non-ASCII letter as a character.
std::string Unmangled(std::string_view name);

/// Whether it stands for a value that the connector could not see.
bool IsUnavailable(const JsonNode& value);

}  // namespace lakedex::debezium
