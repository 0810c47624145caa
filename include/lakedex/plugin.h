#pragma once

#include <memory>
#include <string>

#include "lakedex/index_handler.h"

/// A plug-in is a shared library, built with these headers and the same Arrow, that defines LAKEDEX_PLUGIN(host) { ...
/// }. It links to nothing of lakedex. Only `ADD PLUGIN` and LoadPlugin() load one, never a name that a table holds.
namespace lakedex {

class PluginHost {
 public:
  virtual ~PluginHost() = default;
  /// As RegisterIndexHandler().
  virtual void AddIndexHandler(const std::string& kind, std::shared_ptr<const IndexHandler> handler) = 0;
};

/// For the rest of the process. Loading one again does nothing.
void LoadPlugin(const std::string& path);

}  // namespace lakedex

/// The number changes whenever a plug-in has to be built again.
#define LAKEDEX_PLUGIN(host)                                               \
  extern "C" __attribute__((visibility("default"))) void lakedex_plugin_1( \
      lakedex::PluginHost& host)  // NOLINT(bugprone-macro-parentheses)
