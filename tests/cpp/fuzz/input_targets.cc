#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/table.h>

#include "base/base64.h"
#include "format/text/csv_input.h"
#include "format/text/csv_layout.h"
#include "format/text/debezium.h"
#include "format/text/json_input.h"
#include "format/text/spellings.h"
#include "format/text/unpack.h"
#include "format/text/utf8_text.h"
#include "fuzz/targets.h"

namespace lakedex::fuzz {
namespace {

void ReadCsv(std::string_view input) {
  const TablePtr rows = ParseCsv(input, /*parallel=*/false);
  for (const std::string& name : rows->ColumnNames()) GuessCsvField({&rows, 1}, name);
}

void ReadJsonLines(std::string_view input) {
  for (const TablePtr& block : JsonLinesParser::Make(nullptr)->Parse({"input", input})) Require(block->Validate());
}

void ReadSavedCsv(std::string_view input) {
  const std::vector<std::string> key = {"id"};
  const auto stored = std::make_shared<arrow::io::BufferReader>(std::make_shared<arrow::Buffer>(input));
  const std::string all = AllBytes(ToUtf8Text(Unpack(stored), ""));
  SavedCsv csv(key, key, /*separator=*/0);
  std::string_view text = all;
  for (const bool is_last : {false, true}) {
    const TablePtr rows = csv.Parse(text, is_last);
    for (const ColumnPtr& column : rows ? rows->columns() : std::vector<ColumnPtr>())
      Require(Spelling("column", nullptr, csv.separator(), {}).Standardize(column)->ValidateFull());
  }
}

void ReadEvent(std::string_view input) {
  const Line line = {std::string(input), 1};
  const Options options;
  const Changes changes = ParseDebezium({&line, 1}, {.key = {"id"}, .options = options});
  if (changes.input.rows) Require(changes.input.rows->Validate());
}

constexpr const char* kEvent =
    R"({"schema": {"type": "struct", "fields": [{"field": "after", "type": "struct", "fields": [
  {"field": "id", "type": "int32"}, {"field": "at", "type": "int64", "name": "io.debezium.time.MicroTimestamp"},
  {"field": "on", "type": "int32", "name": "io.debezium.time.Date"}, {"field": "raw", "type": "bytes"},
  {"field": "fare", "type": "bytes", "name": "org.apache.kafka.connect.data.Decimal", "parameters": {"scale": "2"}}]}]},
  "payload": {"op": "c", "after": {"id": 1, "at": 5, "on": 7, "raw": "AP8=", "fare": "BNI="}}})";

/// The second is a zip archive.
Seeds SavedCsvSeeds() {
  return {"Title\nID;born;fare\n1;31/01/2026 3:04 PM;1.234,5\n2;3-Feb-2026;0,25\n",
          FromBase64("UEsDBBQAAAAIAOCBmV0P6VvNBwAAAAUAAAABAAAAYctM4TLkAgBQSwECFAMUAAAACADggZldD+"
                     "lbzQcAAAAFAAAAAQAAAAAAAAAAAAAAgAEAAAAAYVBLBQYAAAAAAQABAC8AAAAmAAAAAAA=")};
}

}  // namespace

Targets InputTargets() {
  return {
      {"csv", {ReadCsv, Texts({"a;b;c\n1;\"x\"\"y\";2026-01-02\n1.5e3;;2026-01-02 03:04:05\n"})}},
      {"json_lines",
       {ReadJsonLines, Texts({R"({"a": [{"b": 1}, {"b": null}], "c": "\u00e9\n"})",
                              "{\"a\": {\"b\": 1.5}}\n{\"a\": null, \"d\": [true]}"})}},
      {"saved_csv", {ReadSavedCsv, SavedCsvSeeds}},
      {"debezium", {ReadEvent, Texts({kEvent, R"({"op": "d", "before": {"id": 1}})"})}},
  };
}

}  // namespace lakedex::fuzz
