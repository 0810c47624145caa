#include "hbase/admin.h"

#include "base/errors.h"
#include "base/interrupt.h"
#include "hbase/messages.h"
#include "hbase/zookeeper.h"

namespace lakedex::hbase {
namespace {

using protobuf::Builder;
using protobuf::Message;

Builder TableName(const std::string& table) {
  const size_t colon = table.find(':');
  return Builder()
      .Add(wire::table_name::kNamespace, colon == std::string::npos ? "default" : table.substr(0, colon))
      .Add(wire::table_name::kName, table.substr(colon + 1));
}

bool Exists(const ClientSettings& settings) {
  try {
    Client(settings).Connect();
    return true;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kNotFound) throw;
    return false;
  }
}

/// The request, the answer and the question about a procedure each have what matters as their first field.
void RunProcedure(const ClientSettings& settings, std::string_view method, const Builder& subject) {
  Rpc rpc("MasterService", settings.call_timeout);
  const Address master = FindServer(settings.quorum, settings.znode, "master", settings.zookeeper_timeout);
  const uint64_t id = Message(rpc.Call(master, method, Builder().Add(1, subject))).Number(1);
  const auto deadline = std::chrono::steady_clock::now() + settings.call_timeout;
  for (; std::chrono::steady_clock::now() < deadline; Pause(kInterruptPeriod)) {
    const std::string bytes = rpc.Call(master, "getProcedureResult", Builder().Add(1, id));
    const Message result(bytes);
    if (result.Has(wire::procedure_result::kFailure)) break;
    if (result.Number(wire::procedure_result::kState) != wire::procedure_result::kRunning) return;
  }
  Fail(ErrorKind::kIo, "HBase did not finish {} for '{}'. See its master's log.", method, settings.table);
}

}  // namespace

void CreateTable(const ClientSettings& settings, const std::set<std::string>& families) {
  if (Exists(settings)) Reject("HBase has a table '{}' already. Give another hbase.table.name.", settings.table);
  Builder schema;
  schema.Add(wire::table_schema::kName, TableName(settings.table));
  for (const std::string& family : families)
    schema.Add(wire::table_schema::kFamily, Builder().Add(wire::column::kFamily, family));
  RunProcedure(settings, "CreateTable", schema);
}

void DropTable(const ClientSettings& settings) {
  if (!Exists(settings)) return;
  for (const char* step : {"DisableTable", "DeleteTable"}) RunProcedure(settings, step, TableName(settings.table));
}

}  // namespace lakedex::hbase
