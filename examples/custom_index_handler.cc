// A kind of secondary index of your own: for each zone of rows, it keeps which first letters a text column has.

#include <arrow/array.h>
#include <arrow/table.h>
#include <lakedex/lakedex.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>

namespace {

void AddInitials(const arrow::Array& column, std::string& initials) {
  const auto& texts = static_cast<const arrow::StringArray&>(column);
  for (int64_t row = 0; row < texts.length(); ++row) {
    const char initial = texts.IsValid(row) && texts.value_length(row) > 0 ? texts.GetView(row)[0] : '\0';
    if (initials.find(initial) == std::string::npos) initials += initial;
  }
}

class InitialsHandler final : public lakedex::IndexHandler {
 public:
  void Check(const lakedex::IndexDefinition& /*definition*/, const arrow::Schema& indexed) const override {
    if (indexed.num_fields() == 1 && indexed.field(0)->type()->id() == arrow::Type::STRING) return;
    throw lakedex::Error(lakedex::ErrorKind::kInvalidArgument, "an initials index takes one text column");
  }

  int SummaryParts(const arrow::Schema& /*indexed*/) const override { return 1; }

  std::vector<std::string> Summarize(const arrow::Table& zone) const override {
    std::string initials;
    for (const auto& chunk : zone.column(0)->chunks()) AddInitials(*chunk, initials);
    return {initials};
  }

  std::function<bool(const Summary&)> Matcher(const lakedex::SplitFilter& filter) const override {
    const std::shared_ptr<arrow::Array> values = filter.Values({0});
    if (!values) return nullptr;  // The filter lists no values, so any zone may match.
    std::string wanted;
    AddInitials(*values, wanted);
    return [wanted](const Summary& summary) { return summary(0).find_first_of(wanted) != std::string_view::npos; };
  }
};

}  // namespace

int main() {
  lakedex::RegisterIndexHandler("initials", std::make_shared<InitialsHandler>());

  std::string folder = (std::filesystem::temp_directory_path() / "cities-XXXXXX").string();
  if (mkdtemp(folder.data()) == nullptr) return EXIT_FAILURE;
  std::ofstream(folder + "/a.csv") << "city\nAccra\nOslo\nZagreb\n";
  std::ofstream(folder + "/b.csv") << "city\nAccra\nLima\nZagreb\n";

  const lakedex::Table table = lakedex::Table::Open(folder);
  table.CreateIndex({.name = "by_initial", .columns = {"city"}, .kind = "initials"});
  const lakedex::Explanation scan = table.NewScan({.where = "city = 'Lima'"}).Explain();
  std::cout << scan.plan << "\n";
  std::filesystem::remove_all(folder);
  return scan.rows == 1 && scan.files_skipped == 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
