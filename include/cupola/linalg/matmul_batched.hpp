#pragma once

#include "cupola/core/array.hpp"
#include "cupola/core/context.hpp"
#include "cupola/core/field.hpp"

namespace cupola::linalg {

/// What is done to each matrix of an operand first, in BLAS's letters.
enum class Op {
  n,  ///< Nothing.
  t,  ///< It is transposed.
  c,  ///< It is transposed and conjugated.
};

constexpr std::array<const char*, 3> choices(Op /*unused*/) {
  return {"n", "t", "c"};
}

struct MatmulOptions {
  Op op_a = Op::n;
  Op op_b = Op::n;
  std::complex<double> alpha = 1;
  std::complex<double> beta = 0;
  bool check_finite = true;

  static constexpr auto fields() {
    return std::tuple{
        Field{
            "op_a", &MatmulOptions::op_a,
            "Use each matrix of a as it is (n), transposed (t), or transposed and conjugated (c)."},
        Field{"op_b", &MatmulOptions::op_b, "The same for b."},
        Field{"alpha", &MatmulOptions::alpha, "The factor of the product."},
        Field{"beta", &MatmulOptions::beta,
              "The factor of out's own values; at 0 they are not read."},
        Field{"check_finite", &MatmulOptions::check_finite,
              "Refuse NaN and infinity, rather than let them spread through the product."}};
  }
};

/// alpha op(a) op(b) for each pair of matrices. The last two axes are the matrices, and the others
/// broadcast as in NumPy. The result is real or complex, in single precision if both inputs are.
AnyArray matmul_batched(Context& context, const Tensor& a, const Tensor& b,
                        const MatmulOptions& options = {});

/// Sets `out` to alpha op(a) op(b) + beta out, computing in its type. It may overlap the inputs.
/// On a GPU, without `check_finite`, this returns once the work is queued on the context's stream.
void matmul_batched(Context& context, const Tensor& a, const Tensor& b, const Output& out,
                    const MatmulOptions& options = {});

}  // namespace cupola::linalg
