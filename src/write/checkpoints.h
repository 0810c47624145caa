#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace lakedex {

/// Whether this entry of a commit's extraMetadata says how far a stream has got: one of ours, or one of Spark's. Its
/// owner looks for it on the active timeline alone.
inline bool IsCheckpoint(std::string_view name) {
  constexpr std::array kStarts = {"lakedex.txn.", "deltastreamer.checkpoint.", "streamer.checkpoint.",
                                  "_hudi_streaming_sink_checkpoint"};
  return std::ranges::any_of(kStarts, [&](const char* start) { return name.starts_with(start); });
}

}  // namespace lakedex
