#include "format/parquet/noted_schema.h"

#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
#include <arrow/type.h>

#include "base/base64.h"
#include "base/errors.h"

namespace lakedex::pq {

SchemaPtr ParseNotedSchema(std::string_view note, const arrow::Schema& stored) {
  try {
    arrow::io::BufferReader in(arrow::Buffer::FromString(FromBase64(note)));
    arrow::ipc::DictionaryMemo dictionaries;
    const SchemaPtr noted = Unwrap(arrow::ipc::ReadSchema(&in, &dictionaries));
    // Tools that change a file's columns may copy the note.
    return noted->field_names() == stored.field_names() ? noted : nullptr;
  } catch (const Error&) {
    return nullptr;  // The note may hold a type that this Arrow lacks.
  }
}

}  // namespace lakedex::pq
