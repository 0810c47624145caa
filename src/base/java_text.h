#pragma once

#include <arrow/type_fwd.h>

#include <string>

/// What Java's toString() makes of a Float, a Double and a BigDecimal.
namespace lakedex {

std::string JavaText(float value);
std::string JavaText(double value);
std::string JavaText(const arrow::Decimal128& value, int scale);

}  // namespace lakedex
