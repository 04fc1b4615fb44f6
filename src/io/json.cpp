#include <nlohmann/json.hpp>

#include "cupola/io/records.hpp"

namespace cupola::io {
namespace {

using Json = nlohmann::ordered_json;

Json element(const Tensor& tensor, Index offset) {
  Json value;
  if (tensor.type.kind == DType::Kind::complex) {
    visit_dtype<std::complex<float>, std::complex<double>>(tensor.type, [&]<class T>(T) {
      const T number = static_cast<const T*>(tensor.data)[offset];
      value = Json::array({number.real(), number.imag()});
    });
  } else if (tensor.type == dtype_of<bool>) {
    value = static_cast<const std::uint8_t*>(tensor.data)[offset] != 0;
  } else {
    visit_real(tensor.type, [&]<class T>(T) {
      using Number = std::conditional_t<std::is_class_v<T>, float, T>;
      value = static_cast<Number>(static_cast<const T*>(tensor.data)[offset]);
    });
  }
  return value;
}

Json nested_lists(const Tensor& tensor, int axis, Index offset) {
  if (axis == tensor.rank()) {
    return element(tensor, offset);
  }
  Json list = Json::array();
  for (Index position = 0; position < tensor.shape[axis]; ++position) {
    list.push_back(nested_lists(tensor, axis + 1, offset + position * tensor.strides[axis]));
  }
  return list;
}

template <class Plain>
Json convert(const Plain& value) {
  return value;
}

Json convert(const std::complex<double>& number) {
  return Json::array({number.real(), number.imag()});
}

Json convert(const AnyArray& array) {
  // An array that was never given a shape has no element to read.
  const Tensor tensor = array.read();
  return tensor.data == nullptr && tensor.rank() == 0 ? Json() : nested_lists(tensor, 0, 0);
}

}  // namespace

std::string to_json(const Record& record) {
  Json object = Json::object();
  for (const Entry& entry : record) {
    object[entry.name] = std::visit([](const auto& value) { return convert(value); }, entry.value);
  }
  return object.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace cupola::io
