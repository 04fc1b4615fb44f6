#pragma once

// How the GPU's kernel lays a group of matrices out in shared memory, and shares them among
// threads.

#include "linalg/matmul_batched/product.hpp"

namespace cupola::linalg::matmul {

inline constexpr int vector_bytes = 16;
inline constexpr int group_threads = 256;

/// Division of numbers below 2^15 by one that is known only at run time.
struct Divisor {
  int value = 1;
  unsigned reciprocal = 1U << 31;  ///< 2^31 / value, rounded up.

  Divisor() = default;
  explicit Divisor(Index by)
      : value(static_cast<int>(by)),
        reciprocal(static_cast<unsigned>(divide_up(Index{1} << 31, by))) {}

  CUPOLA_FN int quotient(int number) const {
    return static_cast<int>(std::uint64_t{2U * number} * reciprocal >> 32);
  }
};

/// The offset of a unit, given its number and how many whole lines and bundles come before it.
struct Offsets {
  int unit = 0;
  int line = 0;
  int bundle = 0;

  CUPOLA_FN int of(int units, int lines, int bundles) const {
    return units * unit + lines * line + bundles * bundle;
  }
};

/// One operand's place in shared memory, and how it is copied: in units of a vector or a cell,
/// which make lines, which make bundles of one or a few matrices. Strides and offsets count cells.
struct Staging {
  int offset = 0;
  int matrix_stride = 0;  ///< 0 if the batch shares one matrix.
  int row_stride = 0;
  int column_stride = 0;

  bool vectors = false;
  int bundle_shift = 0;  ///< A bundle is 2^this matrices.
  Divisor line_units;
  Divisor bundle_units;
  Offsets shared;
  Offsets global;
  Index global_matrix_stride = 0;

  CUPOLA_FN int at(int matrix, int row, int column) const {
    return offset + matrix * matrix_stride + row * row_stride + column * column_stride;
  }
};

/// A thread computes a square of `size` by `size` cells. Its rows are spread evenly. With a `width`
/// of 0 its columns are too, which suits any layout; otherwise they are adjacent, and rows of every
/// operand are read that many cells at a time.
struct Tile {
  int size;
  int width;
};

inline constexpr Tile tiles[] = {{1, 0}, {2, 0}, {4, 0}, {2, 2}, {3, 1}, {4, 1}, {4, 2}, {4, 4}};

/// The first cell of a thread's tile.
struct Corner {
  int matrix;
  int row;
  int column;
};

struct Plan {
  int rows = 0;
  int columns = 0;
  int depth = 0;
  int tile = 0;  ///< Which of `tiles`.
  Divisor tile_rows;
  Divisor tile_columns;
  int column_step = 1;  ///< From one tile to the next.
  int group = 0;        ///< Matrices for each block.
  int multiple = 1;     ///< The batch must be a multiple of this, for bundles to be whole.
  int threads = 0;
  int shared_bytes = 0;
  Staging a;
  Staging b;
  Staging c;

  CUPOLA_FN int matrix_tiles() const { return tile_rows.value * tile_columns.value; }

  CUPOLA_FN Corner corner(int item) const {
    const int strip = tile_columns.quotient(item);
    const int matrix = tile_rows.quotient(strip);
    return {matrix, strip - matrix * tile_rows.value,
            (item - strip * tile_columns.value) * column_step};
  }
};

/// The tile and the padding that take the fewest cycles. The queue remembers the last few plans.
Plan plan_for(Queue& queue, const Product& product);

}  // namespace cupola::linalg::matmul
