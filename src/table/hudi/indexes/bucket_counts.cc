#include "table/hudi/indexes/bucket_counts.h"

#include <ranges>
#include <regex>

#include "base/errors.h"
#include "base/json.h"
#include "base/option_values.h"
#include "base/text.h"
#include "table/hudi/indexes/bucket_hash.h"
#include "table/hudi/timeline/timeline_records.h"

namespace lakedex::hudi {

struct BucketCounts::Rule {
  std::regex pattern;
  int32_t count = 0;
};

Options BucketCounts::Recorded(const Snapshot& table) {
  constexpr std::string_view kFolder = ".hoodie/.bucket_index/partition_bucket_index_meta/configs";
  const std::vector<std::string> names = table.storage().ListNames(kFolder);
  for (const std::string& name : std::views::reverse(names)) {
    const Instant* resize = table.timeline().Find(name.substr(0, name.find('.')));
    if (!name.ends_with(".hashing_config") || (resize != nullptr && !resize->is_completed())) continue;
    const std::string path = JoinPath(kFolder, name);
    const Json config = Reading(table.storage().Locate(path), [&] { return ParseJson(table.storage().Read(path)); });
    return {{kBucketCountOption, std::to_string(NumberMember(config, "defaultBucketNumber"))},
            {kBucketRulesOption, TextMember(config, "expressions")}};
  }
  return {};
}

BucketCounts::BucketCounts(const Snapshot& table, const Options& options)
    : location_(table.location()), known_partitions_(TextOption(options, kKnownPartitionsOption)) {
  Options given = Recorded(table);
  given.insert(options.begin(), options.end());
  default_count_ = BucketCount(given);
  const std::string rules = TextOption(given, kBucketRulesOption).value_or("");
  for (const std::string_view rule : Split(rules, ';')) {
    if (Trim(rule).empty()) continue;
    const std::vector<std::string> parts = SplitList(rule);
    if (parts.size() != 2)
      Reject("{} must have rules of the form regex,count with ; between them, not '{}'", kBucketRulesOption, rule);
    try {
      rules_.push_back(
          std::make_shared<Rule>(Rule{std::regex(parts[0]), BucketCount({{kBucketCountOption, parts[1]}})}));
    } catch (const std::regex_error& error) {
      Reject("lakedex cannot read the pattern '{}' of {} ({}). Give one in the syntax that Java and JavaScript share.",
             parts[0], kBucketRulesOption, error.what());
    }
  }
}

int32_t BucketCounts::Of(const std::string& partition) const {
  if (known_partitions_ && std::ranges::count(Split(*known_partitions_, '\n'), partition) == 0) {
    Reject(
        "cannot write to the partition '{}' of {}: not all of the table's partitions have {} buckets, so keys could be "
        "doubled. Give the {} and the {} that it was written with.",
        partition, location_, default_count_, kBucketCountOption, kBucketRulesOption);
  }
  const auto rule =
      std::ranges::find_if(rules_, [&](const auto& rule) { return std::regex_search(partition, rule->pattern); });
  return rule == rules_.end() ? default_count_ : (*rule)->count;
}

std::optional<int64_t> BucketOfFileId(std::string_view file_id) {
  const std::string_view digits = file_id.substr(0, kBucketDigits);
  return IsDigits(digits) ? ParseInteger(digits) : std::nullopt;
}

}  // namespace lakedex::hudi
