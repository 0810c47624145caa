#include "bindings.h"

namespace lakedex::python {
namespace {

using Names = std::vector<std::string>;

/// `rows` is an Arrow stream's capsule, rows on workers, or a list of paths and their format.
Input ToInput(const nb::handle& rows) {
  if (nb::isinstance<nb::capsule>(rows)) return ImportStream(nb::borrow<nb::capsule>(rows));
  if (auto parts = ToWorkerRows(rows)) return parts;
  return InputFiles{nb::cast<Names>(rows[0]), nb::cast<std::string>(rows[1])};
}

/// A damaged file may hold keys that are not UTF-8.
nb::object Lenient(const std::string& text) {
  return nb::steal(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "backslashreplace"));
}

using python::ToDict;

nb::dict ToDict(const LookupStats& lookup) {
  nb::dict fields;
  fields["files_considered"] = lookup.files_considered;
  fields["files_pruned_by_range"] = lookup.files_pruned_by_range;
  fields["files_pruned_by_filter"] = lookup.files_pruned_by_filter;
  fields["files_read"] = lookup.files_read;
  return fields;
}

nb::dict ToDict(const Erasure& erasure) {
  nb::dict fields;
  fields["oldest_readable"] = erasure.oldest_readable;
  fields["commits_lost"] = erasure.commits_lost;
  fields["savepoints"] = erasure.savepoints;
  fields["indexes"] = erasure.indexes;
  fields["files_rewritten"] = erasure.files_rewritten;
  fields["files_deleted"] = erasure.files_deleted;
  return fields;
}

nb::dict ToDict(const Commit& commit) {
  nb::dict fields;
  fields["instant"] = commit.instant;
  fields["inserted"] = commit.inserted;
  fields["updated"] = commit.updated;
  fields["deleted"] = commit.deleted;
  fields["stale"] = commit.stale;
  fields["unchecked"] = commit.unchecked;
  fields["set_aside"] = commit.set_aside;
  fields["replayed"] = commit.replayed;
  fields["files_written"] = commit.files_written;
  fields["files_spliced"] = commit.files_spliced;
  fields["bytes_written"] = commit.bytes_written;
  fields["bytes_copied"] = commit.bytes_copied;
  fields["lookup"] = ToDict(commit.lookup);
  fields["stage_seconds"] = commit.stage_seconds;
  fields["warnings"] = commit.warnings;
  fields["erasure"] = commit.erasure ? nb::object(ToDict(*commit.erasure)) : nb::none();
  return fields;
}

nb::dict ToDict(const HistoryEntry& entry) {
  nb::dict fields;
  fields["instant"] = entry.instant;
  fields["completed_at"] = entry.completed_at;
  fields["action"] = entry.action;
  fields["operation"] = entry.operation;
  fields["inserted"] = entry.inserted;
  fields["updated"] = entry.updated;
  fields["deleted"] = entry.deleted;
  fields["files_written"] = entry.files_written;
  fields["bytes_written"] = entry.bytes_written;
  fields["time"] = entry.time ? FromVersion(*entry.time) : nb::none();
  nb::dict metadata;
  for (const auto& [name, value] : entry.metadata) metadata[Lenient(name)] = Lenient(value);
  fields["metadata"] = metadata;
  return fields;
}

nb::dict ToDict(const Problem& problem) {
  nb::dict fields;
  fields["kind"] = problem.kind;
  fields["path"] = Lenient(problem.path);
  fields["count"] = problem.count;
  fields["message"] = Lenient(problem.message);
  fields["repaired"] = problem.repaired;
  return fields;
}

nb::dict ToDict(const DataFile& file) {
  nb::dict fields;
  fields["path"] = file.path;
  fields["instant"] = file.instant;
  fields["size_bytes"] = file.size_bytes;
  return fields;
}

template <typename Item>
nb::list ToList(const std::vector<Item>& items);

nb::dict ToDict(const FileSlice& slice) {
  nb::dict fields;
  fields["instant"] = slice.instant;
  fields["base"] = slice.base ? nb::object(ToDict(*slice.base)) : nb::none();
  fields["logs"] = ToList(slice.logs);
  return fields;
}

nb::dict ToDict(const FileGroup& group) {
  nb::dict fields;
  fields["partition"] = group.partition;
  fields["file_id"] = group.file_id;
  fields["slices"] = ToList(group.slices);
  return fields;
}

nb::dict ToDict(const CheckReport& report) {
  nb::dict fields;
  fields["ok"] = report.ok;
  fields["files_checked"] = report.files_checked;
  fields["keys_checked"] = report.keys_checked;
  fields["problems"] = ToList(report.problems);
  return fields;
}

template <typename Item>
nb::list ToList(const std::vector<Item>& items) {
  nb::list list;
  for (const Item& item : items) list.append(ToDict(item));
  return list;
}

nb::dict ToDict(const Description& description) {
  nb::dict fields;
  fields["version"] = description.version;
  fields["schema"] = ExportSchema(*description.schema);
  fields["key"] = description.key;
  fields["precombine"] = description.precombine;
  fields["partition_by"] = description.partition_by;
  fields["table_type"] = description.table_type;
  fields["write_index"] = description.write_index;
  fields["indexes"] = ToList(description.indexes);
  fields["settings"] = description.settings;
  return fields;
}

nb::dict UpdateRows(const Table& table, const std::map<std::string, std::string>& values, const nb::handle& filter,
                    const nb::handle& engine, bool dry_run) {
  const std::optional<Where> where = filter.is_none() ? std::nullopt : std::optional(ToWhere(filter));
  Commit commit;
  WithEngine(engine, [&](const QueryEngine& queries, const InPython& /*in_python*/) {
    commit = table.Update(values, where, queries, dry_run);
  });
  return ToDict(commit);
}

nb::dict WriteRows(const std::string& path, const nb::handle& rows, std::string operation, Names key, Names precombine,
                   Names partition_by, std::string table_type, std::string index, Options options, std::string format) {
  const Input input = ToInput(rows);
  return ToDict(WithoutGil([&] {
    return Write(path, input,
                 {.operation = std::move(operation),
                  .key = std::move(key),
                  .precombine = std::move(precombine),
                  .partition_by = std::move(partition_by),
                  .table_type = std::move(table_type),
                  .index = std::move(index),
                  .options = std::move(options),
                  .format = std::move(format)});
  }));
}

/// `type` is SQL's name for it, or the capsule of an Arrow schema.
ColumnType ToColumnType(const nb::handle& type) {
  if (nb::isinstance<nb::str>(type)) return nb::cast<std::string>(type);
  return ImportType(nb::cast<nb::capsule>(type));
}

/// `add` has a name, a type and a fill value for each column.
nb::dict AlterTable(const Table& table, const nb::list& add, std::map<std::string, std::string> rename, Names drop,
                    const nb::dict& types) {
  Alteration alteration = {.rename = std::move(rename), .drop = std::move(drop)};
  for (const nb::handle column : add)
    alteration.add.push_back(
        {nb::cast<std::string>(column[0]), ToColumnType(column[1]), nb::cast<std::optional<std::string>>(column[2])});
  for (const auto [name, type] : types) alteration.types[nb::cast<std::string>(name)] = ToColumnType(type);
  return ToDict(WithoutGil([&] { return table.Alter(alteration); }));
}

auto Operation(Commit (Table::*apply)(const Input&) const) {
  return [apply](const Table& table, const nb::handle& rows) {
    const Input input = ToInput(rows);
    return ToDict(WithoutGil([&] { return (table.*apply)(input); }));
  };
}

}  // namespace

void BindWrites(nb::module_& module, nb::class_<Table>& table) {
  module.def("write", &WriteRows);
  table.def("with_options",
            [](const Table& self, const Options& options) { return WithoutGil([&] { return self.With(options); }); });
  table.def("describe", [](const Table& self, bool checks_indexes) {
    return ToDict(WithoutGil([&] { return self.Describe(checks_indexes); }));
  });
  table.def("update", &UpdateRows, nb::arg(), nb::arg().none(), nb::arg(), nb::arg());
  table.def("alter", &AlterTable);
  table.def("upsert", Operation(&Table::Upsert));
  table.def("insert", Operation(&Table::Insert));
  table.def("delete", [](const Table& self, const nb::handle& keys, bool dry_run) {
    const Input input = ToInput(keys);
    return ToDict(WithoutGil([&] { return self.Delete(input, dry_run); }));
  });
  table.def("delete_where", [](const Table& self, const nb::handle& filter, bool dry_run) {
    const Where where = ToWhere(filter);
    return ToDict(WithoutGil([&] { return self.DeleteWhere(where, dry_run); }));
  });
  table.def("erase", [](const Table& self, const nb::handle& filter, bool dry_run) {
    const Where where = ToWhere(filter);
    return ToDict(WithoutGil([&] { return self.Erase(where, dry_run); }));
  });
  table.def("overwrite", [](const Table& self, const nb::handle& rows, bool whole_table, bool dry_run) {
    const Input input = ToInput(rows);
    return ToDict(WithoutGil([&] { return self.Overwrite(input, whole_table, dry_run); }));
  });
  table.def("overwrite_where", [](const Table& self, const nb::handle& rows, const nb::handle& filter, bool dry_run) {
    const Input input = ToInput(rows);
    const Where where = ToWhere(filter);
    return ToDict(WithoutGil([&] { return self.OverwriteWhere(input, where, dry_run); }));
  });
  table.def("delete_partitions", [](const Table& self, const Names& partitions, bool dry_run) {
    return ToDict(WithoutGil([&] { return self.DeletePartitions(partitions, dry_run); }));
  });
  table.def("history", [](const Table& self, bool archived) {
    return ToList(WithoutGil([&] { return self.History(archived); }));
  });
  table.def("check",
            [](const Table& self, bool repair) { return ToDict(WithoutGil([&] { return self.Check(repair); })); });
  table.def("mend_indexes", [](const Table& self) { return ToDict(WithoutGil([&] { return self.MendIndexes(); })); });
  table.def("files", [](const Table& self) { return ToList(WithoutGil([&] { return self.Files(); })); });
}

}  // namespace lakedex::python
