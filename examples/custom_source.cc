// A table format of one's own. Here a table is a folder with a file named "catalog.txt", whose lines each add a CSV
// file and give its day. Version N is the first N lines.

#include <arrow/scalar.h>
#include <arrow/table.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <iostream>

#include "lakedex/lakedex.h"

namespace {

namespace fs = std::filesystem;

class DaySplit final : public lakedex::SourceSplit {
 public:
  DaySplit(const fs::path& file, std::string day)
      : SourceSplit({.location = file, .format = "csv", .size_bytes = static_cast<int64_t>(fs::file_size(file))}),
        day_(std::move(day)) {}

  /// Enough for lakedex to fill in the column, and to skip the file when a filter rules out its day.
  std::shared_ptr<arrow::Scalar> PartitionValue(int column) const override {
    return column == 0 ? arrow::MakeScalar(day_) : nullptr;
  }

 private:
  std::string day_;
};

class CatalogSnapshot final : public lakedex::SourceSnapshot {
 public:
  CatalogSnapshot(const fs::path& folder, size_t last_version) {
    std::ifstream catalog(folder / "catalog.txt");
    for (std::string name, day; listing_.splits.size() < last_version && catalog >> name >> day;) {
      listing_.splits.push_back(std::make_shared<DaySplit>(folder / name, day));
    }
  }

  std::string version() const override { return std::to_string(listing_.splits.size()); }
  std::shared_ptr<arrow::Schema> schema() const override {
    return arrow::schema({{"day", arrow::utf8()}, {"city", arrow::utf8()}, {"fare", arrow::float64()}});
  }
  lakedex::SplitListing Splits(const lakedex::SplitFilter& /*filter*/) const override { return listing_; }

 private:
  lakedex::SplitListing listing_;
};

class CatalogSource final : public lakedex::Source {
 public:
  bool Recognizes(const std::string& location, const lakedex::Options& /*options*/) const override {
    return fs::exists(fs::path(location) / "catalog.txt");
  }

  std::shared_ptr<const lakedex::SourceSnapshot> Open(const std::string& location, const lakedex::Options& /*options*/,
                                                      const std::optional<lakedex::Version>& as_of) const override {
    return std::make_shared<CatalogSnapshot>(location, as_of ? std::stoul(std::get<std::string>(*as_of)) : SIZE_MAX);
  }
};

}  // namespace

int main() {
  const fs::path folder = fs::temp_directory_path() / ("lakedex-custom-source-" + std::to_string(getpid()));
  fs::create_directory(folder);
  std::ofstream(folder / "a.csv") << "city,fare\nOslo,12.5\nLima,7\n";
  std::ofstream(folder / "b.csv") << "city,fare\nOslo,31\nPune,4\n";
  std::ofstream(folder / "catalog.txt") << "a.csv monday\nb.csv tuesday\n";

  lakedex::RegisterSource("catalog", std::make_shared<CatalogSource>());

  const lakedex::Table table = lakedex::Table::Open(folder);
  const lakedex::Scan scan = table.NewScan({.where = "day = 'tuesday' AND fare > 10"});
  std::cout << scan.ToTable()->ToString();
  const lakedex::Explanation explanation = scan.Explain();
  const int64_t earlier_rows = table.NewScan({.as_of = "1"}).ToTable()->num_rows();
  fs::remove_all(folder);
  return table.format() == "catalog" && explanation.rows == 1 && explanation.files_skipped == 1 && earlier_rows == 2
             ? 0
             : 1;
}
