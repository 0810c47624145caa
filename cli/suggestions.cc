#include <fmt/format.h>

#include <cstdlib>
#include <map>
#include <memory>
#include <sstream>

#include "help.h"
#include "lakedex/error.h"
#include "terminal.h"

namespace lakedex::cli {
namespace {

/// Each has the shell ask this program, with the line so far in COMP_LINE.
const std::map<std::string, std::string> kCompletionScripts = {
    {"bash", "complete -o default -C 'lakedex completion --answer --' lakedex"},
    {"zsh",
     "autoload -U +X bashcompinit && bashcompinit\ncomplete -o default -C 'lakedex completion --answer --' lakedex"},
    {"fish", "complete -c lakedex -a '(COMP_LINE=(commandline -cp) lakedex completion --answer)'"},
};

/// The command's flags, or else the commands under it.
std::vector<std::string> WordsOf(const CLI::App& command, bool flags) {
  std::vector<std::string> words;
  for (const CLI::Option* option : command.get_options()) {
    if (!flags || option->get_group().empty()) continue;
    for (const std::string& name : option->get_lnames()) words.push_back("--" + name);
  }
  for (const CLI::App* below : command.get_subcommands({})) {
    if (below->get_name().empty()) {  // A group of flags.
      std::ranges::move(WordsOf(*below, flags), std::back_inserter(words));
    } else if (!flags) {
      words.push_back(below->get_name());
    }
  }
  return words;
}

/// Where it prints nothing, the shell offers files.
void PrintCompletions(const CLI::App& app) {
  const char* whole = std::getenv("COMP_LINE");   // NOLINT(concurrency-mt-unsafe)
  const char* point = std::getenv("COMP_POINT");  // NOLINT(concurrency-mt-unsafe)
  const std::string line = std::string(whole != nullptr ? whole : "")
                               .substr(0, point != nullptr ? std::strtoul(point, nullptr, 10) : std::string::npos);
  const std::string begun = line.substr(line.rfind(' ') + 1);
  const CLI::App* command = &app;
  std::istringstream finished(line.substr(0, line.size() - begun.size()));
  for (std::string word; finished >> word;) {
    const auto named = command->get_subcommands([&](const CLI::App* below) { return below->get_name() == word; });
    if (!named.empty()) command = named[0];
  }
  for (const std::string& word : WordsOf(*command, /*flags=*/begun.starts_with('-'))) {
    if (word.starts_with(begun)) fmt::print("{}\n", word);
  }
}

}  // namespace

void TellBadUsage(const CLI::App& app, const CLI::ParseError& error) {
  const CLI::App* command = &app;
  std::string words = app.get_name();
  while (!command->get_subcommands().empty() && !command->get_subcommands()[0]->get_name().empty()) {
    command = command->get_subcommands()[0];
    words += " " + command->get_name();
  }
  std::string fault = error.what();
  // A mistyped word often shows only as a required one that is missing.
  if (const std::vector<std::string> unknown = app.remaining(/*recurse=*/true); !unknown.empty()) {
    const std::string word = unknown[0].substr(0, unknown[0].find('='));
    const bool is_flag = word.starts_with("--");
    const std::vector<std::string> known = WordsOf(*command, is_flag);
    if (!known.empty())
      fault = fmt::format("`{}` has no {} '{}'.{}", words, word.starts_with('-') ? "flag" : "command", word,
                          DidYouMean(word, known));
  }
  Tell("error: " + fault);
  Tell(fmt::format("See `{} --help`.", words));
}

void AddCompletionCommand(CLI::App& app) {
  const auto words = std::make_shared<std::vector<std::string>>();
  CLI::App* command = app.add_subcommand("completion", "Print what makes a shell complete commands and flags");
  command->add_option("SHELL", *words, "bash, zsh or fish")->type_name("");
  const CLI::Option* answer = command->add_flag("--answer")->group("");
  command->callback([&app, words, answer] {
    if (answer->count() > 0) return PrintCompletions(app);
    if (words->size() != 1 || !kCompletionScripts.contains(words->front()))
      throw CLI::ValidationError("SHELL", "give one of bash, zsh and fish");
    fmt::print("{}\n", kCompletionScripts.at(words->front()));
  });
}

}  // namespace lakedex::cli
