// Page indexes as other writers leave them, made by editing our own in place.

#include "format/parquet/page_index.h"

#include <arrow/table.h>
#include <gmock/gmock.h>

#include "base/errors.h"
#include "format/parquet/edit.h"
#include "format/parquet/file_checks.h"
#include "format/parquet/spec.h"
#include "format/parquet/stored_bounds.h"
#include "format/parquet/write_file.h"
#include "support/json_rows.h"
#include "support/scratch_folder.h"

namespace lakedex::pq {
namespace {

using testing::ElementsAre;
using thrift::Value;

constexpr WriterOptions kSmallPages = {.page_rows = 2};

class PageIndexTest : public testing::Test {
 protected:
  PageIndexTest() {
    const TablePtr rows = Rows("[[1], [2], [null], [null], [5], [null], [7], [8]]");
    WriteFile(*folder_, "parent", Layout::For(*rows->schema()), kSmallPages,
              [&](Writer& writer) { writer.Append(*rows); });
  }

  static TablePtr Rows(std::string_view json) { return RowsFromJson(arrow::struct_({{"n", arrow::int64()}}), json); }

  /// The index must keep its length.
  void EditIndex(int16_t at_field, int16_t bytes_field, const std::function<void(Value&)>& edit) {
    const File file(*folder_, "parent");
    const Value& stored = file.row_groups()[0].chunks[0];
    Value index = ReadPageIndex(file, stored, at_field, bytes_field).value_or(Value());
    edit(index);
    std::string edited;
    index.AppendTo(edited);
    ASSERT_EQ(std::ssize(edited), stored[bytes_field].number());
    folder_->Put("parent", folder_->Read("parent").replace(stored[at_field].number(), edited.size(), edited));
  }

  void MarkEveryPageAsNull() {
    EditIndex(chunk::kColumnIndexAt, chunk::kColumnIndexBytes, [](Value& index) {
      index.Set(column_index::kAllNull, Value::List(thrift::Type::kBool, std::vector(4, Value::Bool(true))));
    });
  }

  std::vector<PagePlace> PlacesWhenPagesStartAt(const std::vector<int64_t>& first_rows) {
    EditIndex(chunk::kOffsetIndexAt, chunk::kOffsetIndexBytes, [&](Value& index) {
      std::vector<Value> pages = index.Extract(offset_index::kPages).TakeItems();
      for (size_t i = 0; i < pages.size(); ++i) pages[i].Set(page_location::kFirstRow, Value::I64(first_rows[i]));
      index.Set(offset_index::kPages, Value::List(thrift::Type::kStruct, std::move(pages)));
    });
    const File file(*folder_, "parent");
    return ReadPagePlaces(file, file.row_groups()[0], 0);
  }

  ScratchFolder folder_;
};

TEST_F(PageIndexTest, APageMarkedAsNullMayHoldValuesUnlessItsCountAgrees) {
  MarkEveryPageAsNull();
  const File file(*folder_, "parent");
  std::vector<bool> may_hold_value;
  for (const PageBounds& page : ReadPageBounds(file, file.row_groups()[0], 0)) {
    may_hold_value.push_back(page.statistics.may_hold_value);
  }
  EXPECT_THAT(may_hold_value, ElementsAre(true, false, true, true));
}

TEST_F(PageIndexTest, ASpliceMeasuresPagesThatAreWronglyMarkedAsNull) {
  MarkEveryPageAsNull();
  const File parent(*folder_, "parent");
  const Edit edit = {.replaced = {0}, .replacements = Rows("[[3]]"), .appended = Rows("[]")};
  WriteFile(*folder_, "spliced", parent.layout(), kSmallPages, [&](Writer& writer) { Splice(parent, edit, writer); });

  const std::string path = folder_->Locate("spliced");
  EXPECT_TRUE(ReadWithArrow(path)->Equals(*Rows("[[3], [2], [null], [null], [5], [null], [7], [8]]")));
  ExpectTrueMetadata(path, /*needs_page_index=*/true);
}

TEST_F(PageIndexTest, PagesMustCoverTheRowGroupInOrder) {
  EXPECT_EQ(PlacesWhenPagesStartAt({0, 2, 4, 5}).back().rows, 3);
  for (const auto& first_rows :
       std::vector<std::vector<int64_t>>{{1, 2, 4, 6}, {0, 4, 2, 6}, {0, 2, 4, 9}, {0, -2, 4, 6}}) {
    EXPECT_THAT([&] { PlacesWhenPagesStartAt(first_rows); },
                testing::ThrowsMessage<Error>(testing::HasSubstr("offset index does not match its row group")));
  }
}

}  // namespace
}  // namespace lakedex::pq
