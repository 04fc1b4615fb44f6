#include "cupola/io/npy.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>
#include <charconv>

#include "cupola/io/output_file.hpp"
#include "io/npy_format.hpp"
#include "io/text.hpp"

namespace cupola::io {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr int max_rank = 64;  // NumPy's own limit.

struct TypeCode {
  std::string_view code;
  DType type;
};

constexpr TypeCode type_codes[] = {{"b1", dtype_of<bool>},
                                   {"i1", dtype_of<std::int8_t>},
                                   {"i2", dtype_of<std::int16_t>},
                                   {"i4", dtype_of<std::int32_t>},
                                   {"i8", dtype_of<std::int64_t>},
                                   {"u1", dtype_of<std::uint8_t>},
                                   {"u2", dtype_of<std::uint16_t>},
                                   {"u4", dtype_of<std::uint32_t>},
                                   {"u8", dtype_of<std::uint64_t>},
                                   {"f2", dtype_of<Float16>},
                                   {"f4", dtype_of<float>},
                                   {"f8", dtype_of<double>},
                                   {"c8", dtype_of<std::complex<float>>},
                                   {"c16", dtype_of<std::complex<double>>}};

[[noreturn]] void refuse_header(const InputFile& file) {
  file.refuse("its .npy header is cut short or damaged; save it again with numpy.save");
}

/// The text of the Python dictionary that describes the array. The elements follow it.
std::string_view find_header(const InputFile& file) {
  std::string_view rest = file.bytes();
  if (!take_prefix(rest, npy_magic)) {
    file.refuse("it is not a .npy file; save the array with numpy.save");
  }
  constexpr std::size_t version_bytes = 2;
  std::uint32_t length = 0;
  if (rest.size() < version_bytes + sizeof(length)) {
    refuse_header(file);
  }
  const int version = static_cast<unsigned char>(rest[0]);
  if (version < 1 || version > 3) {
    file.refuse(fmt::format("it has .npy version {}; save it as version 1, 2 or 3", version));
  }
  const std::size_t length_bytes = version == 1 ? 2 : 4;
  std::memcpy(&length, rest.data() + version_bytes, length_bytes);
  rest.remove_prefix(version_bytes + length_bytes);
  if (length > rest.size()) {
    refuse_header(file);
  }
  return rest.substr(0, length);
}

/// The header from the start of a key's value onwards.
std::string_view value_of(const InputFile& file, std::string_view header, std::string_view key) {
  const std::size_t colon = header.find(':', header.find(key));
  if (colon == std::string_view::npos) {
    refuse_header(file);
  }
  return trim(header.substr(colon + 1));
}

std::string_view read_type_code(const InputFile& file, std::string_view value) {
  if (!take_prefix(value, "'") && !take_prefix(value, "\"")) {
    file.refuse("it holds a structured array; save a plain array of numbers, or write CSV");
  }
  return value.substr(0, value.find_first_of("'\""));
}

DType type_of(const InputFile& file, std::string_view code) {
  const std::string_view bare = code.substr(std::min(code.find_first_not_of("<>|="), code.size()));
  const auto* found = std::ranges::find(type_codes, bare, &TypeCode::code);
  if (found == std::end(type_codes)) {
    const char* kind = bare.starts_with('O')                            ? "Python objects"
                       : bare.starts_with('U') || bare.starts_with('S') ? "strings"
                                                                        : "values";
    file.refuse(fmt::format("it holds {} of type {}; save it after .astype(float), or write CSV",
                            kind, excerpt(code)));
  }
  return found->type;
}

std::vector<Index> read_shape(const InputFile& file, std::string_view value) {
  if (!take_prefix(value, "(")) {
    refuse_header(file);
  }
  std::vector<Index> shape;
  for (value = trim(value); !value.starts_with(')'); value = trim(value)) {
    Index length = 0;
    const auto [end, error] = std::from_chars(value.begin(), value.end(), length);
    if (error != std::errc() || length < 0 || shape.size() == max_rank) {
      refuse_header(file);
    }
    shape.push_back(length);
    value = trim({end, value.end()});
    take_prefix(value, "L");  // Python 2's long integers.
    take_prefix(value, ",");
  }
  return shape;
}

void check_size(const InputFile& file, const std::vector<Index>& shape, DType type, Index present) {
  Index bytes = type.bytes;
  bool overflows = false;
  for (const Index length : shape) {
    overflows |= __builtin_mul_overflow(bytes, std::max<Index>(length, 1), &bytes);
  }
  if (overflows || (bytes > present && std::ranges::count(shape, 0) == 0)) {
    file.refuse(fmt::format(
        "its header promises {} of shape ({}), but only {} bytes follow; copy or save it again",
        to_string(type), fmt::join(shape, ", "), present));
  }
}

/// Moves a contiguous tensor to aligned memory, reversing each group of `swapped` bytes.
void copy_to_native(Context& context, Tensor& tensor, Index swapped) {
  constexpr Index block = Index{1} << 20;
  const Index bytes = tensor.size() * tensor.type.bytes;
  const std::shared_ptr<std::byte> copy = host_queue().allocate(bytes);
  context.parallel(divide_up(bytes, block), [&](Index task) {
    const auto* source = static_cast<const std::byte*>(tensor.data);
    for (Index byte = task * block; byte < std::min(bytes, (task + 1) * block); ++byte) {
      copy.get()[byte] = source[byte ^ (swapped - 1)];
    }
  });
  tensor.data = copy.get();
  tensor.owner = copy;
}

}  // namespace

Tensor parse_npy(Context& context, const InputFile& file) {
  const std::string_view header = find_header(file);
  const std::string_view code = read_type_code(file, value_of(file, header, "descr"));
  const DType type = type_of(file, code);
  const bool is_fortran = value_of(file, header, "fortran_order").starts_with("True");
  std::vector<Index> shape = read_shape(file, value_of(file, header, "shape"));
  check_size(file, shape, type, file.bytes().end() - header.end());

  if (is_fortran) {
    std::ranges::reverse(shape);
  }
  Tensor tensor(header.end(), type, shape, Device::cpu(), file.owner());
  const Index number_bytes = type.kind == DType::Kind::complex ? type.bytes / 2 : type.bytes;
  const Index swapped = code.starts_with('>') ? number_bytes : 1;
  if (swapped > 1 || (header.end() - file.bytes().begin()) % number_bytes != 0) {
    copy_to_native(context, tensor, swapped);
  }
  if (is_fortran) {
    std::ranges::reverse(tensor.shape);
    std::ranges::reverse(tensor.strides);
  }
  return tensor;
}

Tensor read_npy(Context& context, const std::filesystem::path& path) {
  return parse_npy(context, InputFile(context, path));
}

std::string npy_type_code(DType type) {
  const auto* found = std::ranges::find(type_codes, type, &TypeCode::type);
  if (found == std::end(type_codes)) {
    throw InvalidInput(fmt::format("NumPy has no type {}; convert to float32", to_string(type)));
  }
  return fmt::format("{}{}", type.bytes == 1 ? '|' : '<', found->code);
}

std::string npy_header(std::string_view type_code, const std::vector<Index>& shape) {
  constexpr Index alignment = 64;
  constexpr Index preamble = std::ssize(npy_magic) + 4;  // Then the version and the length.
  const std::string fields =
      fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}), }}", type_code,
                  fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  const Index length = round_up(preamble + std::ssize(fields) + 1, alignment) - preamble;
  std::string header(npy_magic);
  header += {1, 0, static_cast<char>(length % 256), static_cast<char>(length / 256)};
  return header + fmt::format("{:<{}}\n", fields, length - 1);
}

void write_elements(const Tensor& tensor, const std::function<void(std::string_view)>& write) {
  const auto bytes = static_cast<std::size_t>(tensor.size() * tensor.type.bytes);
  if (tensor.is_contiguous() && !tensor.device.is_gpu()) {
    write({static_cast<const char*>(tensor.data), bytes});
    return;
  }
  std::string copy(bytes, '\0');
  copy_contiguous(tensor, copy.data());
  write(copy);
}

void write_npy(const std::filesystem::path& path, const Tensor& tensor) {
  OutputFile file(path);
  file.write(npy_header(npy_type_code(tensor.type), tensor.shape));
  write_elements(tensor, [&](std::string_view bytes) { file.write(bytes); });
  file.commit();
}

}  // namespace cupola::io
