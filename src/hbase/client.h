#pragma once

#include <functional>
#include <span>
#include <vector>

#include "hbase/regions.h"

namespace lakedex::hbase {

struct ClientSettings {
  std::vector<Address> quorum;
  std::string znode;
  std::string table;
  std::string family;
  size_t get_batch_rows = 0;
  size_t put_batch_rows = 0;
  std::chrono::milliseconds zookeeper_timeout{};
  std::chrono::milliseconds call_timeout{};
  int64_t retries = 0;  ///< In a row, without progress.
};

struct Cell {
  std::string_view qualifier;
  std::string_view value;
  std::string_view family;  ///< If empty, that of the settings.
};

/// One HBase table, or one column family of it. Rows go in batches to all regions at once, and follow regions that
/// split or move. Callbacks are given an index into `rows`, and run on many threads.
class Client {
 public:
  explicit Client(ClientSettings settings);

  const ClientSettings& settings() const { return settings_; }
  /// Throws unless HBase answers and has the table. The other calls connect by themselves.
  void Connect();

  /// `visit` is called once for each row; an absent one has no cells.
  void Get(std::span<const std::string_view> rows, const std::function<void(size_t, const Cells&)>& visit);
  void Put(std::span<const std::string_view> rows, const std::function<std::span<const Cell>(size_t)>& cells_of);
  void Delete(std::span<const std::string_view> rows);
  /// Visits the rows from `start` on, in order and on this thread, until `visit` returns false.
  void Scan(std::string start, uint64_t batch_rows, const std::function<bool(const Cells&)>& visit);
  bool IsEmpty();

 private:
  struct Job;

  void FindRegions();
  /// Runs `attempt` until it gets through. It throws a Setback, or returns whether all its work is done.
  void Retrying(const std::function<bool()>& attempt);
  void Run(const Job& job);
  /// Marks in `done` the rows that the server has handled, also if it then throws.
  void RunBatch(const Job& job, const Region& region, std::span<const size_t> batch, std::span<uint8_t> done);

  ClientSettings settings_;
  Rpc rpc_;
  std::vector<Region> regions_;
  bool quorum_has_answered_ = false;
};

}  // namespace lakedex::hbase
