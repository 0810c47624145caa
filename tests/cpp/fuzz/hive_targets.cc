#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/table.h>

#include <numeric>

#include "base/errors.h"
#include "catalog/thrift_client.h"
#include "ddl/table_clauses.h"
#include "format/hadoop/hive_type.h"
#include "format/hadoop/record_file.h"
#include "format/hadoop/table_file.h"
#include "fuzz/targets.h"

namespace lakedex::fuzz {
namespace {

using namespace std::string_literals;

constexpr const char* kHiveTypes =
    "int:string:boolean:decimal(10,2):double:timestamp:date:binary:array<string>:map<string,int>:struct<a:varchar(2)>";
constexpr const char* kHiveRow =
    "1|a\\|b|true|1.5|1e3|2026-01-02 03:04:05.5|2026-01-02|YQ==|p\2\\N|k\0031|xy\n";  // NOLINT(*-raw-string-literal)

Options HiveProperties(std::string_view serde) {
  const bool is_quoted = serde == hadoop::kCsvSerDe;
  return {{hadoop::property::kSerDe, std::string(serde)},
          {hadoop::property::kColumns, is_quoted ? "a,b" : "a,b,c,d,e,f,g,h,i,j,k"},
          {hadoop::property::kColumnTypes, is_quoted ? "string:string" : kHiveTypes},
          {"field.delim", "|"},
          {"escape.delim", "\\"}};
}

/// The last rows that it holds.
TablePtr ReadHiveFile(std::string_view format, const Options& properties, std::string_view input) {
  const auto read = format == "textfile" ? hadoop::ReadTextFile
                    : format == "rcfile" ? hadoop::ReadRcFile
                                         : hadoop::ReadSequenceFile;
  const auto serde = std::make_shared<const hadoop::SerDe>(format, properties);
  const auto file = std::make_shared<arrow::io::BufferReader>(std::make_shared<arrow::Buffer>(input));
  std::vector<int> columns(serde->schema()->num_fields());
  std::iota(columns.begin(), columns.end(), 0);
  TablePtr rows;
  for (const hadoop::RunSequence next = read({"input", file, serde, properties}); const auto run = next();) {
    rows = run->decode(columns).rows;
    Require(rows->Validate());
  }
  return rows;
}

/// The input's first byte chooses among the format's SerDes.
Target HiveFileTarget(std::string_view format) {
  const std::vector<std::string_view>& serdes = hadoop::StorageFormat::Find(format).serdes;
  const auto run = [=](std::string_view input) {
    if (!input.empty())
      ReadHiveFile(format, HiveProperties(serdes[static_cast<uint8_t>(input[0]) % serdes.size()]), input.substr(1));
  };
  const auto seeds = [=] {
    const TablePtr row =
        ReadHiveFile("textfile", HiveProperties(hadoop::StorageFormat::Find("textfile").serdes[0]), kHiveRow);
    Seeds inputs;
    for (const std::string_view serde : serdes) {
      TablePtr rows = serde == hadoop::kCsvSerDe ? Unwrap(row->SelectColumns({1, 1})) : row;
      const auto out = Unwrap(arrow::io::BufferOutputStream::Create());
      hadoop::WriteTableFile(format, HiveProperties(serde), [&] { return std::exchange(rows, nullptr); }, out);
      inputs.push_back(static_cast<char>(inputs.size()) + Unwrap(out->Finish())->ToString());
    }
    return inputs;
  };
  return {run, seeds};
}

/// Only parses: a statement that ran could name any path.
void ReadClauses(std::string_view input) {
  ddl::Parser in(input, ddl::TokenizeStatement(input, 0));
  in.Expect("CREATE TABLE");
  in.TableName("default");
  ddl::TakeColumns(in, /*types_optional=*/true);
  ddl::TakePartition(in);
  for (ddl::StorageClauses storage; !in.AcceptEnd();) {
    if (!storage.Accept(in)) in.Fail();
  }
}

void ReadMetastoreReply(std::string_view input) {
  const auto receive = [&] {
    if (input.empty()) Fail(ErrorKind::kIo, "closed");
    return std::string(std::exchange(input, {}));
  };
  catalog::ReadThriftReply(receive, "server", "method");
}

}  // namespace

Targets HiveTargets() {
  return {
      {"hive_text", HiveFileTarget("textfile")},
      {"sequence_file", HiveFileTarget("sequencefile")},
      {"rc_file", HiveFileTarget("rcfile")},
      {"hive_types", {hadoop::HiveType::ParseList, Texts({kHiveTypes})}},
      {"statement", {ReadClauses, Texts({R"(CREATE TABLE db.`t` (a MAP<STRING, INT> COMMENT "it's", b)
          PARTITION (d = 'x', h) -- note
          ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t' STORED AS TEXTFILE TBLPROPERTIES ('k' = '\u00e9');)"})}},
      // A reply to the call "m" whose value is a list of one map.
      {"metastore_reply",
       {ReadMetastoreReply, Texts({"\x80\1\0\2\0\0\0\1m\0\0\0\1\x0f\0\0\x0d\0\0\0\1\x0b\2\0\0\0\1\0\0\0\1k\1\0"s})}},
  };
}

}  // namespace lakedex::fuzz
