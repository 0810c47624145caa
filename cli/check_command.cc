#include <fmt/format.h>

#include <array>
#include <memory>
#include <nlohmann/json.hpp>

#include "commands.h"
#include "lakedex/table.h"
#include "terminal.h"

namespace lakedex::cli {
namespace {

constexpr int kProblemsRemain = 3;

Json ToJson(const CheckReport& report) {
  Json problems = Json::array();
  for (const Problem& problem : report.problems) {
    problems.push_back({{"kind", problem.kind},
                        {"path", problem.path},
                        {"count", problem.count},
                        {"message", problem.message},
                        {"repaired", problem.repaired}});
  }
  return {{"ok", report.ok},
          {"files_checked", report.files_checked},
          {"keys_checked", report.keys_checked},
          {"problems", problems}};
}

void Print(const CheckReport& report, bool repairs) {
  std::string outcome = report.problems.empty() ? "no problems" : Count(std::ssize(report.problems), "problem");
  if (!report.problems.empty()) {
    const std::array<Heading, 5> headings = {{{"problem"}, {"count", true}, {"state"}, {"path"}, {"detail"}}};
    std::vector<std::vector<std::string>> rows;
    for (const Problem& problem : report.problems) {
      rows.push_back({problem.kind, std::to_string(problem.count), problem.repaired ? "repaired" : "found",
                      problem.path, problem.message});
    }
    PrintColumns(headings, std::move(rows));
    FlushOutput();
    if (repairs) outcome += report.ok ? ", now repaired" : ", not all repaired";
    const auto has = [&](std::initializer_list<std::string_view> kinds) {
      return std::ranges::find_first_of(report.problems, kinds, {}, &Problem::kind) != report.problems.end();
    };
    if (!repairs && has({"file_list", "record_index", "key_index", "index_entry"}))
      outcome += ". Add --mend-indexes to mend the indexes";
    if (!repairs && has({"doubled_key", "wrong_bucket", "key_footer"}))
      outcome += ". Add --repair to rewrite the files; of a doubled key, it deletes all rows but one";
  }
  Tell(fmt::format("Checked {} in {}: {}", Count(report.keys_checked, "key"), Count(report.files_checked, "file"),
                   outcome));
}

}  // namespace

void AddCheckCommand(CLI::App& app) {
  struct Arguments {
    TableArgument table;
    Options options;
    bool repair = false;
    bool mend_indexes = false;
    bool json = false;
  };
  const auto arguments = std::make_shared<Arguments>();
  CLI::App* command =
      AddTableCommand(app, "check", "Find doubled keys, missing files and wrong index entries", arguments->table);
  command->add_flag("--repair", arguments->repair, "Mend what can be mended; of a doubled key, one row stays");
  command->add_flag("--mend-indexes", arguments->mend_indexes, "Mend the indexes alone, and delete no row")
      ->excludes("--repair");
  for (const auto& [flag, option] : {std::pair("--key", "hoodie.datasource.write.recordkey.field"),
                                     std::pair("--precombine", "hoodie.datasource.write.precombine.field")}) {
    command
        ->add_option_function<std::string>(
            flag, [arguments, name = option](const std::string& columns) { arguments->options[name] = columns; },
            "For a table that does not record it")
        ->type_name("COLUMNS");
  }
  command->footer("Exits with 3 if the table has a problem that was not repaired.");
  AddOptionsFlag(*command, arguments->options);
  AddJsonFlag(*command, arguments->json);
  command->callback([=] {
    const Table table = arguments->table.Open(arguments->options);
    const CheckReport report = arguments->mend_indexes ? table.MendIndexes() : table.Check(arguments->repair);
    arguments->json ? PrintJson(ToJson(report)) : Print(report, arguments->repair || arguments->mend_indexes);
    if (report.ok && report.keys_checked == 0 && report.files_checked > 0 && table.format() != "hudi")
      Tell("The table records no key. To look for doubled keys, give --key.");
    FlushOutput();
    if (!report.ok) throw CLI::RuntimeError(kProblemsRemain);
  });
}

}  // namespace lakedex::cli
