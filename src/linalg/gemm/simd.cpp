// One block of a matrix product. Registers hold a tile of sums, six rows by up to four vectors.
// b is packed in panels of the tile's width, and a is broadcast from where it lies, so a tall a
// is read once and never written. While a tile is summed, the next part of a is prefetched. The
// multiply-adds bound it.

// Arrays of SVE's vectors are not allowed, and the older x86 sets gain nothing here.
#define HWY_DISABLED_TARGETS \
  (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_SSSE3 | HWY_SSE4)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "linalg/gemm/simd.cpp"
#include <hwy/foreach_target.h>

#include <hwy/aligned_allocator.h>
#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <new>

#include "linalg/gemm/block.hpp"
#include "linalg/views.hpp"

HWY_BEFORE_NAMESPACE();
namespace cupola::linalg::detail::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr int tile_rows = 6;
/// The sums, a row of b and an element of a must fit the registers.
constexpr int most_vectors = HWY_ARCH_X86 && HWY_TARGET >= HWY_AVX2 ? 2 : 4;
/// The terms summed at a time, so that a tile's rows of a stay in the L1 cache.
constexpr Index most_depth = 256;
/// The rows copied at a time from an a that lies by columns: whole tiles and whole cache lines.
constexpr Index group_rows = 48;
constexpr Index group_tiles = group_rows / tile_rows;

template <class T>
constexpr Index lanes = hn::MaxLanes(hn::ScalableTag<T>());

template <class T>
struct Tile {
  View<const T, 2> a;  ///< Up to `tile_rows` rows.
  const T* panel;
  T* sums;
  Index sums_stride;
  std::uintptr_t ahead;      ///< An address to prefetch from...
  const Index* ahead_bytes;  ///< ...and an offset from it for each term.
};

template <class T, int Vectors>
void add_tile(const Tile<T>& tile) {
  const hn::ScalableTag<T> tag;
  using Vector = hn::Vec<decltype(tag)>;
  Vector sums[tile_rows][Vectors];
  const T* rows[tile_rows];
  CUPOLA_UNROLL
  for (int row = 0; row < tile_rows; ++row) {
    rows[row] = &tile.a(lesser<Index>(row, tile.a.shape[0] - 1), 0);
    CUPOLA_UNROLL
    for (Vector& sum : sums[row]) {
      sum = hn::Zero(tag);
    }
  }
  for (Index term = 0; term < tile.a.shape[1]; ++term) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie past the matrix, as no pointer may.
    __builtin_prefetch(reinterpret_cast<const void*>(tile.ahead + tile.ahead_bytes[term]), 0, 2);
    Vector factors[Vectors];
    CUPOLA_UNROLL
    for (int vector = 0; vector < Vectors; ++vector) {
      factors[vector] = hn::Load(tag, tile.panel + (term * Vectors + vector) * lanes<T>);
    }
    CUPOLA_UNROLL
    for (int row = 0; row < tile_rows; ++row) {
      const Vector element = hn::Set(tag, rows[row][term * tile.a.strides[1]]);
      CUPOLA_UNROLL
      for (int vector = 0; vector < Vectors; ++vector) {
        sums[row][vector] = hn::MulAdd(element, factors[vector], sums[row][vector]);
      }
    }
  }
  T* const first_total = tile.sums;
  const Index stride = tile.sums_stride;
  CUPOLA_UNROLL
  for (int row = 0; row < tile_rows; ++row) {
    CUPOLA_UNROLL
    for (int vector = 0; vector < Vectors; ++vector) {
      T* const total = first_total + row * stride + vector * lanes<T>;
      hn::Store(hn::Add(hn::Load(tag, total), sums[row][vector]), tag, total);
    }
  }
}

/// Copies `source` to rows of `width` elements, padded with zeros.
template <class T>
void pack(View<const T, 2> source, Index width, T* packed) {
  const hn::ScalableTag<T> tag;
  const Index whole = source.strides[1] == 1 ? source.shape[1] / lanes<T> * lanes<T> : 0;
  for (Index row = 0; row < source.shape[0]; ++row, packed += width) {
    for (Index column = 0; column < whole; column += lanes<T>) {
      hn::Store(hn::LoadU(tag, &source(row, column)), tag, packed + column);
    }
    for (Index column = whole; column < width; ++column) {
      packed[column] = column < source.shape[1] ? source(row, column) : 0;
    }
  }
}

template <class T>
class Block {
 public:
  explicit Block(const BlockProduct<T>& product)
      : product_(product),
        vectors_(divide_up(product.c.shape[1], lanes<T>)),
        panel_vectors_(divide_up(vectors_, divide_up(vectors_, most_vectors))),
        width_(vectors_ * lanes<T>),
        by_columns_(std::abs(product.a.strides[0]) < std::abs(product.a.strides[1])) {
    const Index depth = lesser(most_depth, product.a.shape[1]);
    const Index sum_count = round_up(product.c.shape[0], tile_rows) * width_;
    memory_ = hwy::AllocateAligned<T>(sum_count + depth * (width_ + group_rows));
    if (!memory_) {
      throw std::bad_alloc();
    }
    panels_ = memory_.get() + sum_count;
    group_ = panels_ + depth * width_;
    std::fill_n(memory_.get(), sum_count, T{0});
    // A tile prefetches the next tile's rows, or else its own share of the next group's terms.
    for (Index term = 0; term < depth; ++term) {
      ahead_bytes_[term] = by_columns_
                               ? bytes_to(term % group_tiles * (group_rows - 1) / (group_tiles - 1),
                                          term / group_tiles)
                               : bytes_to(term % tile_rows, term - term % tile_rows);
    }
  }

  void run() {
    const View<const T, 2> terms = product_.a.transposed();
    for (Index first = 0; first < terms.shape[0]; first += most_depth) {
      const Index depth = lesser(most_depth, terms.shape[0] - first);
      pack_panels(product_.b.slice(first, depth));
      add_rows(terms.slice(first, depth).transposed());
    }
    store();
  }

 private:
  Index bytes_to(Index row, Index term) const {
    return (row * product_.a.strides[0] + term * product_.a.strides[1]) * Index{sizeof(T)};
  }

  void pack_panels(View<const T, 2> b) {
    for (Index column = 0; column < width_; column += panel_vectors_ * lanes<T>) {
      const Index width = lesser(panel_vectors_ * lanes<T>, width_ - column);
      pack(columns_of(b, column, lesser(width, b.shape[1] - column)), width,
           panels_ + column * b.shape[0]);
    }
  }

  void add_rows(View<const T, 2> a) {
    constexpr std::array by_vectors{add_tile<T, 1>, add_tile<T, 2>, add_tile<T, 3>, add_tile<T, 4>};
    const Index step = by_columns_ ? group_rows : tile_rows;
    for (Index first = 0; first < a.shape[0]; first += step) {
      View<const T, 2> group = a.slice(first, lesser(step, a.shape[0] - first));
      if (by_columns_) {
        pack(group.transposed(), group_rows, group_);
        group = View<const T, 2>(group_, group.shape, Extent{Index{1}, group_rows});
      }
      const std::uintptr_t next =
          reinterpret_cast<std::uintptr_t>(a.data) +
          (first + step < a.shape[0] ? bytes_to(first + step, 0) : bytes_to(0, a.shape[1]));
      for (Index row = 0; row < group.shape[0]; row += tile_rows) {
        for (Index vector = 0; vector < vectors_; vector += panel_vectors_) {
          const Index column = vector * lanes<T>;
          by_vectors[lesser(panel_vectors_, vectors_ - vector) - 1](
              {group.slice(row, lesser<Index>(tile_rows, group.shape[0] - row)),
               panels_ + column * a.shape[1], memory_.get() + (first + row) * width_ + column,
               width_, next + bytes_to(0, row * a.shape[1] / group_rows), ahead_bytes_.data()});
        }
      }
    }
  }

  void store() const {
    const auto [alpha, a, b, beta, c] = product_;
    for (Index row = 0; row < c.shape[0]; ++row) {
      const T* const sums = memory_.get() + row * width_;
      for (Index column = 0; column < c.shape[1]; ++column) {
        c(row, column) = alpha * sums[column] + (beta == 0 ? 0 : beta * c(row, column));
      }
    }
  }

  BlockProduct<T> product_;
  Index vectors_;        ///< Across c.
  Index panel_vectors_;  ///< Across each panel but the last, so that they are about equal.
  Index width_;
  bool by_columns_;
  hwy::AlignedFreeUniquePtr<T[]> memory_;  ///< The sums, then the panels, then the group.
  T* panels_ = nullptr;
  T* group_ = nullptr;
  std::array<Index, most_depth> ahead_bytes_{};
};

void multiply_floats(const BlockProduct<float>& product) {
  Block<float>(product).run();
}

void multiply_doubles(const BlockProduct<double>& product) {
  Block<double>(product).run();
}

}  // namespace cupola::linalg::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cupola::linalg::detail {

HWY_EXPORT(multiply_floats);
HWY_EXPORT(multiply_doubles);

void multiply_block(const BlockProduct<float>& product) {
  HWY_DYNAMIC_DISPATCH(multiply_floats)(product);
}

void multiply_block(const BlockProduct<double>& product) {
  HWY_DYNAMIC_DISPATCH(multiply_doubles)(product);
}

}  // namespace cupola::linalg::detail
#endif
