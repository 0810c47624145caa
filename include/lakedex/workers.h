#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "lakedex/options.h"

namespace lakedex {

/// Other processes that run lakedex's tasks, such as Spark's executors. They must reach the table at the same location,
/// and have the same release of lakedex. Tasks and results are opaque bytes; a task may hold the storage's secrets.
class Workers {
 public:
  virtual ~Workers() = default;
  /// How many tasks run at once.
  virtual int slots() const = 0;
  /// Gives what RunWorkerTask() returns for each task, in order. A task may be run twice, even at the same time.
  virtual std::vector<std::string> Run(const std::vector<std::string>& tasks) = 0;
};

/// While it lives, the writes, compactions, clusterings and index builds that this thread starts are planned and
/// committed here, and otherwise done by the workers. Null stands for none.
class UsingWorkers {
 public:
  explicit UsingWorkers(Workers* workers);
  UsingWorkers(const UsingWorkers&) = delete;
  UsingWorkers& operator=(const UsingWorkers&) = delete;
  ~UsingWorkers();

 private:
  Workers* outer_;
};

/// Rows to write that the workers hold, in parts, such as a DataFrame. Write them while UsingWorkers.
class WorkerRows {
 public:
  virtual ~WorkerRows() = default;
  virtual std::shared_ptr<arrow::Schema> schema() const = 0;
  /// Gives what RunWorkerTask() returns for the task and each part, in order.
  virtual std::vector<std::string> RunOnParts(const std::string& task) = 0;
};

struct WorkerSetting {
  Options defaults;                                ///< For what the driver leaves open, such as `lakedex.threads`.
  std::shared_ptr<arrow::RecordBatchReader> rows;  ///< For RunOnParts(): the rows of the part, and its number.
  int64_t part = 0;
};

/// For a worker to call. It throws only if trying again may help; other failures travel in the result.
std::string RunWorkerTask(std::string_view task, const WorkerSetting& setting = {});

}  // namespace lakedex
