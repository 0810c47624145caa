#include "storage/lock_wait.h"

#include "base/backoff.h"
#include "base/errors.h"
#include "base/option_values.h"

namespace lakedex {

std::unique_ptr<StorageLock> WaitForLock(const Storage& folder, std::string_view obstacle,
                                         const std::function<std::unique_ptr<StorageLock>()>& attempt) {
  using std::chrono::milliseconds;
  constexpr int64_t kDefaultWaitMillis = 600'000;  // Twice what the lock of a Spark that died takes to lapse.
  const milliseconds patience(IntegerOption(folder.options(), kLockWaitOption, 0).value_or(kDefaultWaitMillis));
  const auto start = std::chrono::steady_clock::now();
  Backoff backoff =
      folder.is_remote() ? Backoff(milliseconds(20), milliseconds(500)) : Backoff(milliseconds(1), milliseconds(10));
  while (true) {
    if (std::unique_ptr<StorageLock> lock = attempt()) return lock;
    if (std::chrono::floor<milliseconds>(std::chrono::steady_clock::now() - start) >= patience) {
      Fail(ErrorKind::kConflict, "cannot use {} after waiting {} ms: {}. Try again later, or raise {}.",
           folder.Locate(""), patience.count(), obstacle, kLockWaitOption);
    }
    backoff.Wait();
  }
}

}  // namespace lakedex
