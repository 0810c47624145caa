#include "table/iceberg/metadata/deletes.h"

#include <arrow/array.h>
#include <arrow/table.h>

#include <mutex>
#include <unordered_map>

#include <nlohmann/json.hpp>
#include <set>
#include "base/errors.h"
#include "expr/condition.h"
#include "expr/prune.h"
#include "source/deletion_vector.h"
#include "source/split_reader.h"
#include "table/iceberg/metadata/entry_split.h"

namespace lakedex::iceberg {
namespace {

void AppendPositions(const TableMetadata& table, const Entry& deletes, std::string_view data_path,
                     std::vector<int64_t>& out) {
  const SchemaPtr schema = arrow::schema({{"file_path", arrow::utf8()}, {"pos", arrow::int64()}});
  const auto request = ReadRequest::ForAll(schema, {{kPathId, {"file_path"}}, {kPositionId, {"pos"}}}, table.options());
  request->columns = {1};
  request->filter =
      expr::Compare({{0}, arrow::utf8(), "file_path"}, expr::Comparison::kEqual, expr::Literal::Text(data_path))
          .is_true;
  if (!expr::MayPass(*request->filter, deletes.Statistics(kPathId, arrow::utf8()))) return;
  const SourceSplit split(deletes.File(table));
  const TablePtr rows = ReadSplit(request, split);
  if (rows->column(0)->null_count() > 0)
    Fail(ErrorKind::kCorrupt, "{} deletes a row with no position", split.file().location);
  for (const ArrayPtr& chunk : rows->column(0)->chunks()) {
    const auto* positions = chunk->data()->GetValues<int64_t>(1);
    out.insert(out.end(), positions, positions + chunk->length());
  }
}

/// The top-level columns that hold the ids, each as it last was, since it may have been dropped.
IcebergSchema SchemaHolding(const TableMetadata& table, const std::vector<int32_t>& ids) {
  Json fields = Json::array();
  for (const int32_t id : ids) {
    const auto holds_id = [&](const Json& field) { return HoldsId(field, id); };
    for (const Json* schema : table.Schemas()) {
      if (std::ranges::any_of(fields, holds_id)) break;
      std::ranges::copy_if(schema->at("fields"), std::back_inserter(fields), holds_id);
    }
  }
  IcebergSchema schema(fields, table.NameMapping());
  for (const int32_t id : ids) {
    if (!schema.paths.contains(id) || arrow::is_nested(schema.FieldOf(schema.paths.at(id))->type()->id())) {
      Fail(ErrorKind::kCorrupt, "equality deletes match on field {}, which is no plain column of it", id);
    }
  }
  return schema;
}

}  // namespace

/// The equality deletes of one partition that match on the same columns. They are read when first needed.
class Deletes::EqualityGroup {
 public:
  EqualityGroup(const TableMetadata& table, std::vector<int32_t> ids)
      : table_(table),
        ids_(std::move(ids)),
        schema_(Reading(table.file(), [&] { return SchemaHolding(table, ids_); })) {}

  void Add(const Entry& file) {
    files_.push_back(file);
    rows_ += file.rows();
    last_sequence_ = std::max(last_sequence_, file.sequence());
  }

  int64_t last_sequence() const { return last_sequence_; }
  int64_t rows() const { return rows_; }

  void AppendMatches(const Entry& data, std::vector<int64_t>& out) {
    Load();
    VisitKeys(data, [&](int64_t position, const std::string& key) {
      const auto found = deleted_at_.find(key);
      if (found != deleted_at_.end() && found->second > data.sequence()) out.push_back(position);
    });
  }

 private:
  void Load() {
    const std::scoped_lock lock(mutex_);
    for (; !files_.empty(); files_.pop_back()) {
      VisitKeys(files_.back(), [&](int64_t /*position*/, const std::string& key) {
        int64_t& sequence = deleted_at_[key];
        sequence = std::max(sequence, files_.back().sequence());
      });
    }
  }

  void VisitKeys(const Entry& file, const std::function<void(int64_t position, const std::string& key)>& visit) const {
    SplitReader reader(ReadRequest::ForAll(schema_.arrow, schema_.mapping, table_.options()),
                       EntrySplit(table_, schema_, file));
    int64_t position = 0;
    std::string key;
    while (const SplitReader::Task task = reader.Next()) {
      const TablePtr rows = task();
      std::vector<ArrayPtr> columns;
      for (const int32_t id : ids_) {
        const ColumnPath& path = schema_.paths.at(id);
        columns.push_back(Contiguous(*Unwrap(arrow::FieldPath(path).GetFlattened(*rows))));
      }
      for (int64_t row = 0; row < rows->num_rows(); ++row) {
        key.clear();
        for (const ArrayPtr& column : columns) expr::AppendKey(*column, row, key);
        visit(position++, key);
      }
    }
  }

  const TableMetadata& table_;
  std::vector<int32_t> ids_;
  IcebergSchema schema_;
  int64_t last_sequence_ = 0;
  int64_t rows_ = 0;
  std::mutex mutex_;
  std::vector<Entry> files_;                             ///< Those not yet read.
  std::unordered_map<std::string, int64_t> deleted_at_;  ///< The last sequence number that deletes each key.
};

Deletes::Deletes(const TableMetadata& table, const std::vector<Entry>& files) : table_(table) {
  for (const Entry& file : files) {
    if (file.content() == Content::kEqualityDeletes) {
      const std::vector<int32_t> ids = file.EqualityIds();
      auto& group = equalities_[file.spec().is_unpartitioned() ? "" : file.PartitionKey()][ids];
      if (!group) group = std::make_unique<EqualityGroup>(table, ids);
      group->Add(file);
    } else if (file.referenced_path().empty()) {
      by_partition_.emplace(file.PartitionKey(), file);
    } else {
      by_data_path_.emplace(file.referenced_path(), file);
    }
  }
}

Deletes::~Deletes() = default;

std::vector<const Entry*> Deletes::PositionDeletesOf(const Entry& data) const {
  std::vector<const Entry*> applying;
  const auto add_applying = [&](const auto& range) {
    for (auto file = range.first; file != range.second; ++file) {
      if (file->second.sequence() >= data.sequence()) applying.push_back(&file->second);
    }
  };
  add_applying(by_data_path_.equal_range(data.path()));
  if (!by_partition_.empty()) add_applying(by_partition_.equal_range(data.PartitionKey()));
  return applying;
}

std::vector<Deletes::EqualityGroup*> Deletes::EqualitiesOf(const Entry& data) const {
  std::vector<EqualityGroup*> applying;
  if (equalities_.empty()) return applying;
  for (const std::string& partition : {std::string(), data.PartitionKey()}) {
    if (!equalities_.contains(partition)) continue;
    for (const auto& [ids, group] : equalities_.at(partition)) {
      if (group->last_sequence() > data.sequence()) applying.push_back(group.get());
    }
  }
  return applying;
}

std::vector<int64_t> Deletes::ReadPositionDeletes(const Entry& data) const {
  const std::vector<const Entry*> applying = PositionDeletesOf(data);
  const bool has_vector = std::ranges::any_of(applying, &Entry::is_vector);
  std::vector<int64_t> positions;
  for (const Entry* file : applying) {
    if (file->is_vector()) {
      const SplitFile puffin = file->File(table_);
      if (file->referenced_path().empty())
        Fail(ErrorKind::kCorrupt, "a vector in {} is listed with no data file", puffin.location);
      std::ranges::copy(ReadDeletionVector(puffin.location, table_.options(), file->content_offset().value_or(-1),
                                           puffin.rows.value_or(-1)),
                        std::back_inserter(positions));
    } else if (!has_vector) {  // A vector holds all the earlier position deletes too.
      AppendPositions(table_, *file, data.path(), positions);
    }
  }
  return positions;
}

std::string Deletes::Describe(const Entry& data) const {
  std::multiset<int64_t> sequences;
  for (const Entry* file : PositionDeletesOf(data)) sequences.insert(file->sequence());
  for (const EqualityGroup* group : EqualitiesOf(data)) sequences.insert(group->last_sequence());
  return sequences.empty() ? "" : fmt::format(" {} deletes to {}", sequences.size(), *sequences.rbegin());
}

int64_t Deletes::MostRowsDeletedFrom(const Entry& data) const {
  int64_t rows = 0;
  for (const Entry* file : PositionDeletesOf(data)) rows += file->rows();
  for (const EqualityGroup* group : EqualitiesOf(data)) rows += group->rows();
  return rows;
}

std::vector<int64_t> Deletes::RowsDeletedFrom(const Entry& data) const {
  std::vector<int64_t> positions = ReadPositionDeletes(data);
  for (EqualityGroup* group : EqualitiesOf(data)) group->AppendMatches(data, positions);
  if (!std::ranges::is_sorted(positions)) std::ranges::sort(positions);
  positions.erase(std::ranges::unique(positions).begin(), positions.end());
  return positions;
}

}  // namespace lakedex::iceberg
