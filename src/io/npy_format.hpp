#pragma once

// NumPy's format, for the readers and writers that hold it inside something else.

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "cupola/core/tensor.hpp"
#include "io/input_file.hpp"

namespace cupola::io {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

/// NumPy's code for the type, such as "<f8".
std::string npy_type_code(DType type);

/// Everything before the elements of an array in C order.
std::string npy_header(std::string_view type_code, const std::vector<Index>& shape);

/// Gives `write` a host tensor's elements in C order.
void write_elements(const Tensor& tensor, const std::function<void(std::string_view)>& write);

Tensor parse_npy(Context& context, const InputFile& file);

}  // namespace cupola::io
