#include "hbase/mapped_table.h"

#include <arrow/array.h>
#include <arrow/table.h>

#include <algorithm>
#include <deque>
#include <numeric>

#include "base/errors.h"
#include "base/option_values.h"
#include "base/text.h"
#include "hbase/admin.h"

namespace lakedex::hbase {
namespace {

ClientSettings SettingsFrom(const Options& properties) {
  using std::chrono::milliseconds;
  const auto number = [&](std::string_view name, int64_t otherwise) {
    return IntegerOption(properties, name, /*at_least=*/0).value_or(otherwise);
  };
  ClientSettings settings = {.znode = TextOption(properties, "zookeeper.znode.parent").value_or("/hbase"),
                             .table = TextOption(properties, kTableProperty).value_or(""),
                             .get_batch_rows = 1000,
                             .put_batch_rows = 1000,
                             .zookeeper_timeout = milliseconds(15'000),
                             .call_timeout = milliseconds(number("hbase.rpc.timeout", 60'000)),
                             .retries = number("hbase.client.retries.number", 5)};
  for (const std::string& host : SplitList(TextOption(properties, "hbase.zookeeper.quorum").value_or("")))
    settings.quorum.push_back(Address::Parse(host, number("hbase.zookeeper.property.clientPort", 2181)));
  if (settings.quorum.empty())
    Reject("a table in HBase needs hbase.zookeeper.quorum. Give it in TBLPROPERTIES, or SET it first.");
  return settings;
}

}  // namespace

MappedTable::MappedTable(const Options& properties) : serde_("hbase", properties), client_(SettingsFrom(properties)) {
  const std::string mapping = TextOption(properties, kMappingProperty).value_or("");
  const bool is_binary = TextOption(properties, "hbase.table.default.storage.type").value_or("").starts_with('b');
  for (const std::string& entry : SplitList(mapping)) {
    const size_t colon = entry.find(':');
    if (colon == std::string::npos || (colon == 0 && entry != kRowKeyMapping) || entry.ends_with(':') ||
        entry.find_first_of("#*") != std::string::npos || is_binary) {
      Fail(ErrorKind::kUnsupported,
           "lakedex maps a column to :key or to family:qualifier, stored as text, and not to '{}'", entry);
    }
    targets_.push_back({entry.substr(0, colon), entry.substr(colon + 1)});
  }
  if (std::ssize(targets_) != schema()->num_fields() || std::ranges::count(targets_, "", &Target::family) != 1) {
    Reject("{} is '{}', and needs an entry for each of {} columns, one of them :key", kMappingProperty, mapping,
           schema()->num_fields());
  }
}

void MappedTable::Create() const {
  std::set<std::string> families;
  for (const Target& target : targets_) families.insert(target.family);
  families.erase("");
  CreateTable(client_.settings(), families);
}

void MappedTable::Drop() const { DropTable(client_.settings()); }

void MappedTable::Put(const arrow::Table& rows) {
  for (const auto& batch : Unwrap(arrow::TableBatchReader(rows).ToRecordBatches())) PutBatch(*batch);
}

void MappedTable::PutBatch(const arrow::RecordBatch& batch) {
  std::deque<std::string> texts;
  std::vector<std::string_view> keys(batch.num_rows());
  std::vector<std::vector<Cell>> cells(batch.num_rows());
  for (int64_t row = 0; row < batch.num_rows(); ++row) {
    for (int column = 0; column < batch.num_columns(); ++column) {
      if (batch.columns()[column]->IsNull(row)) continue;
      serde_.EncodeCell(batch, column, row, texts.emplace_back());
      const auto& [family, qualifier] = targets_[column];
      if (family.empty()) {
        keys[row] = texts.back();
      } else {
        cells[row].push_back({qualifier, texts.back(), family});
      }
    }
    if (keys[row].empty() || cells[row].empty()) Reject("a row in HBase needs a key and at least one other value");
  }
  client_.Put(keys, [&](size_t row) { return std::span<const Cell>(cells[row]); });
}

TablePtr MappedTable::Read(const std::string& start, const std::function<bool(std::string_view)>& is_last) {
  std::deque<std::string> texts;
  std::vector<hadoop::Cells> columns(targets_.size());
  client_.Scan(start, is_last ? 100 : 1000, [&](const Cells& cells) {
    const auto is_there = [&](const Target& target) {
      return cells.Find(target.family, target.qualifier).data() != nullptr;
    };
    if (std::ranges::none_of(targets_, is_there)) return true;
    for (size_t i = 0; i < targets_.size(); ++i) {
      const auto& [family, qualifier] = targets_[i];
      const std::string_view cell = family.empty() ? cells.row() : cells.Find(family, qualifier);
      columns[i].push_back(cell.data() == nullptr ? cell : std::string_view(texts.emplace_back(cell)));
    }
    return !is_last || !is_last(cells.row());
  });
  std::vector<int> all(targets_.size());
  std::iota(all.begin(), all.end(), 0);
  return serde_.DecodeCells(columns, all, std::ssize(columns[0]));
}

}  // namespace lakedex::hbase
