#include "write/staged/batch_context.h"

#include <xxhash.h>

#include "base/columns.h"
#include "base/errors.h"
#include "base/java_hash.h"
#include "shuffle/job.h"
#include "write/core/writable_snapshot.h"
#include "write/core/write_input.h"

namespace lakedex {

BatchContext::BatchContext(const WritableSnapshot& table, std::shared_ptr<const BatchRules> rules,
                           std::shared_ptr<Workspace> workspace)
    : TaskContext(table, std::move(workspace)), rules_(std::move(rules)) {}

BatchContext::BatchContext(const WorkerRequest& request) : TaskContext(request) {
  const nlohmann::json& given = request.context;
  const WriteInput input = {{Unwrap(arrow::Table::MakeEmpty(given.at("columns").get<SchemaPtr>())), given.at("origin")},
                            given.at("kind")};
  const BatchRules::Settled settled = {{given.at("schema").get<SchemaPtr>(), given.at("schema_text")},
                                       given.at("has_distinct_keys")};
  rules_ = std::make_shared<BatchRules>(table(), input, settled);
}

WorkerRequest BatchContext::ToRequest() const {
  WorkerRequest request = TaskContext::ToRequest();
  const WriteInput& input = rules_->columns;
  request.context.update({{"columns", input.rows->schema()},
                          {"origin", input.origin},
                          {"kind", input.kind},
                          {"schema", rules_->format->schema.arrow},
                          {"schema_text", rules_->format->schema.text},
                          {"has_distinct_keys", rules_->has_distinct_keys}});
  return request;
}

Binning Binning::For(const WritableSnapshot& table, const BatchRules& rules) {
  const bool may_insert = rules.columns.rows->GetColumnByName(steering::kInserts) != nullptr;
  return {rules.traits.global || rules.by_key_alone || rules.shape.doubts_key_scope,
          rules.traits.global && rules.traits.kept_by_commit ? table.KeyShards() : 1,
          rules.columns.is_addressed() && !may_insert && (rules.has_distinct_keys || !rules.gives_keys)};
}

uint32_t Binning::BinOf(std::string_view partition, std::string_view key) const {
  // The seed keeps a share's keys spread over the hash tables that they go into.
  const auto hash = [](std::string_view text, int bits) {
    return static_cast<uint32_t>(XXH3_64bits_withSeed(text.data(), text.size(), 1) >> (64 - bits));
  };
  if (!is_global || by_address) return hash(partition, 16) << 16 | hash(key, 16);
  return (shards > 1 ? static_cast<uint32_t>(ShardOf(key, shards)) << 18 : 0) | hash(key, 18);
}

}  // namespace lakedex
