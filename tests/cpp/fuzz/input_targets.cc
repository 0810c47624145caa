#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/table.h>

#include "base/base64.h"
#include "format/debezium/event.h"

#include "format/text/csv_file.h"
#include "format/text/json_input.h"
#include "format/text/spellings.h"
#include "format/text/unpack.h"
#include "format/text/utf8_text.h"
#include "fuzz/targets.h"
#include "write/stream/event_column.h"

namespace lakedex::fuzz {
namespace {

ByteSource TextOf(std::string_view input) {
  const auto stored = std::make_shared<arrow::io::BufferReader>(std::make_shared<arrow::Buffer>(input));
  return ToUtf8Text(Unpack(stored, input.starts_with("PK") ? "a.zip" : "a"), {});
}

void ReadCsvWithKey(std::string_view input, const std::vector<std::string>& key) {
  CsvFile csv(TextOf(input), {}, key, key);
  while (const std::optional<TextPiece> piece = csv.Next()) {
    const TablePtr rows = csv.Parse(*piece);
    for (const ColumnPtr& column : rows->columns())
      Require(CsvColumn({.name = "column"}, csv.separator(), {}).Read(column)->ValidateFull());
  }
}

void ReadCsv(std::string_view input) { ReadCsvWithKey(input, {}); }
void ReadSavedCsv(std::string_view input) { ReadCsvWithKey(input, {"id"}); }

void ReadJsonLines(std::string_view input) {
  JsonFile json("input", TextOf(input));
  const auto parser = JsonLinesParser::Make(
      {.guess = [](const std::string& /*path*/, const TypePtr& /*stored*/) { return TypeGuess(); },
       .makes_plain_names = true});
  while (const std::optional<TextPiece> piece = json.Next(TextCutter::kPieceBytes)) {
    for (const TablePtr& block : parser->Parse(json.Named(*piece))) Require(block->Validate());
  }
  parser->GuessSchema();
}

void ReadEvent(std::string_view input) {
  const debezium::Event event = debezium::EventParser().Parse(input);
  if (!event.gives_row()) return;

  const Options options;
  for (const debezium::SourceType& type : event.row_type->children) {
    const std::array cells = {Cell{event.after->Find(type.name), &type, input}};
    const arrow::Field field(type.name, GuessType(cells, type.name, {.options = options}));
    if (const ColumnPtr values = DecodedColumn::Of(cells, field, /*may_widen=*/true, options).values)
      Require(values->Validate());
  }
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
       {ReadJsonLines,
        Texts({R"({"a": [{"b": 1}, {"b": null}], "c": "\u00e9\n"})",
               "{\"a\": {\"b\": 1.5}}\n{\"a\": null, \"d\": [true]}", R"([{"a b": "]"}, {"c": [1]}])"})}},
      {"saved_csv", {ReadSavedCsv, SavedCsvSeeds}},
      {"debezium", {ReadEvent, Texts({kEvent, R"({"op": "d", "before": {"id": 1}})"})}},
  };
}

}  // namespace lakedex::fuzz
