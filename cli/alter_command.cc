#include <fmt/format.h>

#include <memory>
#include <nlohmann/json.hpp>

#include "commands.h"
#include "lakedex/lakedex.h"
#include "terminal.h"

namespace lakedex::cli {
namespace {

struct AlterArguments {
  TableArgument table;
  Options options;
  Alteration alteration;
  bool json = false;
};

std::pair<std::string, std::string> CutAtEquals(const std::string& flag, const std::string& text) {
  const size_t mark = text.find('=');
  if (mark == std::string::npos) throw CLI::ValidationError(flag, "'" + text + "' has no =");
  return {text.substr(0, mark), text.substr(mark + 1)};
}

void AddPairFlag(CLI::App& command, const std::string& flag, const std::string& form, const std::string& description,
                 const std::function<void(const std::string&, const std::string&)>& take) {
  const auto take_each = [=](const std::vector<std::string>& texts) {
    for (const std::string& text : texts) std::apply(take, CutAtEquals(flag, text));
  };
  command.add_option_function<std::vector<std::string>>(flag, take_each, description)
      ->allow_extra_args(false)
      ->type_name(form);
}

}  // namespace

void AddAlterCommand(CLI::App& app) {
  const auto arguments = std::make_shared<AlterArguments>();
  Alteration& alteration = arguments->alteration;
  CLI::App* alter =
      AddTableCommand(app, "alter", "Add, rename and drop columns, or change their types", arguments->table);
  AddPairFlag(
      *alter, "--add", "NAME=TYPE[=VALUE]", "A new column, with the value that the stored rows get",
      [&](const std::string& name, const std::string& type) {
        const size_t mark = type.find('=');
        alteration.add.push_back({name, type.substr(0, mark),
                                  mark == std::string::npos ? std::nullopt : std::optional(type.substr(mark + 1))});
      });
  AddPairFlag(*alter, "--rename", "OLD=NEW", "A column's new name",
              [&](const std::string& old_name, const std::string& name) { alteration.rename[old_name] = name; });
  AddListFlag(*alter, "--drop", alteration.drop, "Columns to remove");
  AddPairFlag(*alter, "--type", "NAME=TYPE", "A column's new type, such as bigint or decimal(12,4)",
              [&](const std::string& name, const std::string& type) { alteration.types[name] = type; });
  AddOptionsFlag(*alter, arguments->options);
  AddJsonFlag(*alter, arguments->json);
  alter->callback([arguments] {
    const Commit commit = arguments->table.Open(arguments->options).Alter(arguments->alteration);
    for (const std::string& warning : commit.warnings) Tell("warning: " + warning);
    if (arguments->json) return PrintJson({{"instant", *commit.instant}, {"files_written", commit.files_written}});
    Tell(fmt::format("Committed {}: {} rewritten", *commit.instant, Count(commit.files_written, "file")));
  });
}

}  // namespace lakedex::cli
