#include <map>

#include "help.h"

namespace lakedex::cli {
namespace {

/// What follows each command's name. A test runs them all.
const std::map<std::string, std::string> kExamples = {
    {"lakedex", "write trips trips.parquet --key id"},
    {"lakedex write", "trips trips.parquet --key id --precombine ts --partition-by day"},
    {"lakedex delete", "trips --where \"rider = 'rider-7'\""},
    {"lakedex update", "trips --set \"fare=fare * 2\" --where \"city = 'Oslo'\""},
    {"lakedex describe", "trips"},
    {"lakedex read", "trips --columns id,fare --where \"fare > 10\" --format csv"},
    {"lakedex alter", "trips --add tip=double"},
    {"lakedex changes", "trips --since 20260131093000123 --format csv"},
    {"lakedex explain", "trips --where \"rider = 'rider-7'\""},
    {"lakedex history", "trips"},
    {"lakedex files", "trips --json"},
    {"lakedex report", "trips --output trips.html"},
    {"lakedex clean", "trips --dry-run -o hoodie.clean.commits.retained=5"},
    {"lakedex archive", "trips --dry-run"},
    {"lakedex compact", "trips --memory-limit 2GB"},
    {"lakedex cluster", "trips --sort-by city,fare --zorder"},
    {"lakedex rollback", "trips --dry-run"},
    {"lakedex savepoint", "create trips"},
    {"lakedex savepoint create", "trips --comment \"before the backfill\""},
    {"lakedex savepoint delete", "trips 20260131093000123"},
    {"lakedex savepoint list", "trips"},
    {"lakedex restore", "trips 20260131093000123"},
    {"lakedex check", "trips --repair"},
    {"lakedex index", "list trips"},
    {"lakedex index create", "trips by_city --on city --include ts,fare"},
    {"lakedex index list", "trips"},
    {"lakedex index show", "trips by_rider"},
    {"lakedex index refresh", "trips by_rider"},
    {"lakedex index optimize", "trips by_rider"},
    {"lakedex index drop", "trips by_rider --purge"},
    {"lakedex index restore", "trips by_driver"},
    {"lakedex index vacuum", "trips by_driver"},
    {"lakedex index advise", "trips --where \"city = 'Oslo'\" --columns fare"},
    {"lakedex sql", "--warehouse warehouse -e \"SHOW TABLES\""},
    {"lakedex sync", "trips --warehouse warehouse"},
    {"lakedex completion", "bash >> ~/.bashrc"},
};

void AddExamples(CLI::App& command, const std::string& words) {
  const std::string remarks = command.get_footer().empty() ? "" : command.get_footer() + "\n\n";
  command.footer(remarks + "Example:\n  " + words + " " + kExamples.at(words));
  for (CLI::App* below : command.get_subcommands({})) {
    if (!below->get_name().empty()) AddExamples(*below, words + " " + below->get_name());
  }
}

}  // namespace

void AddExamples(CLI::App& app) { AddExamples(app, app.get_name()); }

}  // namespace lakedex::cli
