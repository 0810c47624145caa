#pragma once

#include <string>
#include <string_view>

namespace lakedex::hfile {

/// Appends a deflate stream (RFC 1951) of a data block's cells. A general compressor spends its time searching for
/// repeats. In an index they are known: a key starts as the one before it does, and a value is one of a few.
void DeflateCells(std::string_view block, std::string& out);

}  // namespace lakedex::hfile
