#include <arrow/scalar.h>
#include <arrow/table.h>

#include <memory>

#include "commands.h"
#include "lakedex/table.h"
#include "terminal.h"

namespace lakedex::cli {
namespace {

struct ReadArguments {
  std::string table;
  std::vector<std::string> columns;
  std::string as_of;
  bool meta = false;
};

void RunRead(const ReadArguments& arguments) {
  ScanOptions options = {.meta = arguments.meta};
  if (!arguments.columns.empty()) options.columns = arguments.columns;
  if (!arguments.as_of.empty()) options.as_of = arguments.as_of;
  const auto table = Table::Open(arguments.table).NewScan(options).ToTable();
  std::vector<Heading> headings;
  std::vector<std::vector<std::string>> rows(table->num_rows());
  for (int i = 0; i < table->num_columns(); ++i) {
    headings.push_back({table->field(i)->name(), arrow::is_numeric(table->field(i)->type()->id())});
    for (int64_t row = 0; row < table->num_rows(); ++row) {
      rows[row].push_back((*table->column(i)->GetScalar(row))->ToString());
    }
  }
  PrintColumns(headings, std::move(rows));
}

}  // namespace

void AddReadCommands(CLI::App& app) {
  const auto arguments = std::make_shared<ReadArguments>();
  CLI::App* read = AddTableCommand(app, "read", "Print a table's rows", arguments->table);
  AddListFlag(*read, "--columns", arguments->columns, "Only these columns");
  read->add_option("--as-of", arguments->as_of, "An earlier version");
  read->add_flag("--meta", arguments->meta, "Add Hudi's _hoodie_* columns");
  read->callback([arguments] { RunRead(*arguments); });
}

}  // namespace lakedex::cli
