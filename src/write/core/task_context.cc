#include "write/core/task_context.h"

#include "base/interrupt.h"
#include "lakedex/error.h"
#include "lakedex/options.h"
#include "storage/locations.h"
#include "storage/open/open.h"
#include "write/core/writable_table.h"

namespace lakedex {

Workspace::~Workspace() {
  try {
    const Uninterruptible uninterruptible;
    if (claim_) table_->DeleteTree(path_);
  } catch (...) {  // NOLINT(bugprone-empty-catch): the next write removes it.
  }
}

Scratch& Workspace::Open(const WritableSnapshot& table) {
  std::call_once(opened_, [&] {
    if (path_.empty() && table.settings().resources.workers != nullptr) {
      std::tie(path_, claim_) = table.ClaimScratch();
      table_->WriteFile(JoinPath(path_, "scratch"), "");
    }
    scratch_ = path_.empty() ? OpenDiskScratch() : OpenSharedScratch(table_->Child(path_));
  });
  return *scratch_;
}

TaskContext::TaskContext(const WritableSnapshot& table, std::shared_ptr<Workspace> workspace)
    : table_(&table), workspace_(workspace ? std::move(workspace) : std::make_shared<Workspace>(table.folder())) {}

TaskContext::TaskContext(const WorkerRequest& request) {
  const std::string location = request.context.at("location");
  const std::string workspace = request.context.at("workspace");
  Options for_storage = request.options;
  for_storage[kDraftFolderOption] = JoinPath(location, workspace);
  const std::shared_ptr<Storage> folder = OpenStorage(location, for_storage);
  if (!folder->Exists(JoinPath(workspace, "scratch"))) {
    Fail(ErrorKind::kNotFound,
         "a worker cannot see the driver's files in {}. Put the table where all machines reach it.", location);
  }
  const nlohmann::json& table = request.context.at("table");
  opened_ = FindWritableSource(table.at("format"), location)->Reopen(folder, table, request.options, request.resources);
  table_ = opened_.get();
  workspace_ = std::make_shared<Workspace>(folder, workspace);
}

WorkerRequest TaskContext::ToRequest() const {
  Options options = table_->settings().options;
  options.merge(Options(table_->folder()->options()));
  scratch();
  table_->folder()->ForgetListings("");  // The workers are about to add files.
  return {
      .options = std::move(options),
      .resources = resources(),
      .context = {{"location", table_->location()}, {"table", table_->Describe()}, {"workspace", workspace_->path()}}};
}

}  // namespace lakedex
