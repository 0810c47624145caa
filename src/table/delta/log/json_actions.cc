#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/util/uri.h>

#include <nlohmann/json.hpp>
#include "base/errors.h"
#include "base/json.h"
#include "base/parallel.h"
#include "base/text.h"
#include "source/split_reader.h"
#include "storage/locations.h"
#include "table/delta/log/actions.h"

namespace lakedex::delta {
namespace {

std::string TakeText(Json& value) { return value.is_null() ? "" : std::move(value.get_ref<std::string&>()); }

std::optional<int64_t> NumberIn(const Json& action, const char* name) {
  const Json& value = Member(action, name);
  return value.is_number() ? std::optional(value.get<int64_t>()) : std::nullopt;
}

FileAction ToFileAction(Json& action, bool is_add) {
  FileAction file = {.path = std::move(action.at("path").get_ref<std::string&>()),
                     .vector = ParseVector(Member(action, "deletionVector")),
                     .modified_millis = NumberIn(action, is_add ? "modificationTime" : "deletionTimestamp").value_or(0),
                     .changes_data = Member(action, "dataChange") != false};
  if (!is_add) return file;
  file.size_bytes = action.at("size");
  for (const auto& entry : action["partitionValues"].items())
    file.partition.emplace_back(entry.key(), TakeText(entry.value()));
  file.statistics = TakeText(action["stats"]);
  file.base_row_id = NumberIn(action, "baseRowId");
  file.row_version = NumberIn(action, "defaultRowCommitVersion");
  file.tags = Member(action, "tags");
  file.clustering_provider = Member(action, "clusteringProvider");
  return file;
}

/// What adds, removes and change files have in common.
Json FileAsJson(const FileAction& file) {
  Json action = {{"path", file.path},
                 {"partitionValues", Json::object()},
                 {"size", file.size_bytes},
                 {"dataChange", file.changes_data}};
  for (const auto& [name, value] : file.partition)
    action["partitionValues"][name] = value.empty() ? Json() : Json(value);
  if (file.base_row_id) action["baseRowId"] = *file.base_row_id;
  if (file.row_version) action["defaultRowCommitVersion"] = *file.row_version;
  if (!file.tags.is_null()) action["tags"] = file.tags;
  if (const DeletionVector& vector = file.vector; vector.exists()) {
    action["deletionVector"] = {{"storageType", vector.storage},
                                {"pathOrInlineDv", vector.text},
                                {"sizeInBytes", vector.size_bytes},
                                {"cardinality", vector.cardinality}};
    if (vector.offset) action["deletionVector"]["offset"] = *vector.offset;
  }
  return action;
}

void ParseLine(std::string_view line, Actions& out) {
  Json parsed = ParseJson(line);
  for (auto& [name, action] : parsed.get_ref<Json::object_t&>()) {
    if (action.is_null()) continue;
    if (name == "add") {
      out.added.push_back(ToFileAction(action, /*is_add=*/true));
    } else if (name == "remove") {
      out.removed.push_back(ToFileAction(action, /*is_add=*/false));
    } else if (name == "sidecar") {
      out.sidecars.push_back(action.at("path"));
    } else if (name == "txn") {
      out.txns.push_back(std::move(action));
    } else if (name == "domainMetadata") {
      out.domains.push_back(std::move(action));
    } else if (name == "protocol") {
      out.protocol = std::move(action);
    } else if (name == "metaData") {
      out.metadata = std::move(action);
    } else if (name == "commitInfo") {
      out.commit_info = std::move(action);
    }
  }
}

void Append(Actions& part, Actions& all) {
  std::ranges::move(part.added, std::back_inserter(all.added));
  std::ranges::move(part.removed, std::back_inserter(all.removed));
  std::ranges::move(part.sidecars, std::back_inserter(all.sidecars));
  std::ranges::move(part.txns, std::back_inserter(all.txns));
  std::ranges::move(part.domains, std::back_inserter(all.domains));
  for (Json Actions::* single : {&Actions::protocol, &Actions::metadata, &Actions::commit_info}) {
    if (!(part.*single).is_null()) all.*single = std::move(part.*single);
  }
}

}  // namespace

Actions ReadJsonActions(const std::string& location, const Options& options) {
  constexpr size_t kPartBytes = 256 << 10;
  return Reading(location, [&] {
    const std::shared_ptr<InputFile> file = OpenListedFile(location, options);
    const BufferPtr bytes = ReadRange(*file, 0, Unwrap(file->GetSize()));
    std::vector<std::string_view> texts;
    for (std::string_view rest = Trim(std::string_view(*bytes)); !rest.empty();
         rest.remove_prefix(texts.back().size())) {
      texts.push_back(rest.substr(0, rest.find('\n', kPartBytes)));
    }
    if (texts.empty()) Fail(ErrorKind::kCorrupt, "it is empty");
    std::vector<Actions> parts = ParallelMap(texts, [](std::string_view text) {
      Actions actions;
      for (const std::string_view line : Split(text, '\n')) {
        if (!Trim(line).empty()) ParseLine(line, actions);
      }
      return actions;
    });
    for (Actions& part : std::span(parts).subspan(1)) Append(part, parts[0]);
    return std::move(parts[0]);
  });
}

std::string ToJsonLines(const Actions& actions) {
  std::string lines;
  const auto add_line = [&](const char* kind, const Json& action) {
    if (!action.is_null()) lines += fmt::format("{{\"{}\":{}}}\n", kind, action.dump());
  };
  add_line("commitInfo", actions.commit_info);
  add_line("protocol", actions.protocol);
  add_line("metaData", actions.metadata);
  for (const Json& txn : actions.txns) add_line("txn", txn);
  for (const Json& domain : actions.domains) add_line("domainMetadata", domain);
  for (const FileAction& file : actions.removed) add_line("remove", RemoveAsJson(file));
  for (const FileAction& file : actions.added) add_line("add", AddAsJson(file));
  for (FileAction file : actions.change_files) {
    file.changes_data = false;
    add_line("cdc", FileAsJson(file));
  }
  return lines;
}

Json AddAsJson(const FileAction& add) {
  Json action = FileAsJson(add);
  action["modificationTime"] = add.modified_millis;
  if (!add.statistics.empty()) action["stats"] = add.statistics;
  if (!add.clustering_provider.is_null()) action["clusteringProvider"] = add.clustering_provider;
  return action;
}

Json RemoveAsJson(const FileAction& remove) {
  Json action = FileAsJson(remove);
  action["deletionTimestamp"] = remove.modified_millis;
  action["extendedFileMetadata"] = true;
  return action;
}

DeletionVector ParseVector(const Json& descriptor) {
  if (descriptor.empty()) return {};
  return {descriptor.at("storageType"), descriptor.at("pathOrInlineDv"), NumberIn(descriptor, "offset"),
          NumberIn(descriptor, "sizeInBytes").value_or(0), descriptor.at("cardinality")};
}

std::string ToUri(std::string_view path) {
  std::vector<std::string> names;
  for (const std::string_view name : Split(path, '/')) {
    std::vector<std::string> parts;
    for (const std::string_view part : Split(name, '=')) parts.push_back(arrow::util::UriEscape(part));
    names.push_back(Join(parts, "="));
  }
  return Join(names, "/");
}

std::string ResolveUri(const std::string& folder, const std::string& uri) {
  const std::string path = uri.find('%') == std::string::npos ? uri : arrow::util::UriUnescape(uri);
  const bool has_scheme = uri.find(":/") != std::string::npos && uri.find_first_of("/=%") > uri.find(":/");
  return has_scheme || uri.starts_with('/') ? WithoutFileScheme(path) : folder + "/" + path;
}

}  // namespace lakedex::delta
