#include "cupola/linalg/matmul_batched.hpp"
#include "support/method.hpp"

namespace cupola::python {
namespace {

BareArray multiply(Context& context, const Tensor& a, const Tensor& b,
                   const std::optional<Output>& out, const linalg::MatmulOptions& options) {
  if (!out) {
    return {linalg::matmul_batched(context, a, b, options)};
  }
  linalg::matmul_batched(context, a, b, *out, options);
  return {};
}

const Binding matmul_batched{
    multiply,
    {.name = "linalg.matmul_batched",
     .doc = "Multiplies many small matrices: alpha op(a) op(b) + beta out.\n\n"
            "The last two axes are the matrices, and the others broadcast as in NumPy. It returns "
            "the array of products, which is out if that is given.",
     .inputs = {{"a", "Matrices of m x k after op_a, real or complex."},
                {"b", "Matrices of k x n after op_b."},
                {"out", "Where to write the m x n products; they are computed in its type."}}}};

}  // namespace
}  // namespace cupola::python
