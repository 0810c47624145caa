#pragma once

#include <memory>
#include <string>

#include "lakedex/index_handler.h"

namespace lakedex {

/// Throws, listing the known kinds, if there is no such handler.
std::shared_ptr<const IndexHandler> FindIndexHandler(const std::string& kind);

/// For the rest of the process. Loading one again does nothing.
void LoadPlugin(const std::string& path);

std::shared_ptr<const IndexHandler> MakeCompactHandler();
std::shared_ptr<const IndexHandler> MakeBitmapHandler();
std::shared_ptr<const IndexHandler> MakeZOrderHandler();
std::shared_ptr<const IndexHandler> MakeSkippingHandler();

}  // namespace lakedex
