#include <arrow/c/abi.h>
#include <arrow/c/bridge.h>

#include "bindings.h"

namespace lakedex::python {
namespace {

constexpr const char* kStreamName = "arrow_array_stream";

template <typename Exported>
nb::capsule NewCapsule(const char* name) {
  return {new Exported(), name, [](void* pointer) noexcept {
            const std::unique_ptr<Exported> exported(static_cast<Exported*>(pointer));
            if (exported->release != nullptr) exported->release(exported.get());
          }};
}

void Check(const arrow::Status& status) {
  if (!status.ok()) throw ErrorFrom(status);
}

}  // namespace

std::shared_ptr<arrow::RecordBatchReader> ImportStream(const nb::capsule& capsule) {
  auto reader = arrow::ImportRecordBatchReader(static_cast<ArrowArrayStream*>(capsule.data(kStreamName)));
  if (!reader.ok()) {
    throw Error(ErrorKind::kInvalidArgument,
                "the rows are not a stream of Arrow record batches: " + reader.status().message());
  }
  return ReadFromEngine(*std::move(reader));
}

std::shared_ptr<arrow::DataType> ImportType(const nb::capsule& capsule) {
  auto type = arrow::ImportType(static_cast<ArrowSchema*>(capsule.data("arrow_schema")));
  Check(type.status());
  return *std::move(type);
}

std::shared_ptr<arrow::Array> ImportArray(const nb::handle& capsules) {
  auto array = arrow::ImportArray(static_cast<ArrowArray*>(nb::cast<nb::capsule>(capsules[1]).data("arrow_array")),
                                  ImportType(nb::cast<nb::capsule>(capsules[0])));
  Check(array.status());
  return *std::move(array);
}

nb::capsule ExportStream(std::shared_ptr<arrow::RecordBatchReader> reader) {
  nb::capsule capsule = NewCapsule<ArrowArrayStream>(kStreamName);
  Check(arrow::ExportRecordBatchReader(std::move(reader), static_cast<ArrowArrayStream*>(capsule.data())));
  return capsule;
}

nb::capsule ExportSchema(const arrow::Schema& schema) {
  nb::capsule capsule = NewCapsule<ArrowSchema>("arrow_schema");
  Check(arrow::ExportSchema(schema, static_cast<ArrowSchema*>(capsule.data())));
  return capsule;
}

}  // namespace lakedex::python
