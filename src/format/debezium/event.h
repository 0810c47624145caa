#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>

#include "format/debezium/source_type.h"
#include "format/json_tree.h"

namespace lakedex::debezium {

/// One line of a stream: Debezium's JSON, with or without its schema, optionally after its Kafka key and a tab.
struct Event {
  enum class Op : uint8_t {
    kNone,    ///< A heartbeat, or another notice that changes no row.
    kCreate,  ///< Also a row of a snapshot.
    kUpdate,
    kDelete,
    kTombstone,
    kTruncate,
  };

  bool gives_row() const { return op == Op::kCreate || op == Op::kUpdate; }
  /// The values of the row that it leaves, or else of the one that it deletes.
  const JsonNode& values() const { return gives_row() ? *after : *before; }

  Op op = Op::kNone;
  bool is_snapshot = false;
  bool is_postgres = false;
  std::string position;
  std::string source_table;          ///< Such as "shop.public.orders"; empty if the event does not say.
  const JsonNode* before = nullptr;  ///< For a tombstone, the Kafka key.
  const JsonNode* after = nullptr;
  /// A struct. Without a schema, its spelling is unknown, as is that of its children. Equal ones are the same object.
  std::shared_ptr<const SourceType> row_type;
  JsonTree tree;
};

/// Parses each schema once. Thread-safe.
class EventParser {
 public:
  /// Throws if the line is no event.
  Event Parse(std::string_view line);

 private:
  struct Message;

  Message ParseMessage(std::string_view text);
  std::shared_ptr<const SourceType> TypeIn(std::string_view schema);
  std::shared_ptr<const SourceType> TypeWithNamesOf(const JsonNode& values);
  template <typename Function>
  std::shared_ptr<const SourceType> Remembered(std::string_view text, const Function& make);

  std::mutex mutex_;
  std::unordered_map<uint64_t, std::shared_ptr<const SourceType>> types_;  ///< By the hash of their text.
};

}  // namespace lakedex::debezium
