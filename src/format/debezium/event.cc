#include "format/debezium/event.h"

#include <xxhash.h>

#include <map>

#include "base/errors.h"
#include "base/text.h"
#include "format/debezium/position.h"

namespace lakedex::debezium {
namespace {

using Op = Event::Op;

Op OpOf(const JsonNode& payload) {
  static const std::map<std::string_view, Op> kOps = {{"r", Op::kCreate}, {"c", Op::kCreate},   {"u", Op::kUpdate},
                                                      {"d", Op::kDelete}, {"t", Op::kTruncate}, {"m", Op::kNone}};
  if (const auto found = kOps.find(payload["op"].text); found != kOps.end()) return found->second;
  const bool is_notice = payload.Find("ddl") != nullptr || payload.Find("status") != nullptr ||
                         (payload.extent == 2 && payload.Find("ts_ms") != nullptr);
  if (payload["op"].is_null() && is_notice) return Op::kNone;
  Reject("it is no Debezium event, which has an op of r, c, u, d or t. Read flattened rows as jsonl.");
}

/// The texts of the schema and the payload, if the message is {"schema": ..., "payload": ...} in that order. A schema
/// is most of each line, so this spares parsing it.
std::optional<std::pair<std::string_view, std::string_view>> CutEnvelope(std::string_view text) {
  constexpr std::string_view kSchema = R"({"schema":)";
  constexpr std::string_view kPayload = R"("payload":)";
  const size_t payload_at = text.starts_with(kSchema) && text.ends_with('}') ? text.find(kPayload) : 0;
  if (payload_at == 0 || payload_at == std::string_view::npos) return std::nullopt;
  const std::string_view schema = Trim(text.substr(kSchema.size(), payload_at - kSchema.size()));
  if (!schema.ends_with(',')) return std::nullopt;
  text.remove_suffix(1);
  return std::pair(schema.substr(0, schema.size() - 1), text.substr(payload_at + kPayload.size()));
}

/// No tab can stand inside a JSON string, and Kafka's console consumer puts one after a key that it prints.
std::pair<std::string_view, std::string_view> CutKey(std::string_view line) {
  const size_t tab = line.find('\t');
  const std::string_view key = line.substr(0, tab);
  const std::string_view value = tab == std::string_view::npos ? "" : Trim(line.substr(tab + 1));
  const bool has_key = (key == "null" || key.ends_with('}')) && (value == "null" || value.starts_with('{'));
  return has_key ? std::pair(key, value) : std::pair(std::string_view(), line);
}

}  // namespace

struct EventParser::Message {
  JsonTree tree;
  const JsonNode* payload = nullptr;
  std::shared_ptr<const SourceType> type;  ///< Of the row or the key; null without a schema.
};

template <typename Function>
std::shared_ptr<const SourceType> EventParser::Remembered(std::string_view text, const Function& make) {
  const uint64_t hash = XXH3_64bits(text.data(), text.size());
  const std::scoped_lock lock(mutex_);
  const auto found = types_.find(hash);
  return found != types_.end() ? found->second : types_[hash] = make();
}

std::shared_ptr<const SourceType> EventParser::TypeIn(std::string_view schema) {
  return Remembered(schema, [&]() -> std::shared_ptr<const SourceType> {
    const JsonTree tree(schema);
    const JsonNode* row = &tree.root();
    for (const JsonNode& field : tree.root()["fields"]) {
      if (field["field"].text == "after" && field["type"].text == "struct") row = &field;
    }
    return (*row)["fields"].is_null() ? nullptr : std::make_shared<SourceType>(SourceType::Parse(*row));
  });
}

std::shared_ptr<const SourceType> EventParser::TypeWithNamesOf(const JsonNode& values) {
  std::string names;
  for (const JsonNode& value : values) names.append(1, '\0').append(value.name);
  return Remembered(names, [&] {
    const auto type = std::make_shared<SourceType>();
    for (const JsonNode& value : values) type->children.push_back({std::string(value.name)});
    return type;
  });
}

EventParser::Message EventParser::ParseMessage(std::string_view text) {
  if (const auto parts = CutEnvelope(text)) {
    Message message = {.tree = JsonTree(parts->second), .type = TypeIn(parts->first)};
    message.payload = &message.tree.root();
    return message;
  }
  Message message = {JsonTree(text)};
  const JsonNode& root = message.tree.root();
  const JsonNode* payload = root.Find("payload");
  const JsonNode* schema = root.Find("schema");
  const bool is_envelope =
      payload != nullptr && root.extent == 1 + payload->extent + (schema != nullptr ? schema->extent : 0);
  message.payload = is_envelope ? payload : &root;
  if (is_envelope && schema != nullptr) {
    std::string json;
    schema->AppendJson(json);
    message.type = TypeIn(json);
  }
  return message;
}

Event EventParser::Parse(std::string_view line) {
  const auto [key, value] = CutKey(Trim(line));
  Message message = ParseMessage(value);
  const bool is_tombstone = message.payload->is_null() && !key.empty();
  if (is_tombstone) message = ParseMessage(key);
  const JsonNode& payload = *message.payload;
  if (payload.is_null()) return {};

  Event event = {.op = is_tombstone ? Op::kTombstone : OpOf(payload),
                 .before = is_tombstone ? &payload : &payload["before"],
                 .after = &payload["after"],
                 .row_type = std::move(message.type),
                 .tree = std::move(message.tree)};
  if (event.gives_row() && event.after->kind != JsonNode::Kind::kObject) Reject("its 'after' is no object");
  if (!event.row_type) event.row_type = TypeWithNamesOf(event.values());
  if (is_tombstone || event.op == Op::kNone) return event;
  const JsonNode& source = payload["source"];
  event.is_snapshot = payload["op"].text == "r";
  event.is_postgres = source.Find("lsn") != nullptr;
  event.position = PositionOf(source, payload["op"].text);
  for (const char* part : {"db", "schema", "table"}) {
    if (source["table"].text.empty() || source[part].text.empty()) continue;
    event.source_table.append(event.source_table.empty() ? "" : ".").append(source[part].text);
  }
  return event;
}

}  // namespace lakedex::debezium
