// What Hudi's own classes gave for these inputs, from tests/data/formats/hudi-vectors.json.

#include <arrow/json/from_string.h>
#include <arrow/scalar.h>
#include <arrow/table.h>
#include <gmock/gmock.h>

#include <fstream>

#include <nlohmann/json.hpp>
#include "base/base64.h"
#include "base/bytes.h"
#include "base/errors.h"
#include "base/java_hash.h"
#include "format/avro/schema.h"
#include "table/hudi/files/bloom_filter.h"
#include "table/hudi/indexes/bucket_hash.h"
#include "table/hudi/indexes/hash_ring.h"
#include "table/hudi/keys/key_generator.h"
#include "table/hudi/metadata/stats_record.h"
#include "table/hudi/options/option_catalog.h"
#include "table/hudi/write/key_form.h"

namespace lakedex::hudi {
namespace {

Json Vectors(const char* name) {
  Json vectors = Json::parse(std::ifstream(LAKEDEX_TESTS_DIR "/data/formats/hudi-vectors.json")).at(name);
  EXPECT_FALSE(vectors.empty());
  return vectors;
}

/// The vector with what that release of Hudi gave.
Json AsIn(const char* release, Json vector) {
  const Json differences = vector.value("differs_in", Json::object());
  vector.update(differences.value(release, Json::object()));
  return vector;
}

TEST(HudiVectors, BucketHashes) {
  const HashRing ring = HashRing::First("", 8);
  for (const Json& listed : Vectors("keys")) {
    for (const bool as_version_6 : {false, true}) {
      const Json vector = AsIn(as_version_6 ? "0.15.0" : "1.2.0", listed);
      const std::string key = vector["record_key"];
      SCOPED_TRACE(key);
      const BucketHasher hasher(SplitList(vector["hash_fields"].get<std::string>()), as_version_6);
      EXPECT_EQ(static_cast<int32_t>(JavaStringHash(key)), vector["string_hash"]);
      for (const auto& [count, bucket] : vector["bucket"].items())
        EXPECT_EQ(hasher.ListHash(key) % std::stoi(count), bucket);
      EXPECT_EQ(hasher.RingHash(key), vector["ring_hash"]);
      EXPECT_EQ(ring.nodes[ring.OwnerOf(hasher.RingHash(key))].value, vector["ring_node_of_8"]);
    }
  }
}

TEST(HudiVectors, KeysOfColumnStatistics) {
  for (const Json& vector : Vectors("column_stats_key")) {
    const std::string folder = vector["partition"] == "." ? "" : vector["partition"].get<std::string>() + "/";
    EXPECT_EQ(FileStatsKey(vector["column"].get<std::string>(), folder + vector["file"].get<std::string>()),
              vector["key"].get<std::string>());
  }
}

TEST(HudiVectors, FirstRings) {
  for (const Json& ring : Vectors("initial_rings")) {
    EXPECT_EQ(Json::parse(HashRing::First(ring["partitionPath"], ring["numBuckets"]).Serialize()), ring);
  }
}

TEST(HudiVectors, BloomHashes) {
  for (const Json& vector : Vectors("bloom_hash_chain")) {
    int32_t hash = 0;
    for (const Json& expected : vector["chain"])
      EXPECT_EQ(hash = BloomHash(vector["key"].get<std::string>(), hash), expected);
  }
}

TEST(HudiVectors, BloomFilters) {
  constexpr size_t kDynamicHeaderBytes = 25;
  for (const Json& vector : Vectors("bloom_filters")) {
    const std::vector<std::string> keys = vector["keys"];
    const std::string bytes = FromBase64(vector["base64"].get<std::string>());
    const bool is_dynamic = vector["type"] != "SIMPLE";
    const auto theirs = BloomFilter::Parse(bytes, is_dynamic);
    for (const std::string& key : keys) EXPECT_TRUE(theirs.MayContain(key)) << key;
    EXPECT_FALSE(theirs.MayContain("absent"));

    auto ours = BloomFilter::ForKeys(vector["num_entries"], vector["fpp"].get<double>());
    if (ours.room() < std::ssize(keys)) continue;  // We size a filter for its keys, and never add a second row.
    ours.Add(std::vector<std::string_view>(keys.begin(), keys.end()));
    EXPECT_EQ(ours.Serialize().substr(is_dynamic ? 0 : kDynamicHeaderBytes), bytes);
  }
  for (const Json& vector : Vectors("bloom_sizing")) {
    const std::string filter = BloomFilter::ForKeys(vector["num_entries"], vector["fpp"].get<double>()).Serialize();
    EXPECT_EQ(SwapBytes(Load<int32_t>(&filter[4])), vector["hashes"]);
    EXPECT_EQ(SwapBytes(Load<int32_t>(&filter[9])), vector["bits"]);
  }
}

TEST(HudiVectors, TableChecksums) {
  for (const Json& vector : Vectors("table_checksum")) {
    EXPECT_EQ(TableChecksum(vector["database"].is_null() ? "" : vector["database"].get<std::string>(),
                            vector["table"].get<std::string>()),
              vector["checksum"]);
  }
}

TablePtr KeyGeneratorInput() {
  const std::map<std::string, TypePtr> types = {{"string", arrow::utf8()},
                                                {"long", arrow::int64()},
                                                {"date_days", arrow::date32()},
                                                {"timestamp_micros", arrow::timestamp(arrow::TimeUnit::MICRO, "UTC")},
                                                {"decimal(10,2)", arrow::decimal128(10, 2)},
                                                {"decimal(20,10)", arrow::decimal128(20, 10)},
                                                {"double", arrow::float64()},
                                                {"boolean", arrow::boolean()}};
  arrow::FieldVector fields = {arrow::field("bin", arrow::binary())};
  arrow::ArrayVector columns = {
      Unwrap(Contiguous(*StringColumn(std::vector<std::string_view>{"\x41\xfe"}))->View(arrow::binary()))};
  const Json input = Vectors("key_generator_input");
  for (const auto& [name, typed] : input.items()) {
    if (name == "bin") continue;
    fields.push_back(arrow::field(name, types.at(typed.begin().key())));
    columns.push_back(
        Unwrap(arrow::json::ArrayFromJSONString(fields.back()->type(), Json::array({typed.front()}).dump())));
  }
  return arrow::Table::Make(arrow::schema(fields), columns);
}

hudi::KeyGenerator GeneratorOf(const Json& vector, int version) {
  TableConfig config({{property::kVersion, std::to_string(version)},
                      {property::kKeyGeneratorClass,
                       fmt::format("org.apache.hudi.keygen.{}KeyGenerator", vector["generator"].get<std::string>())},
                      {property::kKeyFields, vector["key_fields"]},
                      {property::kPartitionFields, vector["partition_fields"]}});
  for (const std::string& option : vector["options"].get<std::vector<std::string>>()) {
    if (!option.starts_with("hoodie.write.table.version")) config.Set(Split(option, '=')[0], Split(option, '=')[1]);
  }
  KeyGenerator generator = KeyGenerator::Of(config, TimeZone::Fixed(0));
  if (config.IsOn(option::kConsistentTimestamps))
    generator.key_times = generator.partition_times = {TimestampText::Form::kJava, TimeZone::Fixed(0)};
  if (config.IsOn(kBareComplexKeys)) generator.names_key_fields = false;
  return generator;
}

TEST(HudiVectors, KeyGenerators) {
  const TablePtr row = KeyGeneratorInput();
  for (const Json& listed : Vectors("key_generators")) {
    for (const auto& [release, version] : {std::pair("0.15.0", 6), std::pair("1.0.2", 8), std::pair("1.2.0", 9)}) {
      const Json vector = AsIn(release, listed);
      SCOPED_TRACE(release + vector.dump());
      const KeyGenerator generator = GeneratorOf(vector, version);
      const std::vector<std::string> expected = vector["avro_path"];
      if (expected[0].starts_with("ERROR")) {
        EXPECT_THROW(generator.RecordKeys(*row), Error);
      } else {
        EXPECT_EQ(Unwrap(generator.RecordKeys(*row)->GetScalar(0))->ToString(), expected[0]);
      }
      EXPECT_EQ(generator.Partition(*row)[0].partition, expected[1]);
    }
  }
}

}  // namespace
}  // namespace lakedex::hudi
