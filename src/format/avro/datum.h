#pragma once

#include <string>

#include "base/bytes.h"
#include "format/avro/schema.h"

/// Single Avro values to and from JSON, for metadata. Bytes are strings, and a union is its branch's plain value.
namespace lakedex::avro {

Json DecodeDatum(const Schema& schema, ByteReader& in);
void SkipDatum(const Schema& schema, ByteReader& in);

/// A field that `value` lacks is null. Of a union, only null and the first other branch can be written.
void EncodeDatum(const Schema& schema, const Json& value, std::string& out);

inline std::string_view ReadString(ByteReader& in) { return in.Take(in.ZigZag()); }

inline void PutString(std::string& out, std::string_view text) {
  PutZigZag(out, std::ssize(text));
  out.append(text);
}

/// Reads which of a union's branches follows.
const Schema& ReadBranch(const Schema& schema, ByteReader& in);

/// Reads how many items of an array or map follow; 0 ends it.
int64_t ReadItemCount(ByteReader& in);

}  // namespace lakedex::avro
