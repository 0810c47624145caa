// A kind of index in a shared library. It keeps no index table: for each zone of rows, only which first letters a text
// column has.
//
//   ADD PLUGIN 'build/release/examples/libinitials.so';
//   CREATE INDEX by_initial ON TABLE cities (name) AS 'initials';

#include <arrow/array.h>
#include <arrow/table.h>
#include <lakedex/error.h>
#include <lakedex/plugin.h>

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

  /// A task for each file. Small ones run side by side.
  std::vector<lakedex::BuildTask> BuildTasks(std::vector<lakedex::BuildTask> partitions) const override {
    std::vector<lakedex::BuildTask> tasks;
    for (const lakedex::BuildTask& partition : partitions) {
      for (const std::string& file : partition.files) tasks.push_back({partition.partition, {file}});
    }
    return tasks;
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

LAKEDEX_PLUGIN(host) { host.AddIndexHandler("initials", std::make_shared<InitialsHandler>()); }
