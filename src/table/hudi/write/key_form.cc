#include "table/hudi/write/key_form.h"

#include <arrow/table.h>

#include <algorithm>

#include "base/errors.h"
#include "base/option_values.h"
#include "base/text.h"
#include "source/ordering.h"
#include "table/hudi/keys/time_partitions.h"
#include "table/hudi/layout/meta_columns.h"
#include "table/hudi/options/option_catalog.h"
#include "table/hudi/options/table_setup.h"
#include "table/hudi/write/sample.h"

namespace lakedex::hudi {
namespace {

using Form = TimestampText::Form;

/// Enough to meet both summer and winter time, where the table has them.
constexpr int64_t kRowsPerSlice = 64;
constexpr int64_t kRowsPerSliceForZone = 100'000;

bool HasType(const SchemaPtr& schema, const std::vector<std::string>& fields, arrow::Type::type type) {
  return schema && std::ranges::any_of(fields, [&](const std::string& name) {
           const FieldPtr field = FindField(*schema, name);
           return field && field->type()->id() == type;
         });
}

/// Version 6 does not record which fields of the custom generator are times.
bool LacksFieldTypes(const TableConfig& config) {
  const std::string fields = config.Get(property::kPartitionFields);
  return config.key_generator() == "CUSTOM" && !fields.empty() && fields.find(':') == std::string::npos;
}

/// Whether the table's own properties say all about its key generator.
bool RecordsGenerator(const TableConfig& config) {
  const auto has = [&](const char* name) { return !TimeProperty(config, name).empty(); };
  const bool has_times = config.key_generator() == "TIMESTAMP" ||
                         Upper(config.Get(property::kPartitionFields)).find(":TIMESTAMP") != std::string::npos;
  return (has(property::kKeyGenerator) || has(property::kKeyGeneratorClass)) && !LacksFieldTypes(config) &&
         (!has_times || (has(time_property::kType) && has(time_property::kOutputFormat)));
}

std::vector<TableConfig> WithFieldTypes(const TableConfig& config) {
  constexpr size_t kMostFields = 8;
  const std::vector<std::string> fields = config.partition_fields();
  if (!LacksFieldTypes(config) || fields.size() > kMostFields ||
      TimeProperty(config, time_property::kOutputFormat).empty()) {
    return {config};
  }
  std::vector<TableConfig> configs(size_t{1} << fields.size(), config);
  for (size_t choice = 0; choice < configs.size(); ++choice) {
    std::vector<std::string> typed = fields;
    for (size_t i = 0; i < typed.size(); ++i) typed[i] += (choice >> i & 1) != 0 ? ":TIMESTAMP" : ":SIMPLE";
    configs[choice].Set(property::kPartitionFields, Join(typed, ","));
  }
  return configs;
}

/// Nor does it record what kind of value the timestamp generator takes.
std::vector<TableConfig> WithTimeTypes(const TableConfig& config) {
  const auto has = [&](const char* name) { return !TimeProperty(config, name).empty(); };
  if (has(time_property::kType) || !has(time_property::kOutputFormat)) return {config};
  std::vector<TableConfig> configs;
  for (const char* type : {"SCALAR", "EPOCHMILLISECONDS", "EPOCHMICROSECONDS", "DATE_STRING"}) {
    if (type != std::string_view("DATE_STRING") || has(time_property::kInputFormats))
      configs.emplace_back(config).Set(time_property::kType, type);
  }
  return configs;
}

bool DependsOnZone(const KeyGenerator& form) {
  return !form.time_fields.empty() && form.time_partitions->depends_on_jvm_zone();
}

KeyGenerator InZone(KeyGenerator form, const TimeZone& zone) {
  form.time_partitions = std::make_shared<TimePartitions>(form.time_partitions->InZone(zone));
  return form;
}

/// Tries the forms that a table may have, the likeliest first.
class FormFinder {
 public:
  FormFinder(const Snapshot& table, const Options& options)
      : table_(table), options_(options), config_(WithUnrecorded(table.config(), options)), schema_(table.schema()) {
    if (const auto named = TimeZone::OfOption(options, option::kKeyZone)) {
      zones_ = {*named};
    } else if (!config_.uses_utc() && table.timeline().zone().is_known()) {
      zones_.insert(zones_.begin(), table.timeline().zone().OrWestmost());
    }
  }

  KeyGenerator FindPartitionForm(bool has_global_index) {
    std::vector<TableConfig> configs;
    for (const TableConfig& typed : WithFieldTypes(config_))
      std::ranges::move(WithTimeTypes(typed), std::back_inserter(configs));
    std::vector<KeyGenerator> forms = PartitionForms(configs);
    const bool doubts_slashes = AddSlashForm(forms);
    // Only the rows near a partition's end tell zones apart.
    if (DependsOnZone(forms[0]) && zones_.size() == 2) rows_per_slice_ = kRowsPerSliceForZone;
    const bool is_sure = forms.size() == 1 && !doubts_slashes && RecordsGenerator(table_.config()) &&
                         !HasType(schema_, forms[0].partition_fields, arrow::Type::BINARY);
    if (is_sure || (configs.size() == 1 && !LacksFieldTypes(config_) && Samples().empty())) return forms[0];
    std::vector<int64_t> matches(forms.size());
    std::ranges::transform(forms, matches.begin(),
                           [&](const KeyGenerator& form) { return RowsInTheirPartition(form); });
    int64_t rows = 0;
    for (const SliceSample& sample : Samples()) rows += sample.rows->num_rows();
    const auto best = std::ranges::max_element(matches);
    if (*best > 0 && (*best == rows || has_global_index)) {
      const KeyGenerator& form = forms[best - matches.begin()];
      if (DependsOnZone(form) && IsZoneInDoubt() &&
          RowsInTheirPartition(InZone(form, zones_[0])) == RowsInTheirPartition(InZone(form, zones_[1])))
        AskForZone();
      return form;
    }
    if (rows == 0 || !RecordsGenerator(table_.config())) {
      Reject(
          "cannot write to {}: it does not record how its partitions are made, and its rows do not show it. Give the "
          "key generator's options, such as {} and {}, as they were given to Spark.",
          table_.location(), option::kPartitionBy, time_property::kOutputFormat);
    }
    Refuse("partitions", Samples()[0].slice.partition);
  }

  void FindKeyForm(KeyGenerator& generator) {
    if (!config_.has_meta_fields()) return;
    if (const auto is_bare = BoolOption(options_, kBareComplexKeys);
        is_bare && generator.has_two_forms && config_.version() < 9)
      generator.names_key_fields = !*is_bare;
    const std::vector<TimestampText> spellings = Spellings(generator.key_fields, {Form::kJava});
    generator.key_times = spellings[0];
    if (generator.key_fields.empty()) return;
    if (spellings.size() == 1 && !generator.has_two_forms && RecordsGenerator(table_.config()) &&
        !HasType(schema_, generator.key_fields, arrow::Type::BINARY))
      return;
    for (int form = 0; form < (generator.has_two_forms ? 2 : 1); ++form) {
      for (const TimestampText& times : spellings) {
        generator.key_times = times;
        if (std::ranges::all_of(Samples(), [&](const SliceSample& sample) {
              return generator.RecordKeys(*sample.rows)->Equals(sample.rows->column(0));
            })) {
          return;
        }
      }
      generator.names_key_fields = !generator.names_key_fields;
    }
    std::vector<std::string_view> keys;
    AppendViews(*Samples()[0].rows->column(0), keys);
    Refuse("record keys", keys[0]);
  }

 private:
  /// Spark's DataFrame writer does not record that it makes folders of the parts of dates. Says whether only the rows
  /// can tell.
  bool AddSlashForm(std::vector<KeyGenerator>& forms) const {
    if (!forms[0].may_slash_dates()) return false;
    if (table_.config().is_ours()) return forms[0].slashes_dates != table_.config().IsOn(property::kSlashDates);
    if (!config_.Get(property::kSlashDates).empty() &&
        (forms[0].slashes_dates || options_.contains(property::kSlashDates)))
      return true;
    const bool is_hinted =
        config_.Get("hoodie.table.partition_extractor_class").ends_with(".SlashEncodedDayPartitionValueExtractor");
    const auto has_slash = [](const std::string& partition) { return partition.find('/') != std::string::npos; };
    if (!is_hinted && std::ranges::none_of(table_.Partitions(), has_slash)) return false;
    KeyGenerator slashed = forms[0];
    slashed.slashes_dates = true;
    forms.insert(is_hinted ? forms.begin() : forms.end(), std::move(slashed));
    return true;
  }

  /// Whether nothing but the rows speaks for UTC, and this process has another zone.
  bool IsZoneInDoubt() const {
    constexpr int64_t kJanuary2026 = 1'767'225'600;
    constexpr int64_t kJuly2026 = 1'782'864'000;
    return zones_.size() == 2 && (zones_[1].OffsetAt(kJanuary2026) != 0 || zones_[1].OffsetAt(kJuly2026) != 0);
  }

  [[noreturn]] void AskForZone() const {
    Reject(
        "cannot write to {}: it does not record the time zone of its partitions, and its rows fit both UTC and this "
        "machine's. Name the zone of the program that wrote it in {}; the table then remembers it.",
        table_.location(), option::kKeyZone);
  }

  const std::vector<SliceSample>& Samples() {
    if (samples_) return *samples_;
    if (!schema_) return samples_.emplace();
    std::vector<std::string> fields = config_.key_fields();
    std::ranges::copy(config_.partition_fields(), std::back_inserter(fields));
    fields.emplace_back(kMetaColumns[kKeyColumn]);
    const SchemaPtr columns = arrow::schema(ColumnsHolding(*WithMetaColumns(*schema_), fields));
    return samples_.emplace(SampleRows(table_, columns, rows_per_slice_));
  }

  std::vector<TimestampText> Spellings(const std::vector<std::string>& fields, const std::vector<Form>& texts) const {
    std::vector<TimestampText> spellings;
    for (const Form form : texts) {
      for (const TimeZone& zone : zones_) spellings.push_back({form, zone});
    }
    const bool prefers_text = BoolOption(options_, option::kConsistentTimestamps).value_or(false);
    spellings.insert(prefers_text ? spellings.end() : spellings.begin(), {Form::kNumber});
    if (!HasType(schema_, fields, arrow::Type::TIMESTAMP)) spellings.resize(1);
    return spellings;
  }

  std::vector<KeyGenerator> PartitionForms(const std::vector<TableConfig>& configs) const {
    std::vector<KeyGenerator> forms;
    for (const TableConfig& config : configs) {
      for (const TimeZone& zone : zones_) {
        KeyGenerator form = KeyGenerator::Of(config, zone);
        for (const TimestampText& times : Spellings(form.partition_fields, {Form::kJava, Form::kSql})) {
          form.partition_times = times;
          forms.push_back(form);
        }
        if (!DependsOnZone(form)) break;
      }
    }
    return forms;
  }

  int64_t RowsInTheirPartition(const KeyGenerator& form) {
    int64_t count = 0;
    try {
      for (const SliceSample& sample : Samples()) {
        for (const PartitionRows& partition : form.Partition(*sample.rows))
          count += partition.partition == sample.slice.partition ? std::ssize(partition.rows) : 0;
      }
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kInvalidArgument) throw;
      return 0;  // The form takes values of another type.
    }
    return count;
  }

  [[noreturn]] void Refuse(std::string_view what, std::string_view example) const {
    Fail(ErrorKind::kUnsupported,
         "cannot write to {}: lakedex finds no one way to spell all of its {}, such as '{}', so rows would be doubled. "
         "If they hold times, set {} to the time zone of the JVM that wrote them; otherwise write this table with "
         "Spark.",
         table_.location(), what, example, option::kKeyZone);
  }

  const Snapshot& table_;
  const Options& options_;
  TableConfig config_;
  SchemaPtr schema_;
  /// Those that the table's writer may have run in, the likeliest first.
  std::vector<TimeZone> zones_ = {TimeZone(), TimeZone::OfProcess()};
  int64_t rows_per_slice_ = kRowsPerSlice;
  std::optional<std::vector<SliceSample>> samples_;
};

}  // namespace

KeyGenerator KeyGeneratorFor(const Snapshot& table, const Options& options, bool has_global_index) {
  FormFinder finder(table, options);
  KeyGenerator generator = finder.FindPartitionForm(has_global_index);
  finder.FindKeyForm(generator);
  return generator;
}

}  // namespace lakedex::hudi
