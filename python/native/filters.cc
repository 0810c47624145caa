#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/compute/expression.h>
#include <arrow/record_batch.h>
#include <arrow/table.h>

#include "bindings.h"

namespace lakedex::python {
namespace {

/// The last owner may be a thread of the engine, which must not wait for the GIL.
std::shared_ptr<PyObject> Share(const nb::handle& object) {
  return {object.inc_ref().ptr(), [](PyObject* owned) {
            const auto release = [](void* pointer) {
              Py_DECREF(static_cast<PyObject*>(pointer));
              return 0;
            };
            if (Py_IsInitialized() != 0) PyGILState_Check() != 0 ? release(owned) : Py_AddPendingCall(release, owned);
          }};
}

/// What Python raises cannot cross the engine's threads as it is.
template <typename Function>
auto AskPyarrow(const Function& ask) {
  const WithGil held;
  try {
    return ask();
  } catch (const nb::python_error& error) {
    throw Error(ErrorKind::kInvalidArgument, std::string("cannot use the filter: ") + nb::str(error.value()).c_str());
  }
}

/// Null unless pyarrow agrees that our Arrow has understood the expression: another release may have other options.
std::shared_ptr<const arrow::compute::Expression> ExpressionOf(const nb::handle& filter) {
  const auto theirs = nb::cast<nb::bytes>(filter.attr("serialized"));
  auto expression = arrow::compute::Deserialize(arrow::Buffer::FromString({theirs.c_str(), theirs.size()}));
  const auto ours = expression.Map(arrow::compute::Serialize);
  if (!ours.ok() || !nb::cast<bool>(filter.attr("equals")(nb::bytes((*ours)->data(), (*ours)->size())))) return nullptr;
  return std::make_shared<const arrow::compute::Expression>(*std::move(expression));
}

CustomFilter ToCustomFilter(const nb::handle& given) {
  const std::shared_ptr<PyObject> filter = Share(given);
  const auto columns = [filter](const arrow::Schema& table) {
    return AskPyarrow([&] {
      return nb::cast<std::vector<std::string>>(nb::handle(filter.get()).attr("columns")(ExportSchema(table)));
    });
  };
  const auto test = [filter](const std::shared_ptr<arrow::RecordBatch>& rows) {
    return AskPyarrow([&] {
      const nb::object flags =
          nb::handle(filter.get()).attr("test")(ExportStream(*arrow::RecordBatchReader::Make({rows})));
      return ImportArray(flags);
    });
  };
  return {columns, test, ExpressionOf(given)};
}

}  // namespace

Where ToWhere(const nb::handle& where) {
  if (nb::isinstance<nb::str>(where)) return nb::cast<std::string>(where);
  if (!nb::isinstance<nb::capsule>(where)) return ToCustomFilter(where);
  const auto reader = ImportStream(nb::cast<nb::capsule>(where));
  auto keys = WithoutGil([&] { return reader->ToTable(); });
  if (!keys.ok()) throw ErrorFrom(keys.status());
  return *std::move(keys);
}

}  // namespace lakedex::python
