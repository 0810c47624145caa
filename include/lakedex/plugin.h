#pragma once

#include <memory>
#include <string>

#include "lakedex/index_handler.h"

/// A plug-in is a shared library, built with these headers and the same Arrow, that defines the function
/// LAKEDEX_PLUGIN(host). It links to nothing of lakedex, and is loaded only on request, never by a name in a table.
namespace lakedex {

class PluginHost {
 public:
  virtual ~PluginHost() = default;
  /// As RegisterIndexHandler().
  virtual void AddIndexHandler(const std::string& kind, std::shared_ptr<const IndexHandler> handler) = 0;
};

}  // namespace lakedex

/// The number changes whenever a plug-in has to be built again.
#define LAKEDEX_PLUGIN(host)                                               \
  extern "C" __attribute__((visibility("default"))) void lakedex_plugin_1( \
      lakedex::PluginHost& host)  // NOLINT(bugprone-macro-parentheses)
