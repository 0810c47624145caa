#include "base/errors.h"
#include "base/option_values.h"
#include "base/text.h"
#include "write/metadata/upkeep.h"

namespace lakedex::metadata {
namespace {

namespace property = hudi::property;

std::string Drop(const hudi::Snapshot& table) {
  hudi::TableConfig config = table.config();
  if (!config.Get(property::kMetadataPartitions).empty() ||
      !config.Get(property::kMetadataPartitionsInflight).empty()) {
    config.Set(property::kMetadataPartitions, "");
    config.Set(property::kMetadataPartitionsInflight, "");
    config.Store(table.storage());
  }
  if (table.storage().Exists(".hoodie/metadata")) table.storage().DeleteTree(".hoodie/metadata");
  return "";
}

}  // namespace

void CheckUpkeep(const hudi::Snapshot& table, const Options& options) {
  if (BoolOption(options, "hoodie.metadata.enable") == false) return;
  for (const std::string& name : SplitList(table.config().Get(property::kMetadataPartitions))) {
    if (name.find("_index") == std::string::npos) continue;
    Fail(ErrorKind::kUnsupported,
         "cannot write to {}: lakedex cannot keep its index '{}' up to date. Set hoodie.metadata.enable=false to drop "
         "it.",
         table.location(), name);
  }
}

std::string RecordCommit(const hudi::Snapshot& table, const Options& /*options*/, const std::string& /*instant*/,
                         const hudi::CommitMetadata& /*commit*/, std::span<const GroupChange> /*changes*/) {
  return Drop(table);
}

std::string RecordClean(const hudi::Snapshot& table, const Options& /*options*/, const std::string& /*instant*/,
                        std::span<const std::string> /*deleted*/) {
  return Drop(table);
}

void RollBack(const hudi::Snapshot& table, const std::string& /*instant*/) { Drop(table); }

}  // namespace lakedex::metadata
