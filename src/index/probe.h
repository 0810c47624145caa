#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "index/coverage.h"
#include "index/drift.h"
#include "index/state/index_layout.h"
#include "source/block.h"
#include "source/split_part.h"

namespace lakedex {

/// An index, and what it has for each of the splits that a query reads.
struct BoundIndex {
  /// Whether its entries are in the order of the indexed columns.
  bool is_sorted() const { return state.kind == "covering" || state.kind == "locator"; }
  /// The segments in use, each with the splits that each of its files stands for.
  std::map<size_t, std::vector<std::vector<size_t>>> SplitsByFile() const;
  /// For each split. The query tests these of the index's columns, and takes the values of those.
  std::vector<Drift> Drifts(const arrow::Schema& table, std::span<const int> tested, std::span<const int> taken) const;

  std::shared_ptr<Storage> folder;
  IndexState state;
  IndexLayout layout;
  std::vector<std::optional<Cover>> covers;
};

/// One search of an index. Making it reads footers, page indexes and a few pages, which is enough to estimate it.
class Probe {
 public:
  /// `filter` is in the index's terms. With `taken`, it is the query's whole filter, and the index gives these of its
  /// columns for the rows that pass.
  Probe(const BoundIndex& index, expr::PredicatePtr filter, std::optional<std::vector<int>> taken);

  const BoundIndex& index() const { return index_; }
  const expr::Predicate& filter() const { return *filter_; }
  bool answers_alone() const { return taken_.has_value(); }

  /// Estimates: the entries to test, and the rows that will pass.
  double candidates() const { return static_cast<double>(candidates_); }
  double hits() const { return hits_; }
  /// Whether it has been searched already, in the course of estimating it.
  bool is_searched() const { return is_searched_; }

  /// For each split, what is known of its result and what is left to read.
  std::vector<SplitPart> Run(const ReadRequest& request);

 private:
  /// Rows; or zones or blocks of `counts` rows.
  struct Found {
    std::vector<int64_t> ids;
    std::vector<int64_t> counts;
    std::vector<ColumnPtr> taken;
    int64_t places = 0;  ///< That an index table gave.
  };
  struct Group {
    size_t segment = 0;
    std::unique_ptr<Block> block;
    IntervalRows candidates;
    std::optional<Found> found;
  };

  void EstimateByTable();
  double SampleShare();
  void Search();
  Found SearchTable(Group& group) const;
  Found SearchRows(Group& group) const;
  Found SearchZones(Group& group) const;

  const BoundIndex& index_;
  expr::PredicatePtr filter_;
  std::optional<std::vector<int>> taken_;
  std::map<size_t, std::vector<std::vector<size_t>>> splits_by_file_;
  std::vector<Group> groups_;
  int64_t candidates_ = 0;
  double hits_ = 0;
  bool is_searched_ = false;
};

}  // namespace lakedex
