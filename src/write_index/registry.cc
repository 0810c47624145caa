#include "write_index/registry.h"

#include <map>
#include <mutex>

#include "base/errors.h"
#include "base/text.h"
#include "source/hudi/snapshot.h"
#include "write_index/built_ins.h"

namespace lakedex {
namespace {

struct Registry {
  std::mutex mutex;
  std::map<std::string, IndexMaker> makers = {
      {"simple", MakeSimpleIndex},
      {"bloom", MakeBloomIndex},
      {"global_simple", MakeGlobalSimpleIndex},
      {"global_bloom", MakeGlobalBloomIndex},
      {"bucket", MakeBucketIndex},
      {"consistent_bucket", MakeConsistentBucketIndex},
      {"record", MakeRecordIndex},
      {"partitioned_record", MakePartitionedRecordIndex},
      {"hbase", MakeHBaseIndex},
  };
};

Registry& TheRegistry() {
  static Registry registry;
  return registry;
}

}  // namespace

void RegisterWriteIndex(const std::string& name, WriteIndexFactory factory) {
  if (name.empty() || name != Lower(name) || !factory) Reject("a write index needs a factory and a name in lower case");
  const std::scoped_lock lock(TheRegistry().mutex);
  if (!TheRegistry().makers.emplace(name, std::move(factory)).second)
    Reject("a write index named '{}' exists already", name);
}

std::vector<std::string> WriteIndexNames() {
  const std::scoped_lock lock(TheRegistry().mutex);
  std::vector<std::string> names;
  for (const auto& [name, maker] : TheRegistry().makers) names.push_back(name);
  return names;
}

IndexMaker FindWriteIndex(const std::string& name) {
  {
    const std::scoped_lock lock(TheRegistry().mutex);
    if (const auto found = TheRegistry().makers.find(name); found != TheRegistry().makers.end()) return found->second;
  }
  const std::vector<std::string> names = WriteIndexNames();
  Reject("there is no write index '{}'.{} The indexes are: {}.", name, DidYouMean(name, names), Join(names, ", "));
}

}  // namespace lakedex
