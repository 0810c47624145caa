#pragma once

#include <string>

#include "lakedex/options.h"
#include "write/prepare/storable_types.h"

/// The types and the names that a Hudi table can hold.
namespace lakedex::hudi {

const StorableTypes& Storable();

/// Names the key, precombine and partition columns as the columns of a text file are named: "Order ID" is Order_ID.
WriteOptions WithPlainNames(WriteOptions options);

/// With "_" for whatever Avro does not allow in a name.
std::string AsAvroName(std::string name);

}  // namespace lakedex::hudi
