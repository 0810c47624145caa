#pragma once

#include <functional>

#include "format/parquet/writer.h"

namespace lakedex::pq {

inline void WriteFile(Storage& storage, std::string_view name, const std::shared_ptr<const Layout>& layout,
                      const WriterOptions& options, const std::function<void(Writer&)>& fill) {
  const auto out = storage.Create(name);
  Writer writer(*out, layout, options);
  fill(writer);
  writer.Finish({});
}

}  // namespace lakedex::pq
