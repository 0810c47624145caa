#pragma once

#include <arrow/type_fwd.h>

#include <optional>
#include <string>

#include "format/debezium/numbers.h"
#include "format/debezium/source_type.h"
#include "format/json_tree.h"
#include "lakedex/error.h"
#include "lakedex/options.h"

namespace lakedex::debezium {

inline constexpr const char* kTimeUnitOption = "lakedex.debezium.time.unit";
inline constexpr const char* kDecimalOption = "lakedex.debezium.decimal";

/// Only the user can tell how to read the events. This is no fault of any one of them.
class NeedsAnswer : public Error {
 public:
  explicit NeedsAnswer(const std::string& message) : Error(ErrorKind::kInvalidArgument, message) {}
};

/// Turns the values of one column into Arrow's. docs/streams.md has the rules.
class ValueDecoder {
 public:
  ValueDecoder(std::string column, const Options& options);

  /// Throws if the builder's type cannot hold the value; the builder is then of no more use.
  void Append(const JsonNode& value, const SourceType& source, const TypePtr& type, arrow::ArrayBuilder& out) const;

  /// The number, if the value is one. Without a schema, base64 has the scale of `type`.
  std::optional<Digits> NumberIn(const JsonNode& value, const SourceType& source, const arrow::DataType& type) const;

 private:
  void AppendNested(const JsonNode& value, const SourceType& source, const arrow::DataType& type,
                    arrow::ArrayBuilder& out) const;
  void AppendNumber(const JsonNode& value, const SourceType& source, const arrow::DataType& type,
                    arrow::ArrayBuilder& out) const;
  std::string TextOf(const JsonNode& value, const SourceType& source) const;
  int64_t MicrosOf(const JsonNode& value, const SourceType& source) const;

  std::string column_;
  std::optional<int64_t> nanos_per_tick_;  ///< These two are for events without a schema.
  std::optional<bool> is_precise_;
};

}  // namespace lakedex::debezium
