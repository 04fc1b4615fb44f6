#pragma once

// Algebra on blocks of vectors. They are float64 whatever the matrix is, so that their Gram
// matrices lose nothing that a product in float32 has kept.

#include <cmath>
#include <vector>

#include "cupola/linalg/gemm.hpp"
#include "linalg/gemm/cuda.hpp"
#include "linalg/randomized_svd/kernels.hpp"
#include "linalg/randomized_svd/small.hpp"

namespace cupola::linalg::svd {

/// Vectors in columns, or a small matrix that mixes them.
using Block = Array<double, 2>;

template <class On>
Block product(On on, View<const double, 2> a, View<const double, 2> b) {
  Block c({a.shape[0], b.shape[1]});
  gemm<double>(on, 1, a, b, 0, c.write(on));
  return c;
}

/// x' y.
template <class On>
Block inner_products(On on, const Block& x, const Block& y) {
  return product(on, x.read(on).transposed(), y.read(on));
}

/// The combinations of x's columns that the rows of `weights` give.
template <class On>
Block mixed(On on, const Block& x, const Block& weights) {
  return product(on, x.read(on), weights.read(on).transposed());
}

/// x weights - y, as a new block.
template <class On>
Block misfit(On on, const Block& x, const Block& weights, const Block& y) {
  Block result = product(on, x.read(on), weights.read(on));
  BlockKernels<On>::add(on, result.modify(on), -1, y.read(on));
  return result;
}

inline Block diagonal_matrix(const std::vector<double>& values) {
  Block matrix({std::ssize(values), std::ssize(values)});
  const View<double, 2> cells = matrix.write();
  std::fill_n(cells.data, cells.size(), 0);
  for (Index i = 0; i < std::ssize(values); ++i) {
    cells(i, i) = values[i];
  }
  return matrix;
}

template <class On>
std::vector<double> column_norms(On on, const Block& x) {
  const Block gram = inner_products(on, x, x);
  const View<const double, 2> cells = gram.read();
  std::vector<double> norms(cells.shape[0]);
  for (Index i = 0; i < std::ssize(norms); ++i) {
    norms[i] = std::sqrt(cells(i, i));
  }
  return norms;
}

/// Makes random and orthonormal blocks.
template <class On>
class Bases {
 public:
  /// `epsilon` is the rounding of the results, which bounds how orthogonal they need be.
  Bases(On on, Index seed, double epsilon) : on_(on), seed_(seed), epsilon_(epsilon) {}

  Block random(Extent<2> shape) {
    Block block(shape);
    BlockKernels<On>::randomize(on_, block.write(on_), Random(seed_, draws_++));
    return block;
  }

  /// By Cholesky QR, repeated as the condition asks. A column that depends on the earlier ones is
  /// replaced at random; returns whether none was. `companion` is mixed as `x` is.
  bool orthonormalize(Block& x, Block* companion = nullptr) {
    constexpr double slack = 16;
    bool had_full_rank = true;
    while (true) {
      const Whitening whitening = whiten(on_.context(), inner_products(on_, x, x).read());
      x = mixed(on_, x, whitening.rows);
      if (companion != nullptr) {
        *companion = mixed(on_, *companion, whitening.rows);
      }
      if (!whitening.dependent.empty()) {
        had_full_rank = false;
        refill(x, whitening.dependent);
      } else if (whitening.amplification * 0x1p-52 <= slack * epsilon_) {
        return had_full_rank;
      }
    }
  }

 private:
  void refill(Block& x, const std::vector<Index>& columns) {
    std::vector<double> chosen(x.shape()[1]);
    for (const Index column : columns) {
      chosen[column] = 1;
    }
    gemm<double>(on_, 1, random(x.shape()).read(on_), diagonal_matrix(chosen).read(on_), 1,
                 x.modify(on_));
  }

  On on_;
  std::uint64_t seed_;
  double epsilon_;
  std::uint64_t draws_ = 0;
};

}  // namespace cupola::linalg::svd
