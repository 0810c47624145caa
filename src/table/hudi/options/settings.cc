#include "table/hudi/options/settings.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "base/errors.h"
#include "base/option_values.h"
#include "base/text.h"
#include "table/hudi/options/option_catalog.h"
#include "table/hudi/options/stored_options.h"
#include "table/hudi/plans/cluster_plan.h"

namespace lakedex::hudi {
namespace {

struct PolicyOption {
  std::string_view name;
  const char* count_option;
  int64_t count;
};

/// In the order of CleanPolicy.
constexpr std::array<PolicyOption, 3> kCleanPolicies = {
    {{"KEEP_LATEST_COMMITS", "hoodie.clean.commits.retained", 10},
     {"KEEP_LATEST_FILE_VERSIONS", "hoodie.clean.fileversions.retained", 3},
     {"KEEP_LATEST_BY_HOURS", "hoodie.clean.hours.retained", 24}}};

void ChooseCleanPolicy(const Options& options, ServiceSettings& services) {
  // As in Hudi, naming one policy's number alone chooses that policy.
  const auto is_given = [&](const PolicyOption& policy) {
    return IntegerOption(options, policy.count_option, 1).has_value();
  };
  const auto* policy = std::ranges::count_if(kCleanPolicies, is_given) == 1
                           ? std::ranges::find_if(kCleanPolicies, is_given)
                           : kCleanPolicies.begin();
  if (const auto name = TextOption(options, option::kCleanPolicy)) {
    policy = std::ranges::find(kCleanPolicies, Upper(*name), &PolicyOption::name);
    if (policy == kCleanPolicies.end()) {
      Reject("there is no cleaning policy '{}'. Use {}, {} or {}.", *name, kCleanPolicies[0].name,
             kCleanPolicies[1].name, kCleanPolicies[2].name);
    }
  }
  services.clean_policy = static_cast<CleanPolicy>(policy - kCleanPolicies.begin());
  services.retained = IntegerOption(options, policy->count_option, 1).value_or(policy->count);
}

void ChooseArchiving(const Options& options, ServiceSettings& services) {
  int64_t& min = services.min_active_commits;
  int64_t& max = services.max_active_commits;
  min = IntegerOption(options, "hoodie.keep.min.commits", 1).value_or(min);
  max = IntegerOption(options, "hoodie.keep.max.commits", 1).value_or(max);
  if (max <= min)
    Reject("hoodie.keep.max.commits is {}, and must be above hoodie.keep.min.commits, which is {}", max, min);
  services.archived_commits =
      IntegerOption(options, "lakedex.archive.commits.retained", -1).value_or(services.archived_commits);
}

ServiceSettings ServiceSettingsOf(const Options& options) {
  ServiceSettings services;
  const bool enabled = BoolOption(options, option::kServices).value_or(true);
  services.clean = BoolOption(options, "hoodie.clean.automatic").value_or(true) && enabled;
  services.archive = BoolOption(options, "hoodie.archive.automatic").value_or(true) && enabled;
  ChooseCleanPolicy(options, services);
  ChooseArchiving(options, services);

  const auto every = [&](const char* inline_option, bool by_default, const char* count_option, int64_t count) {
    count = IntegerOption(options, count_option, 1).value_or(count);
    return BoolOption(options, inline_option).value_or(by_default) && enabled ? std::optional(count) : std::nullopt;
  };
  services.compact_every = every("hoodie.compact.inline", true, "hoodie.compact.inline.max.delta.commits", 5);
  if (!options.contains("hoodie.compact.inline.max.delta.commits"))
    services.compact_log_share = PositiveOption(options, kLogShareOption).value_or(0);
  services.cluster_every = every("hoodie.clustering.inline", false, "hoodie.clustering.inline.max.commits", 4);
  return services;
}

}  // namespace

std::string_view Name(CleanPolicy policy) { return kCleanPolicies.at(static_cast<size_t>(policy)).name; }

const char* CountOptionOf(CleanPolicy policy) { return kCleanPolicies.at(static_cast<size_t>(policy)).count_option; }

Settings::Settings(const WriteOptions& given, const Resources& resources)
    : WriteSettings(ParseSettings(ReviewOptions(given), resources)) {
  check_stored_bytes = IntegerOption(options, "lakedex.mor.check.stored.bytes", 0).value_or(check_stored_bytes);
  index = TextOption(options, option::kIndex).value_or("simple");
  unlock_bytes = IntegerOption(options, "lakedex.write.unlock.bytes", 0).value_or(unlock_bytes);
  services = ServiceSettingsOf(options);
  if (services.cluster_every) std::ignore = ClusterSettings(options, files.max_bytes);  // Refused now, if at all.
}

void Settings::Adopt(const StoredOptions& stored) {
  options = stored.options();
  index = stored.index();
  deletes_retained_hours = RetainedHoursOf(options);
  const bool dry_run = services.dry_run;
  services = ServiceSettingsOf(options);
  services.dry_run = dry_run;
  services.knows_retention = stored.knows_retention();
}

}  // namespace lakedex::hudi
