#include "catalog/thrift_client.h"

#include "base/bytes.h"
#include "base/errors.h"
#include "base/text.h"

namespace lakedex::catalog {
namespace {

using Value = ThriftValue;

constexpr uint32_t kCall = 0x80010001;
constexpr uint32_t kReply = 0x80010002;
constexpr uint32_t kFailure = 0x80010003;
constexpr int64_t kUnknownMethod = 1;
constexpr int kMaxDepth = 32;
constexpr size_t kMaxReplyBytes = size_t{256} << 20;

size_t WidthOf(Value::Type type) {
  static const std::map<Value::Type, size_t> kWidths = {{Value::kBool, 1}, {Value::kByte, 1}, {Value::kI16, 2},
                                                        {Value::kI32, 4},  {Value::kI64, 8},  {Value::kDouble, 8}};
  return kWidths.contains(type) ? kWidths.at(type) : 0;
}

void Put(std::string& out, const Value& value) {
  if (const size_t width = WidthOf(value.type)) {
    out += BytesOf(SwapBytes(value.number)).substr(sizeof(int64_t) - width);
  } else if (value.type == Value::kText) {
    PutBigEndian(out, static_cast<uint32_t>(value.text.size()));
    out += value.text;
  } else if (value.type == Value::kStruct) {
    for (const auto& [id, field] : value.fields) {
      out += static_cast<char>(field.type);
      PutBigEndian(out, id);
      Put(out, field);
    }
    out += static_cast<char>(Value::kStop);
  } else {
    out.append(value.item_types.begin(), value.item_types.end());
    PutBigEndian(out, static_cast<uint32_t>(value.items.size() / value.item_types.size()));
    for (const Value& item : value.items) Put(out, item);
  }
}

class Reply {
 public:
  Reply(const std::function<std::string()>& receive, std::string_view server) : receive_(receive), server_(server) {}

  int64_t Number(size_t width) {
    uint64_t number = 0;
    for (const char byte : Take(width)) number = number << 8 | static_cast<uint8_t>(byte);
    return static_cast<int64_t>(number);
  }

  Value Read(Value::Type type, int depth = 0) {
    if (depth > kMaxDepth) FailToRead();
    Value value = {.type = type};
    if (const size_t width = WidthOf(type)) {
      value.number = Number(width);
    } else if (type == Value::kText) {
      value.text = Take(Number(4));
    } else if (type == Value::kStruct) {
      for (Value::Type field = NextType(); field != Value::kStop; field = NextType()) {
        const auto id = static_cast<int16_t>(Number(2));
        value.fields[id] = Read(field, depth + 1);
      }
    } else if (type == Value::kMap || type == Value::kSet || type == Value::kList) {
      for (int i = type == Value::kMap ? 2 : 1; i > 0; --i) value.item_types.push_back(NextType());
      for (int64_t left = Number(4); left > 0; --left) {
        for (const Value::Type item : value.item_types) value.items.push_back(Read(item, depth + 1));
      }
    } else {
      FailToRead();
    }
    return value;
  }

  [[noreturn]] void FailToRead() const {
    Fail(ErrorKind::kIo, "{} does not answer as a Hive metastore without SASL or framing does", server_);
  }

 private:
  Value::Type NextType() { return static_cast<Value::Type>(Number(1)); }

  std::string_view Take(size_t count) {
    if (taken_ + count > kMaxReplyBytes) FailToRead();
    while (bytes_.size() < taken_ + count) bytes_ += receive_();
    taken_ += count;
    return std::string_view(bytes_).substr(taken_ - count, count);
  }

  const std::function<std::string()>& receive_;
  std::string_view server_;
  std::string bytes_;
  size_t taken_ = 0;
};

}  // namespace

Value Value::List(Type item_type, std::vector<Value> items) {
  return {.type = kList, .item_types = {item_type}, .items = std::move(items)};
}

Value Value::Texts(const std::vector<std::string>& texts) {
  Value list = List(kText);
  for (const std::string& text : texts) list.items.push_back(Text(text));
  return list;
}

Value Value::Map(const Options& entries) {
  Value map = {.type = kMap, .item_types = {kText, kText}};
  for (const auto& [key, value] : entries) map.items.insert(map.items.end(), {Text(key), Text(value)});
  return map;
}

Value Value::Struct(const std::vector<Value>& fields) {
  Value value;
  for (int16_t id = 0; const Value& field : fields) value.fields[++id] = field;
  return value;
}

const Value& Value::operator[](int16_t id) const {
  static const Value kAbsent;
  return Has(id) ? fields.at(id) : kAbsent;
}

std::vector<std::string> Value::AsTexts() const {
  std::vector<std::string> texts;
  for (const Value& item : items) texts.push_back(item.text);
  return texts;
}

Options Value::AsMap() const {
  Options entries;
  for (size_t i = 0; i + 1 < items.size(); i += 2) entries[items[i].text] = items[i + 1].text;
  return entries;
}

std::optional<Value> ReadThriftReply(const std::function<std::string()>& receive, std::string_view server,
                                     std::string_view method) {
  Reply reply(receive, server);
  const int64_t kind = reply.Number(4);
  if (kind != kReply && kind != kFailure) reply.FailToRead();
  reply.Read(Value::kText);
  reply.Number(4);
  Value result = reply.Read(Value::kStruct);
  if (kind == kReply) return result;
  if (result[2].number == kUnknownMethod) return std::nullopt;
  Fail(ErrorKind::kIo, "the metastore failed in {}: {}", method, result[1].text);
}

Socket ThriftClient::Connect() const {
  std::vector<std::string> failures;
  for (const Address& server : servers_) {
    try {
      return {server, std::chrono::minutes(2)};
    } catch (const Setback& setback) {
      failures.emplace_back(setback.what());
    }
  }
  Fail(ErrorKind::kIo, "cannot reach the metastore at {}", Join(failures, "; "));
}

/// A connection for each call, so that none is found closed after the shell has stood idle.
std::optional<Value> ThriftClient::Call(std::string_view method, const std::vector<Value>& arguments) {
  std::string request;
  PutBigEndian(request, kCall);
  Put(request, Value::Text(std::string(method)));
  PutBigEndian<int32_t>(request, 1);
  Put(request, Value::Struct(arguments));
  Socket socket = Connect();
  socket.SendRaw(request);

  return ReadThriftReply([&] { return socket.ReceiveSome(); }, socket.address().ToString(), method);
}

}  // namespace lakedex::catalog
