#pragma once

#include <functional>
#include <optional>
#include <string>
#include <variant>

#include "table/delta/write/write_snapshot.h"
#include "write/files/file_table.h"

/// From changes to the next file of the log.
namespace lakedex::delta {

/// The first of a commit's actions.
Json CommitInfo(const WriteSnapshot& table, std::string_view operation, Json parameters = Json::object());

/// The actions that make these changes. If they have deletion vectors, it writes their file and adds its path to
/// `written`.
Actions DraftCommit(const WriteSnapshot& table, const FileCommit& commit, const FileChanges& changes,
                    std::vector<std::string>& written);

/// Whether a draft may follow a rival's commit, which has led to that version.
using RivalJudge = std::function<bool(const Actions& rival, const VersionPtr& version)>;

/// Commits the draft as the next free version, and gives that. It loses to a rival that `may_follow` refuses, that
/// changed the protocol or the metadata, or that has one of the draft's apps or removed one of its files.
std::variant<VersionPtr, LostRace> Append(const WriteSnapshot& table, const Actions& draft,
                                          const RivalJudge& may_follow);

}  // namespace lakedex::delta
