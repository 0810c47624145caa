#pragma once

#include <functional>
#include <span>
#include <vector>

#include "hbase/rpc.h"

namespace lakedex::hbase {

/// The part of a table from `start` up to `end`. An empty bound is open.
struct Region {
  std::string name;
  std::string start;
  std::string end;
  Address server;

  protobuf::Builder Specifier() const;
};

/// The table's regions in order, with no gap between them; a gap, as during a split, is a Setback.
/// None if there is no such table.
std::vector<Region> ListRegions(Rpc& rpc, const Address& meta_server, const std::string& table);

/// The index in what ListRegions() returned.
size_t RegionOf(std::span<const Region> regions, std::string_view row);

/// The cells of one row, from the message that holds them.
class Cells {
 public:
  explicit Cells(const protobuf::Message& result);
  bool empty() const { return cells_.empty(); }
  std::string_view row() const;
  /// Empty if the row has no such cell.
  std::string_view operator[](std::string_view qualifier) const;
  /// The same, with a null pointer for no such cell.
  std::string_view Find(std::string_view family, std::string_view qualifier) const;

 private:
  std::vector<protobuf::Message> cells_;
};

/// Calls `visit` for each row within the region's bounds, `batch_rows` to a call, until it returns false. An empty
/// `family` is all of them.
void Scan(Rpc& rpc, const Region& region, std::string_view family, uint64_t batch_rows,
          const std::function<bool(const Cells&)>& visit);

}  // namespace lakedex::hbase
