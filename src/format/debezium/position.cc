#include "format/debezium/position.h"

#include <algorithm>

#include "base/errors.h"
#include "base/text.h"

namespace lakedex::debezium {
namespace {

/// It marks the changes of the first transaction that a PostgreSQL connector sends.
constexpr char kFirstTransaction = '!';

int64_t NumberOf(const JsonNode& value) { return std::max<int64_t>(ParseInteger(value.text).value_or(0), 0); }

/// A transaction that was open during the snapshot has older LSNs than the snapshot, and newer rows. So a change counts
/// from the commit before its own, if that is later. `sequence` is text such as ["24023128","24023200"].
std::string PostgresPosition(int64_t lsn, std::string_view sequence, std::string_view rank) {
  if (rank.empty()) return fmt::format("{:020}", lsn);
  if (sequence.starts_with("[null")) return fmt::format("{:020}{}{}", lsn, rank, kFirstTransaction);
  const std::vector<std::string_view> parts = Split(sequence, '"');
  const int64_t last_commit = parts.size() > 1 ? ParseInteger(parts[1]).value_or(0) : 0;
  return last_commit > lsn ? fmt::format("{:020}-{:020}{}", last_commit, lsn, rank)
                           : fmt::format("{:020}{}", lsn, rank);
}

std::string MySqlPosition(const JsonNode& source, std::string_view rank) {
  const std::string_view file = source["file"].text;
  const int64_t file_number = ParseInteger(file.substr(file.rfind('.') + 1)).value_or(0);
  std::string position = fmt::format("{:010}:{:012}", file_number, NumberOf(source["pos"]));
  if (rank.empty()) return position;
  position += fmt::format(":{:08}{}", NumberOf(source["row"]), rank);
  const std::string_view gtid = source["gtid"].text;
  const size_t cut = gtid.find_last_of(":-");
  const std::optional<int64_t> transaction = ParseInteger(gtid.substr(cut + 1));
  const bool has_gtid = transaction && gtid.find(' ') == std::string_view::npos;
  if (!has_gtid && NumberOf(source["server_id"]) == 0) return position;
  const std::string server =
      has_gtid ? std::string(gtid.substr(0, cut)) : std::to_string(NumberOf(source["server_id"]));
  return fmt::format("{} {} {:020} {:015}", position, server, has_gtid ? *transaction : 0, NumberOf(source["ts_ms"]));
}

std::string_view Unmarked(std::string_view position) {
  return position.substr(0, position.size() - (position.ends_with(kFirstTransaction) ? 1 : 0));
}

}  // namespace

std::string PositionOf(const JsonNode& source, std::string_view op) {
  const std::string_view rank = op == "r" ? "" : op == "d" ? ".0" : ".1";
  if (ParseInteger(source["lsn"].text)) return PostgresPosition(NumberOf(source["lsn"]), source["sequence"].text, rank);
  if (!source["file"].text.empty() || !source["gtid"].text.empty()) return MySqlPosition(source, rank);
  std::string commit = Lower(source["commit_lsn"].text);
  if (commit.empty() || rank.empty()) return commit;
  return fmt::format("{}-{}:{:04}{}", commit, Lower(source["change_lsn"].text), NumberOf(source["event_serial_no"]),
                     rank);
}

/// After a failover, MySQL's binlog is another, and only a GTID or else the time tells which change is the later.
std::strong_ordering ComparePositions(std::string_view left, std::string_view right) {
  if (left.find(' ') == std::string_view::npos || right.find(' ') == std::string_view::npos)
    return Unmarked(left.substr(0, left.find(' '))) <=> Unmarked(right.substr(0, right.find(' ')));
  std::vector<std::string_view> a = Split(left, ' ');
  std::vector<std::string_view> b = Split(right, ' ');
  a.resize(4);
  b.resize(4);
  return a[1] == b[1] ? std::tie(a[2], a[0]) <=> std::tie(b[2], b[0]) : std::tie(a[3], a[0]) <=> std::tie(b[3], b[0]);
}

bool Supersedes(std::string_view position, std::string_view stored) {
  // The first transaction names no commit before it, and has certainly committed after the snapshot.
  return (position.ends_with(kFirstTransaction) && IsDigits(stored)) || std::is_gt(ComparePositions(position, stored));
}

std::string_view ChangeOf(std::string_view position) {
  position = position.substr(0, position.find('.'));
  return position.substr(position.find('-') + 1);
}

}  // namespace lakedex::debezium
