#include "write/stream/dead_letters.h"

#include <fcntl.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "base/option_values.h"
#include "storage/locations.h"

namespace lakedex {

DeadLetters::DeadLetters(const Options& options) : path_(TextOption(options, kDeadLettersOption)) {
  if (path_ && IsUri(*path_)) Reject("the file for dead letters must be a local one, not {}", *path_);
}

void DeadLetters::Add(const Line& line, const std::string& fault) const {
  if (!path_)
    Reject("{}{} To set such lines aside, give --dead-letters FILE (dead_letters=).", fault,
           fault.ends_with('.') ? "" : ".");
  const nlohmann::ordered_json letter = {{"error", fault}, {"line", line.text}};
  const std::string text =
      letter.dump(-1, ' ', /*ensure_ascii=*/false, nlohmann::json::error_handler_t::replace) + "\n";
  const Descriptor file(open(path_->c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666));
  if (!file || write(file.get(), text.data(), text.size()) != std::ssize(text) ||
      (fdatasync(file.get()) != 0 && errno != EINVAL))
    FailWithErrno("write", *path_);
}

}  // namespace lakedex
