#pragma once

#include <optional>
#include <string>

#include "ddl/statement.h"
#include "index/life_cycle.h"

/// An index has a state beside its table's files, which queries go by, and a record in the catalog. Either may lack the
/// other: create_index() makes no record, and Hive no state.
namespace lakedex::ddl {

/// A kind's name, in any case, or the class of one of Hive's handlers; and the reverse.
std::string KindOfHandler(const std::string& handler);
std::string HandlerOfKind(const std::string& kind);

IndexDefinition DefinitionOf(const catalog::IndexRecord& index);
indexes::Setup SetupOf(const catalog::IndexRecord& index, const std::optional<catalog::TableInfo>& index_table);

/// Gives the tasks that a build of `partition` would run.
void ExplainBuild(Statement& statement, const IndexedTable& table, const IndexState& state,
                  const PartitionSpec& partition);

/// After a build: registers the index table's partitions, and deletes from those rebuilt what Hive had built.
void TidyIndexTable(const Statement& statement, const IndexedTable& table, const std::string& index,
                    const catalog::TableInfo& index_table);

/// Its state, if the table can still be opened, and its record.
void RemoveIndex(const Statement& statement, const catalog::TableInfo& table, const catalog::IndexRecord& index);

}  // namespace lakedex::ddl
