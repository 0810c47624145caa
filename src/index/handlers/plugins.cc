#include <dlfcn.h>

#include <filesystem>
#include <mutex>
#include <set>

#include "base/errors.h"
#include "index/handlers/registry.h"
#include "lakedex/plugin.h"

namespace lakedex {
namespace {

class Host final : public PluginHost {
 public:
  void AddIndexHandler(const std::string& kind, std::shared_ptr<const IndexHandler> handler) override {
    RegisterIndexHandler(kind, std::move(handler));
  }
};

}  // namespace

void LoadPlugin(const std::string& path) {
  static std::mutex mutex;
  static std::set<void*> loaded;
  const std::scoped_lock lock(mutex);
  if (path.empty() || path.find('\0') != std::string::npos) Reject("the plug-in's path is empty or holds a NUL byte");
  // A bare name would be looked for among the system's libraries.
  void* library = dlopen(std::filesystem::absolute(path).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) Reject("cannot load the plug-in: {}", dlerror());
  if (loaded.contains(library)) return;
  auto* start = reinterpret_cast<void (*)(PluginHost&)>(dlsym(library, "lakedex_plugin_1"));
  if (start == nullptr)
    Reject("{} is no plug-in for this lakedex. Build it with LAKEDEX_PLUGIN from lakedex/plugin.h.", path);
  Host host;
  start(host);
  loaded.insert(library);
}

}  // namespace lakedex
