#include "base/text.h"
#include "catalog/hudi_sync.h"
#include "ddl/table_clauses.h"
#include "ddl/tables.h"
#include "query/plan.h"
#include "write/alter.h"

namespace lakedex::ddl {
namespace {

/// Items with commas between them, which may stand in brackets.
void TakeList(Parser& in, const std::function<void()>& take_one) {
  const bool has_brackets = in.Accept("(");
  do {
    take_one();
  } while (in.Accept(","));
  if (has_brackets) in.Expect(")");
}

NewColumn TakeNewColumn(Parser& in) {
  NewColumn column = {in.Name("a column name"), TakeType(in)};
  if (in.Accept("DEFAULT")) {
    const std::string sign = in.Accept("-") ? "-" : "";
    if (!in.Accept("NULL")) column.fill = sign + in.Value("a value");
  }
  return column;
}

}  // namespace

bool AlterColumns(Statement& statement, const catalog::TableInfo& info) {
  Parser& in = statement.in;
  const auto accept = [&](const std::string& verb) {
    return in.Accept(verb + " COLUMNS") || in.Accept(verb + " COLUMN");
  };
  const auto take_stored = [&] {
    const std::string name = in.Name("a column name");
    const SchemaPtr schema = VisibleSchema(*statement.Find(info).Opened().snapshot);
    const auto found =
        std::ranges::find(schema->fields(), Lower(name), [](const FieldPtr& field) { return Lower(field->name()); });
    return found != schema->fields().end() ? (*found)->name() : name;
  };
  Alteration alteration;
  if (accept("ADD")) {
    TakeList(in, [&] { alteration.add.push_back(TakeNewColumn(in)); });
  } else if (accept("DROP")) {
    TakeList(in, [&] { alteration.drop.push_back(take_stored()); });
  } else if (in.Accept("RENAME COLUMN")) {
    const std::string name = take_stored();
    in.Expect("TO");
    alteration.rename[name] = in.Name("a column name");
  } else if (in.Accept("ALTER COLUMN")) {
    const std::string name = take_stored();
    in.Expect("TYPE");
    alteration.types[name] = TakeType(in);
  } else {
    return false;
  }
  in.ExpectEnd();
  const IndexedTable table = statement.Find(info);
  if (!std::dynamic_pointer_cast<const WritableSource>(FindSource(table.format))) {
    Fail(ErrorKind::kUnsupported,
         "cannot change the columns of {}, which is in the {} format. Use the engine that writes it.",
         info.name.ToString(), table.format);
  }
  CheckIsWritable(info, table);
  const LimitScope scope(table.resources.limits);
  const SchemaChange change = ToSchemaChange(alteration);
  catalog::WriteAndSync(table, {.options = table.options},
                        [&](WritableTable& opened) { return lakedex::AlterColumns(opened, table, change); });
  RegisterColumns(statement, info);
  return true;
}

}  // namespace lakedex::ddl
