#include "write/tasks/table_site.h"

#include <fmt/format.h>

#include "base/bytes.h"
#include "base/errors.h"
#include "base/interrupt.h"
#include "base/random.h"
#include "storage/locations.h"
#include "write/commit/table_lock.h"
#include "write/commit/transaction.h"

namespace lakedex {

Workspace::Workspace(std::shared_ptr<Storage> table, std::string name)
    : table_(std::move(table)), name_(std::move(name)), is_shared_(!name_.empty() || CurrentWorkers() != nullptr) {}

Workspace::~Workspace() {
  try {
    const Uninterruptible uninterruptible;
    if (heartbeat_) table_->DeleteTree(MarkerFolder(name_));
  } catch (...) {  // NOLINT(bugprone-empty-catch): the next write removes it.
  }
}

Scratch& Workspace::scratch() {
  std::call_once(opened_, [&] {
    if (is_shared_ && name_.empty()) {
      // Digits, as an instant has, but too many to be one.
      name_ = fmt::format("{:020}", Load<uint64_t>(RandomBytes(sizeof(uint64_t)).data()));
      heartbeat_ = StartHeartbeat(*table_, name_);
      table_->WriteFile(JoinPath(MarkerFolder(name_), "scratch"), "");
    }
    scratch_ = is_shared_ ? OpenSharedScratch(table_->Child(MarkerFolder(name_))) : OpenDiskScratch();
  });
  return *scratch_;
}

const std::string& Workspace::name() {
  scratch();
  return name_;
}

TableSite::TableSite(const hudi::Snapshot& table, Options options, std::shared_ptr<Workspace> workspace)
    : table_(&table),
      options_(std::move(options)),
      workspace_(workspace ? std::move(workspace) : std::make_shared<Workspace>(table.shared_storage())) {}

TableSite::TableSite(const Order& order) : options_(order.options) {
  const std::string location = order.site.at("location");
  const std::string workspace = order.site.at("workspace");
  Options for_storage = options_;
  for_storage[kDraftFolderOption] = JoinPath(location, MarkerFolder(workspace));
  const std::shared_ptr<Storage> folder = OpenStorage(location, for_storage);
  if (!folder->Exists(JoinPath(MarkerFolder(workspace), "scratch"))) {
    Fail(ErrorKind::kNotFound,
         "a worker cannot see the driver's files in {}. Put the table where all machines reach it.", location);
  }
  const hudi::TableConfig config(order.site.at("properties"));
  opened_ = RestartIfOvertaken([&] { return std::make_shared<hudi::Snapshot>(folder, config); });
  table_ = opened_.get();
  workspace_ = std::make_shared<Workspace>(folder, workspace);
}

Order TableSite::ToOrder() const {
  Options options = options_;
  options.merge(Options(table_->storage().options()));
  return {.options = std::move(options),
          .site = {{"location", table_->location()},
                   {"properties", table_->config().properties()},
                   {"workspace", workspace_->name()}}};
}

}  // namespace lakedex
