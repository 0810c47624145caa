#include <fmt/format.h>

#include <fstream>
#include <memory>

#include "commands.h"
#include "report/sections.h"
#include "report/style.h"

namespace lakedex::cli {
namespace {

std::string NameOfTable(const Table& table) { return table.path().substr(table.path().rfind('/') + 1); }

std::string ReportOn(const Table& table) {
  const Survey survey(table);
  Html body = Html::Element("h1", NameOfTable(table)) + Paragraph(table.path());
  for (const auto section : {SummarySection, UpkeepSection, TimelineSection, PartitionsSection, FileGroupsSection,
                             IndexesSection, RangesSection, SettingsSection})
    body += section(survey);
  return Html::Page(NameOfTable(table), kReportStyle, body);
}

}  // namespace

void AddReportCommand(CLI::App& app) {
  struct Arguments {
    TableArgument table;
    Options options;
    std::string output = "report.html";
  };
  const auto arguments = std::make_shared<Arguments>();
  CLI::App* command = AddTableCommand(app, "report", "Write a picture of a table as one HTML page", arguments->table);
  command->add_option("--output", arguments->output, "By default report.html; - is standard output")->type_name("FILE");
  AddIndexLocationFlag(*command, arguments->options);
  AddOptionsFlag(*command, arguments->options);
  command->callback([arguments] {
    const std::string page = ReportOn(arguments->table.Open(arguments->options));
    if (arguments->output == "-") return fmt::print("{}", page);
    if (!(std::ofstream(arguments->output) << page).flush())
      throw Error(ErrorKind::kIo, fmt::format("cannot write {}. Name another file with --output.", arguments->output));
    Tell("Wrote " + arguments->output);
  });
}

}  // namespace lakedex::cli
