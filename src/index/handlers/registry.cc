#include "index/handlers/registry.h"

#include <map>
#include <mutex>

#include "base/errors.h"
#include "base/text.h"

namespace lakedex {
namespace {

/// The indexed values and where their rows are, and nothing else. With included columns it would be a covering index,
/// which is a handler with all the defaults.
class LocatorHandler final : public IndexHandler {
 public:
  void Check(const IndexDefinition& definition, const arrow::Schema& /*indexed*/) const override {
    if (!definition.include.empty())
      Reject("a locator index includes no columns. Leave them out, or make it covering.");
  }
};

struct Registry {
  std::mutex mutex;
  std::map<std::string, std::shared_ptr<const IndexHandler>> handlers = {
      {"bitmap", MakeBitmapHandler()},
      {"compact", MakeCompactHandler()},
      {"covering", std::make_shared<IndexHandler>()},
      {"locator", std::make_shared<LocatorHandler>()},
      {"skipping", MakeSkippingHandler()},
      {"zorder", MakeZOrderHandler()},
  };
};

Registry& TheRegistry() {
  static Registry registry;
  return registry;
}

}  // namespace

void RegisterIndexHandler(const std::string& kind, std::shared_ptr<const IndexHandler> handler) {
  if (kind.empty() || kind != Lower(kind) || !handler)
    Reject("a kind of index needs a handler and a name in lower case");
  const std::scoped_lock lock(TheRegistry().mutex);
  if (!TheRegistry().handlers.emplace(kind, std::move(handler)).second)
    Reject("the kind of index '{}' exists already", kind);
}

std::vector<std::string> IndexKinds() {
  const std::scoped_lock lock(TheRegistry().mutex);
  std::vector<std::string> kinds;
  for (const auto& [kind, handler] : TheRegistry().handlers) kinds.push_back(kind);
  return kinds;
}

std::shared_ptr<const IndexHandler> FindIndexHandler(const std::string& kind) {
  {
    const std::scoped_lock lock(TheRegistry().mutex);
    if (const auto found = TheRegistry().handlers.find(kind); found != TheRegistry().handlers.end())
      return found->second;
  }
  const std::vector<std::string> kinds = IndexKinds();
  Reject("there is no kind of index '{}'.{} The kinds are: {}.", kind, DidYouMean(kind, kinds), Join(kinds, ", "));
}

}  // namespace lakedex
