#pragma once

#include <cstdint>
#include <functional>
#include <future>

/// The requests of uploads, which run in the background. A process bounds their number, and the bytes that they hold.
namespace lakedex::s3 {

using Transfer = std::shared_future<void>;

/// Starts `work` on a thread of its own, once there is room for it and the `held_bytes` that it frees by ending. It may
/// wait for a transfer that was started before it, and heeds the caller's limits and interrupts.
Transfer StartTransfer(int64_t held_bytes, std::function<void()> work);

/// Waits for the end of a transfer, however it ends.
void AwaitEnd(const Transfer& transfer);
/// Waits likewise, and throws what the transfer threw.
void AwaitSuccess(const Transfer& transfer);

}  // namespace lakedex::s3
