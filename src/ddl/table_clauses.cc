#include "ddl/table_clauses.h"

#include <arrow/scalar.h>

#include <algorithm>

#include "base/errors.h"
#include "base/option_values.h"
#include "base/text.h"
#include "catalog/tables.h"
#include "format/hadoop/table_file.h"
#include "hbase/mapped_table.h"
#include "index/stores/segment_store.h"
#include "storage/locations.h"
#include "storage/open/open.h"

namespace lakedex::ddl {
namespace {

/// Names the place of `token` in what `make` throws.
template <typename Function>
auto At(const Parser& in, const Token& token, const Function& make) {
  try {
    return make();
  } catch (const Error& error) {
    try {
      in.RejectAt(token, error.what());
    } catch (const Error& placed) {
      throw Error(error.kind(), placed.what());
    }
  }
}

void TakeDelimiters(Parser& in, Options& properties) {
  const auto take = [&](std::string_view words, const char* property) {
    if (!in.Accept(words)) return false;
    const Token& token = in.Peek();
    const std::string& text = properties[property] = in.Text("a character");
    if (text.size() != 1 && !ParseInteger(text)) in.RejectAt(token, "expected one byte");
    return true;
  };
  if (take("FIELDS TERMINATED BY", "field.delim")) {
    properties["serialization.format"] = properties["field.delim"];
    take("ESCAPED BY", "escape.delim");
  }
  take("COLLECTION ITEMS TERMINATED BY", "colelction.delim");  // As Hive 2 spells it
  take("MAP KEYS TERMINATED BY", "mapkey.delim");
  const Token& lines = in.Peek();
  if (take("LINES TERMINATED BY", "line.delim") && properties["line.delim"] != "\n" && properties["line.delim"] != "10")
    in.RejectAt(lines, "as in Hive, lines can end in '\\n' alone");
  if (in.Accept("NULL DEFINED AS")) properties["serialization.null.format"] = in.Text("the text of a null");
}

std::string TakeFormat(Parser& in, bool is_handler) {
  const bool is_class = !is_handler && in.Accept("INPUTFORMAT");
  const Token& token = in.Peek();
  const std::string name = is_class || is_handler ? in.Text("a class name") : in.Name("a format");
  const hadoop::StorageFormat& format = *At(in, token, [&] { return &hadoop::StorageFormat::Find(name); });
  if (is_handler != (format.name == "hbase"))
    in.RejectAt(token, fmt::format("STORED BY takes '{}', and STORED AS a format of files", hadoop::kHBaseHandler));
  if (is_class) {
    in.Expect("OUTPUTFORMAT");
    const Token& output = in.Peek();
    if (in.Text("a class name") != format.output_class)
      in.RejectAt(output, fmt::format("expected '{}'", format.output_class));
  }
  return std::string(format.name);
}

/// An index has many rows for a key, so its table gains a column for the row key, which starts with the first column.
void MapToHBase(const Statement& statement, catalog::TableInfo& table) {
  table.properties[catalog::kStorageHandlerProperty] = hadoop::kHBaseHandler;
  for (const auto& [name, value] : statement.session.settings) {
    if (name.starts_with("hbase.") || name.starts_with("zookeeper.")) table.properties.emplace(name, value);
  }
  const Options& serde = table.storage.serde_properties;
  const std::string own_name =
      table.name.database == catalog::kDefaultDatabase ? table.name.table : table.name.ToString();
  table.properties.emplace(hbase::kTableProperty, TextOption(serde, hbase::kTableProperty).value_or(own_name));
  if (!table.partition_columns.empty()) Reject("a table in HBase has no partitions");
  if (table.type != catalog::kIndexTable) return;

  std::string& mapping = table.storage.serde_properties[hbase::kMappingProperty];
  if (auto given = table.properties.extract(hbase::kMappingProperty)) mapping = given.mapped();
  std::vector<std::string> entries = SplitList(mapping);
  const std::vector<catalog::Column>& columns = table.storage.columns;
  if (entries.empty()) entries.assign(columns.size(), hbase::kRowKeyMapping);
  if (entries.size() != columns.size())
    Reject("{} needs an entry for each of: {}", hbase::kMappingProperty, Join(catalog::NamesOf(columns), ", "));
  const std::string family = entries.back().starts_with(':') ? "i" : entries.back().substr(0, entries.back().find(':'));
  for (size_t i = 0; i < entries.size(); ++i) {
    if (entries[i] == hbase::kRowKeyMapping) entries[i] = fmt::format("{}:{}", family, columns[i].name);
  }
  mapping = fmt::format("{},{}", Join(entries, ","), hbase::kRowKeyMapping);
  table.storage.columns.push_back({kHBaseKeyColumn, "string"});
}

/// The format that goes with a SerDe, for a table that names only that.
std::string DefaultFormat(const Statement& statement, const std::optional<std::string>& row_format) {
  std::string usual =
      TextOption(statement.session.settings, kDefaultFormatSetting).value_or(row_format ? "textfile" : "parquet");
  for (const char* name : {"parquet", "orc", "rcfile"}) {
    if (row_format && std::ranges::count(hadoop::StorageFormat::Find(name).serdes, *row_format) > 0) return name;
  }
  return usual;
}

}  // namespace

bool StorageClauses::Accept(Parser& in) {
  const size_t start = in.position();
  bool names_class = false;
  if (!row_format && in.Accept("ROW FORMAT DELIMITED")) {
    row_format = "";
    TakeDelimiters(in, serde_properties);
  } else if (!row_format && in.Accept("ROW FORMAT SERDE")) {
    row_format = in.Text("a class name");
    names_class = true;
  } else if (!format && in.Accept("STORED")) {
    names_class = in.Accept("BY");
    if (!names_class) in.Expect("AS");
    format = TakeFormat(in, /*is_handler=*/names_class);
  } else if (!location && in.Accept("LOCATION")) {
    location = in.Text("a path");
  } else if (!properties && in.Accept("TBLPROPERTIES")) {
    properties = in.Properties();
  }
  if (names_class && in.Accept("WITH SERDEPROPERTIES")) serde_properties.merge(in.Properties());
  return in.position() > start;
}

void StorageClauses::Apply(const Statement& statement, catalog::TableInfo& table) const {
  const auto& stored = hadoop::StorageFormat::Find(format.value_or(DefaultFormat(statement, row_format)));
  const bool is_hbase = stored.name == "hbase";
  catalog::StorageInfo& storage = table.storage;
  storage.location = Location(statement, table.name);
  storage.input_format = is_hbase ? "" : stored.input_class;
  storage.output_format = stored.output_class;
  storage.serde = row_format.value_or("").empty() ? std::string(stored.serdes[0]) : *row_format;
  if (row_format == "" && stored.name == "rcfile") storage.serde = stored.serdes[1];
  if (row_format == "" && (stored.name == "parquet" || stored.name == "orc"))
    Reject("{} has no delimiters. Leave ROW FORMAT out, or store it as TEXTFILE.", Upper(stored.name));
  storage.serde_properties = serde_properties;
  table.properties.merge(properties.value_or(Options()));
  if (is_hbase) MapToHBase(statement, table);
  const hive::Files files = catalog::FilesOf(table, storage);
  is_hbase ? static_cast<void>(hbase::MappedTable(files.properties))
           : hadoop::CheckWritable(files.format, files.properties);
}

std::string StorageClauses::Location(const Statement& statement, const catalog::TableName& name) const {
  const std::string given = location ? WithoutFileScheme(*location)
                                     : JoinPath(statement.catalog().DatabaseLocation(name.database), name.table);
  return OpenStorage(given, statement.session.options)->Locate("");
}

std::string TakeType(Parser& in) {
  const size_t start = in.position();
  in.Name("a type");
  for (int depth = 0; depth > 0 || in.Peek().Is("<") || in.Peek().Is("(");) {
    const int change = in.Accept("<") || in.Accept("(") ? 1 : in.Accept(">") || in.Accept(")") ? -1 : 0;
    if (change == 0 && !in.Accept(",") && !in.Accept(":")) in.Name("a type");
    depth += change;
  }
  const TokenSpan type = in.Since(start);
  std::string name = At(in, type[0], [&] { return hadoop::HiveType::Parse(in.Spelling(type)).name; });
  if (name == "double" && in.Peek().Is("PRECISION")) in.Expect("PRECISION");
  return name;
}

std::vector<catalog::Column> TakeColumns(Parser& in, bool types_optional) {
  std::vector<catalog::Column> columns;
  in.Expect("(");
  do {
    catalog::Column& column = columns.emplace_back(catalog::Column{in.Name("a column name")});
    if (types_optional && in.Peek().Is("(")) {  // One of Iceberg's transforms.
      in.Expect("(");
      column.name += "(" + in.Value("a column or a number");
      if (in.Accept(",")) column.name += "," + in.Value("a column or a number");
      in.Expect(")");
      column.name += ')';
      continue;
    }
    if (types_optional && (in.Peek().Is(",") || in.Peek().Is(")"))) continue;
    column.type = TakeType(in);
    if (in.Accept("COMMENT")) column.comment = in.Text("a comment");
  } while (in.Accept(","));
  in.Expect(")");
  return columns;
}

PartitionClause TakePartition(Parser& in) {
  PartitionClause clause;
  if (!in.Accept("PARTITION")) return clause;
  in.Expect("(");
  do {
    const std::string name = in.Name("a column name");
    clause.emplace_back(name, in.Accept("=") ? std::optional(in.Value("a value")) : std::nullopt);
  } while (in.Accept(","));
  in.Expect(")");
  return clause;
}

std::map<std::string, std::string> GivenValues(const PartitionClause& clause,
                                               std::span<const catalog::Column> columns) {
  std::map<std::string, std::string> values;
  for (const auto& [name, text] : clause) {
    const auto column =
        std::ranges::find(columns, Lower(name), [](const catalog::Column& each) { return Lower(each.name); });
    if (column == columns.end()) {
      Reject("'{}' is not a partition column. {}", name,
             columns.empty() ? "The table has none."
                             : fmt::format("Those are: {}.", Join(catalog::NamesOf(columns), ", ")));
    }
    if (!text) continue;
    const ScalarPtr value = hive::ParsePartitionText(hadoop::HiveType::Parse(column->type), *text);
    if (!value->is_valid && *text != hive::kNullPartition)
      Reject("'{}' is no {}, which '{}' is", *text, column->type, name);
    if (!values.emplace(column->name, hive::PartitionText(*value)).second) Reject("PARTITION names '{}' twice", name);
  }
  return values;
}

hive::PartitionValues AllValues(const PartitionClause& clause, std::span<const catalog::Column> columns) {
  const std::map<std::string, std::string> given = GivenValues(clause, columns);
  hive::PartitionValues values;
  for (const catalog::Column& column : columns) {
    if (!given.contains(column.name)) Reject("PARTITION must give a value for '{}'", column.name);
    values.push_back(given.at(column.name));
  }
  return values;
}

}  // namespace lakedex::ddl
