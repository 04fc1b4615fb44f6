#include "support/arrays.hpp"

#include <fmt/format.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "support/contexts.hpp"

namespace cupola::python {
namespace {

using namespace nb::literals;

/// DLPack's name for a device: its kind and its ordinal.
using Place = std::pair<int, int>;

Device device_at(Place place) {
  switch (place.first) {
    case nb::device::cpu::value:
    case nb::device::cuda_host::value:
      return Device::cpu();
    case nb::device::cuda::value:
    case nb::device::cuda_managed::value:
      return Device::cuda(place.second);
    default:
      throw InvalidInput(fmt::format(
          "an array is on a device of DLPack's kind {}; move it to the CPU or to an NVIDIA GPU",
          place.first));
  }
}

Place place_of(const Tensor& array) {
  return array.device.is_gpu() ? Place{nb::device::cuda::value, array.device.ordinal}
                               : Place{nb::device::cpu::value, 0};
}

nb::object adapter(const char* name) {
  return nb::module_::import_("cupola._arrays").attr(name);
}

Device device_of(nb::handle value) {
  return device_at(nb::cast<Place>(adapter("place")(value)));
}

/// A copy on `queue`'s device. `context` may use the source's.
Tensor copy_to(Queue& queue, const Tensor& source, Context& context) {
  if (!source.device.is_gpu() || source.device == queue.device()) {
    return AnyArray::copy_of(source, queue).read(queue);
  }
  Queue& holder = context.queue(source.device);
  if (!source.is_contiguous()) {
    throw InvalidInput(fmt::format("an array on {} must be contiguous to be copied; make it so",
                                   to_string(source.device)));
  }
  const Index bytes = source.size() * source.type.bytes;
  const auto memory = host_queue().allocate(bytes);
  holder.download(memory.get(), source.data, bytes);
  const Tensor fetched(memory.get(), source.type, source.shape, Device::cpu(), memory);
  return queue.device().is_gpu() ? copy_to(queue, fetched, context) : fetched;
}

/// Some libraries refuse a null pointer, even to no elements.
Tensor with_address(Tensor array, Queue& queue) {
  if (array.data == nullptr) {
    array.owner = queue.allocate(1);
    array.data = array.owner.get();
  }
  return array;
}

Tensor asarray(nb::handle x, const std::string& device) {
  const Lease anywhere;
  const Lease target({.device = device});
  const Tensor source = read_tensor(x, "x", anywhere.context());
  Tensor copy;
  target.run([&] {
    const std::vector<Device> allowed = target.context().devices();
    const bool stays = std::ranges::find(allowed, source.device) != allowed.end();
    Queue& queue = target.context().queue(stays ? source.device : allowed.front());
    if (source.device.is_gpu()) {
      anywhere.context().synchronize();  // The producer's work was ordered before that stream.
    }
    copy = with_address(copy_to(queue, source, anywhere.context()), queue);
  });
  return copy;
}

template <class Library>
nb::object share(const Tensor& array) {
  const std::vector<std::size_t> shape(array.shape.begin(), array.shape.end());
  const nb::dlpack::dtype type{static_cast<std::uint8_t>(array.type.kind),
                               static_cast<std::uint8_t>(8 * array.type.bytes), 1};
  const auto [kind, ordinal] = place_of(array);
  const nb::object owner = nb::cast(array, nb::rv_policy::copy);
  return nb::ndarray<Library>(const_cast<void*>(array.data), shape.size(), shape.data(), owner,
                              nullptr, type, kind, ordinal)
      .cast(nb::rv_policy::reference);
}

/// The array on `device`, copied as the `copy` argument of NumPy and DLPack asks.
Tensor placed(const Tensor& array, Device device, std::optional<bool> copy,
              nb::builtin_exception (*refusal)(const char*)) {
  if (array.device == device && copy != true) {
    return array;
  }
  if (copy == false) {
    throw refusal("the array is on another device, so it cannot be had without a copy");
  }
  return asarray(nb::cast(array, nb::rv_policy::copy), to_string(device));
}

nb::object to_numpy(const Tensor& array, std::optional<bool> copy) {
  if (array.type == dtype_of<BFloat16>) {
    throw nb::type_error("NumPy has no bfloat16; take the array into PyTorch or JAX");
  }
  return share<nb::numpy>(placed(array, Device::cpu(), copy, nb::value_error));
}

/// An Array is finished before Python sees it, so it is ready on whatever stream the taker names.
nb::object to_capsule(const Tensor& array, nb::handle /*stream*/, nb::handle max_version,
                      std::optional<Place> place, std::optional<bool> copy) {
  const Device device = place ? device_at(*place) : array.device;
  return share<nb::array_api>(placed(array, device, copy, nb::buffer_error))
      .attr("__dlpack__")("max_version"_a = max_version);
}

nb::tuple shape_of(const Tensor& array) {
  return nb::tuple(nb::cast(array.shape));
}

}  // namespace

Tensor read_tensor(nb::handle value, const char* name, Context& context) {
  if (nb::isinstance<Tensor>(value)) {
    return nb::cast<Tensor>(value);
  }
  nb::object source = adapter("numbers")(value, name);
  const Device device = device_of(source);
  if (device.is_gpu()) {
    // nanobind would ask for the capsule without naming a stream.
    const auto stream = reinterpret_cast<std::uintptr_t>(context.queue(device).stream());
    source = adapter("capsule")(source, stream);
  }
  const auto array = std::make_shared<nb::ndarray<nb::ro>>();
  if (!nb::try_cast(source, *array) || array->dtype().lanes != 1 || array->dtype().bits % 8 != 0) {
    throw nb::type_error(
        fmt::format("{} cannot be shared through DLPack; make it a dense array of a usual type",
                    name)
            .c_str());
  }
  const DType type{static_cast<DType::Kind>(array->dtype().code),
                   static_cast<std::uint8_t>(array->itemsize())};
  Tensor tensor(array->data(), type, {array->shape_ptr(), array->shape_ptr() + array->ndim()},
                device, array);
  for (int axis = 0; axis < tensor.rank(); ++axis) {
    // By way of bytes, which mends a negative stride that the producer divided as unsigned.
    const auto bytes = static_cast<std::uint64_t>(array->stride(axis)) * type.bytes;
    tensor.strides[axis] = static_cast<Index>(bytes) / type.bytes;
  }
  return tensor;
}

Output read_output(nb::handle value, const char* name, Context& context) {
  adapter("require_writable")(value, name);
  return Output(read_tensor(value, name, context));
}

Destination::Destination(nb::handle input, Context& context)
    : input_(input), queue_(&context.queue(device_of(input))) {}

nb::object Destination::operator()(const AnyArray& array) const {
  Tensor tensor;
  {
    const nb::gil_scoped_release released;
    tensor = with_address(array.read(*queue_), *queue_);
  }
  return adapter("like")(std::move(tensor), input_);
}

void bind_arrays(nb::module_& module) {
  nb::class_<Tensor>(module, "Array",
                     "Contiguous numbers on the CPU or a GPU. Every method takes one, and other "
                     "libraries share it through DLPack.")
      .def_prop_ro("shape", shape_of, "The length along each axis.")
      .def_prop_ro(
          "dtype", [](const Tensor& array) { return to_string(array.type); },
          "NumPy's name for the type of the elements, such as 'float32'.")
      .def_prop_ro(
          "device", [](const Tensor& array) { return to_string(array.device); },
          "'cpu' or 'cuda:N'.")
      .def(
          "numpy", [](const Tensor& array) { return to_numpy(array, {}); },
          "A NumPy array: a view on the CPU, a copy from a GPU.")
      .def(
          "__array__",
          [](const Tensor& array, nb::handle /*dtype*/, std::optional<bool> copy) {
            return to_numpy(array, copy);  // NumPy converts the type itself.
          },
          "dtype"_a = nb::none(), "copy"_a = nb::none())
      .def("__dlpack__", to_capsule, nb::kw_only(), "stream"_a = nb::none(),
           "max_version"_a = nb::none(), "dl_device"_a = nb::none(), "copy"_a = nb::none())
      .def("__dlpack_device__", place_of)
      .def("__reduce__",
           [](const Tensor& array) {
             return nb::make_tuple(adapter("asarray"),
                                   nb::make_tuple(to_numpy(array, {}), to_string(array.device)));
           })
      .def("__repr__",
           [](const Tensor& array) {
             return nb::str("cupola.Array(shape={}, dtype={!r}, device={!r})")
                 .format(shape_of(array), to_string(array.type), to_string(array.device));
           })
      .attr("__module__") = "cupola";
  module.def("asarray", asarray, "x"_a.none(), "device"_a);
}

}  // namespace cupola::python
