#include <sys/auxv.h>
#include <unistd.h>

#include <filesystem>

#include "commands.h"
#include "lakedex/error.h"

namespace lakedex::cli {
namespace {

namespace fs = std::filesystem;

/// The interpreter beside this command or beside a link to it, which is the one that has the package.
std::string FindPython() {
  std::error_code error;
  fs::path command = reinterpret_cast<const char*>(getauxval(AT_EXECFN));  // NOLINT(performance-no-int-to-ptr)
  for (; !error; command = command.parent_path() / fs::read_symlink(command, error)) {
    const fs::path python = fs::absolute(command).parent_path() / "python3";
    if (access(python.c_str(), X_OK) == 0) return python;
  }
  return "python3";
}

}  // namespace

void RunInPython(const std::string& function, std::vector<std::string> arguments, const Options& options) {
  const std::string python = FindPython();
  // With -m, a folder named lakedex in the current one would pass for the package.
  const std::string start =
      "import sys; sys.path[:] = filter(None, sys.path); from lakedex import _shell; sys.exit(_shell.";
  arguments.insert(arguments.begin(), {python, "-c", start + function + "(*sys.argv[1:]))"});
  for (const auto& [name, value] : options) arguments.insert(arguments.end(), {name, value});
  std::vector<char*> pointers;
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  execvp(python.c_str(), pointers.data());
  throw Error(ErrorKind::kNotFound, "this command needs Python with the lakedex package, and cannot start " + python);
}

}  // namespace lakedex::cli
