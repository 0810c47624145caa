#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/columns.h"

/// A partition is named by the folder of its new files, such as "day=2026-01-02/city=a%2Fb". The name follows from the
/// values alone, however another writer has spelt them.
namespace lakedex::delta {

std::string PartitionName(std::span<const std::string> columns, std::span<const ScalarPtr> values);

/// The values as the log spells them. Null is empty.
std::vector<std::string> PartitionTexts(std::string_view partition);

}  // namespace lakedex::delta
