#pragma once

#include <filesystem>

#include "cupola/core/context.hpp"
#include "cupola/core/tensor.hpp"

namespace cupola::io {

/// Reads a NumPy array of booleans or of real or complex numbers, compressed or not; "-" is
/// standard input. A plain file in this machine's byte order is mapped and not copied, so it must
/// not be shortened while the tensor lives.
Tensor read_npy(Context& context, const std::filesystem::path& path);

/// Writes a host tensor of any strides in C order.
void write_npy(const std::filesystem::path& path, const Tensor& tensor);

}  // namespace cupola::io
