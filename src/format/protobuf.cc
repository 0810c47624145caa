#include "format/protobuf.h"

#include <algorithm>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "base/errors.h"

namespace lakedex::protobuf {

Message::Message(std::string_view bytes) try : source_(bytes) {
  using protozero::pbf_wire_type;
  for (protozero::pbf_reader in(bytes.data(), bytes.size()); in.next();) {
    Field& field = fields_.emplace_back(Field{.id = in.tag()});
    if (in.has_wire_type(pbf_wire_type::length_delimited)) {
      const protozero::data_view view = in.get_view();
      field.bytes = {view.data(), view.size()};
    } else {
      field.number = in.has_wire_type(pbf_wire_type::varint)    ? in.get_uint64()
                     : in.has_wire_type(pbf_wire_type::fixed64) ? in.get_fixed64()
                                                                : in.get_fixed32();
    }
  }
} catch (const protozero::exception&) {
  Fail(ErrorKind::kCorrupt, "a protobuf message is damaged");
}

const Message::Field* Message::Last(int field) const {
  const auto found = std::ranges::find(fields_.rbegin(), fields_.rend(), static_cast<uint64_t>(field), &Field::id);
  return found == fields_.rend() ? nullptr : &*found;
}

uint64_t Message::Number(int field) const {
  const Field* found = Last(field);
  return found != nullptr ? found->number : 0;
}

std::string_view Message::Bytes(int field) const {
  const Field* found = Last(field);
  return found != nullptr ? found->bytes : "";
}

std::vector<Message> Message::Children(int field) const {
  std::vector<Message> children;
  for (const Field& each : fields_) {
    if (each.id == static_cast<uint64_t>(field)) children.emplace_back(each.bytes);
  }
  return children;
}

Builder& Builder::Add(int field, uint64_t number) {
  protozero::pbf_writer(bytes_).add_uint64(field, number);
  return *this;
}

Builder& Builder::Add(int field, std::string_view bytes) {
  protozero::pbf_writer(bytes_).add_bytes(field, bytes.data(), bytes.size());
  return *this;
}

std::string Builder::Delimited() const {
  std::string out;
  protozero::add_varint_to_buffer(&out, bytes_.size());
  return out + bytes_;
}

}  // namespace lakedex::protobuf
