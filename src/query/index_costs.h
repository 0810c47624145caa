#pragma once

#include <algorithm>
#include <cmath>

/// Rough costs in nanoseconds of one core, as measured on the benchmark's table. They choose a plan, never an answer.
namespace lakedex::cost {

/// So little that trying is cheaper than guessing.
inline constexpr double kNegligible = 200e3;
/// An index must promise this many times its cost, since estimates err.
inline constexpr double kMargin = 2;
/// An index that leaves a larger share of the rows is not used.
inline constexpr double kMaxShare = 0.25;
/// What an index finds is held in memory.
inline constexpr double kMaxHits = 4e6;

/// Of reading data files. The defaults are Parquet's.
struct Reading {
  /// The share of the pages that hold one of `hits` scattered rows.
  double PagesHit(double hits, double rows) const { return 1 - std::exp(-hits * page_rows / std::max(rows, 1.0)); }
  /// Decoding and testing the filter's columns.
  double OfFilter(double rows) const { return per_row * rows; }
  /// Reading columns at the rows that passed.
  double OfFetch(double hits, double rows, double columns) const { return 2 * rows * columns * PagesHit(hits, rows); }

  double per_row = 5;
  double page_rows = 8192;
};

/// Rows that are stored one by one.
inline constexpr Reading kRecords = {.per_row = 100, .page_rows = 8};

/// Opening files, however little of them is read. A footer may hold a bloom filter of all the file's keys.
inline double OfOpening(double files, double rows, bool has_key_filters) {
  return 100e3 * files + (has_key_filters ? 2 * rows : 0);
}
/// Reading the whole of an index table that is not Parquet.
inline double OfTable(double bytes) { return 2 * bytes; }
/// Testing an index's entries, then placing those that pass and taking their values.
inline double OfProbe(double candidates, double hits, double taken_columns) {
  return candidates * (4 + 2 * taken_columns) + hits * (25 + 4 * taken_columns);
}

}  // namespace lakedex::cost
