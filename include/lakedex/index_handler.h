#pragma once

#include <arrow/type_fwd.h>

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "lakedex/index.h"
#include "lakedex/source.h"

namespace lakedex {

/// A kind of secondary index. It either keeps the rows themselves, in an order of its choice, or keeps a summary of
/// each zone of consecutive rows. lakedex stores, refreshes and merges what it keeps, and applies the table's changes
/// to it. In every table, schema and filter here, the columns are the indexed ones, in order. Called from several
/// threads.
class IndexHandler {
 public:
  /// Gives a binary value for each row.
  using SortKey = std::function<std::shared_ptr<arrow::ChunkedArray>(const arrow::Table& rows)>;
  /// Gives one part of a zone's summary. A part that no call asks for is never read.
  using Summary = std::function<std::string_view(int part)>;

  virtual ~IndexHandler() = default;

  /// Throws if it cannot build this index. Only one that keeps rows can have included columns.
  virtual void Check(const IndexDefinition& /*definition*/, const arrow::Schema& /*indexed*/) const {}

  /// How many byte strings a summary has; 0 to keep rows.
  virtual int SummaryParts(const arrow::Schema& /*indexed*/) const { return 0; }

  /// For rows: the order of a segment, given its first rows. Searches skip pages by their bounds, so the order decides
  /// what is quick and never what is found. Null means by the indexed columns.
  virtual SortKey Order(const arrow::Table& /*sample*/) const { return nullptr; }

  /// For summaries: that of one zone.
  virtual std::vector<std::string> Summarize(const arrow::Table& /*zone*/) const { return {}; }
  /// For summaries: a test that is false only for a zone in which no row can pass `filter`, which outlives it.
  /// Null if it can rule none out.
  virtual std::function<bool(const Summary&)> Matcher(const SplitFilter& /*filter*/) const { return nullptr; }
};

/// Makes `kind` valid in an IndexDefinition in this process. Other processes scan as if such indexes were not there.
void RegisterIndexHandler(const std::string& kind, std::shared_ptr<const IndexHandler> handler);

std::vector<std::string> IndexKinds();

}  // namespace lakedex
