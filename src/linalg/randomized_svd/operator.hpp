#pragma once

#include <memory>

#include "cupola/core/sparse_matrix.hpp"
#include "cupola/io/table.hpp"
#include "linalg/randomized_svd/blocks.hpp"
#include "linalg/randomized_svd/math.hpp"

namespace cupola::linalg::svd {

/// What an operator is wanted for.
struct Request {
  Extent<2> shape;  ///< Of the matrix as given.
  Index width = 0;  ///< Of the blocks.
  bool centered = false;
  const io::Table* source = nullptr;  ///< Names the columns in errors.

  bool is_wide() const { return shape[0] < shape[1]; }
  Index longer() const { return greater(shape[0], shape[1]); }
  Index shorter() const { return lesser(shape[0], shape[1]); }

  /// The most that the blocks take at once.
  Index block_bytes() const {
    return (2 * longer() + 7 * shorter() + 6 * width) * width * Index{sizeof(double)} +
           longer() * round_up(width, 64) * Index{sizeof(float)};
  }
};

/// The matrix as the iteration sees it, called B: centred if that is asked, scaled so that no
/// product overflows, and transposed if it is wide.
class Operator {
 public:
  Operator() = default;
  Operator(const Operator&) = delete;
  Operator& operator=(const Operator&) = delete;
  virtual ~Operator() = default;

  /// B x. Here and below, the columns of a block are no longer than 1.
  virtual Block multiply(const Block& x) = 0;

  /// B' y.
  virtual Block multiply_transposed(const Block& y) = 0;

  /// B' B x, which may have only half precision.
  virtual Block multiply_twice(const Block& x) = 0;

  double scale = 1;  ///< A power of two.

  // If it is centred:
  Array<double> mean;
  double sum_of_squares = 0;  ///< Of B.
};

[[noreturn]] inline void refuse_as_too_large() {
  throw InvalidInput("the values of A are so large that sums of them overflow; scale A down");
}

/// `matrix` is from `real_matrix`. Throws `InvalidInput` if it is not finite.
template <class On>
std::unique_ptr<Operator> dense_operator(On on, const Tensor& matrix, const Request& request);

/// `matrix` is from `sparse_matrix`. Throws `InvalidInput` if it is not finite.
template <class On>
std::unique_ptr<Operator> sparse_operator(On on, const SparseMatrix& matrix,
                                          const Request& request);

}  // namespace cupola::linalg::svd
