#include <arrow/table.h>
#include <gmock/gmock.h>

#include <filesystem>

#include "lakedex/lakedex.h"
#include "support/scratch_folder.h"

namespace lakedex {
namespace {

/// One CSV file, of which some rows count as deleted.
class SoftDeletes final : public SourceSnapshot {
 public:
  explicit SoftDeletes(std::string file) : file_(std::move(file)) {}

  static constexpr std::string_view kRows = "city,is_deleted\nOslo,false\nOslo,true\nLima,true\n";

  std::shared_ptr<arrow::Schema> schema() const override {
    return arrow::schema({{"city", arrow::utf8()}, {"is_deleted", arrow::boolean()}});
  }
  std::string RowCondition() const override { return "NOT is_deleted"; }
  SplitListing Splits(const SplitFilter& /*filter*/) const override {
    const SplitFile file = {.location = file_, .format = "csv", .size_bytes = std::ssize(kRows)};
    return {.splits = {std::make_shared<SourceSplit>(file)}};
  }

 private:
  std::string file_;
};

class SoftDeleteSource final : public Source {
 public:
  bool Recognizes(const std::string& location, const Options& /*options*/) const override {
    return std::filesystem::exists(location + "/soft_deletes.csv");
  }
  std::shared_ptr<const SourceSnapshot> Open(const std::string& location, const Options& /*options*/,
                                             const std::optional<Version>& /*as_of*/) const override {
    return std::make_shared<SoftDeletes>(location + "/soft_deletes.csv");
  }
};

TEST(RowCondition, HidesRowsFromAnIndexAndBarsItsJoin) {
  RegisterSource("soft_deletes", std::make_shared<SoftDeleteSource>());
  const ScratchFolder folder;
  folder->PutIfAbsent("soft_deletes.csv", SoftDeletes::kRows);
  const Table table = Table::Open(folder->Locate(""));
  table.CreateIndex({.name = "by_city", .columns = {"city"}, .include = {"is_deleted"}});

  EXPECT_EQ(
      table.NewScan({.columns = {{"city"}}, .where = "city = 'Oslo'", .indexes = {"by_city"}}).ToTable()->num_rows(),
      1);
  EXPECT_THAT([&] { table.Join(table, {"city"}); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("hides some stored rows")));
}

}  // namespace
}  // namespace lakedex
