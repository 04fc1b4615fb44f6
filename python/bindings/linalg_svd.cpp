#include "cupola/linalg/randomized_svd.hpp"
#include "support/method.hpp"

namespace cupola::python {
namespace {

const Binding randomized_svd{
    linalg::randomized_svd,
    {.name = "linalg.randomized_svd",
     .doc = "Finds the k largest singular values of a matrix, and their vectors.\n\n"
            "It iterates from a random start until the values are within the tolerance, and "
            "`converged` says whether they got there. A sparse matrix stays sparse.",
     .inputs = {{"A", "An array, a sparse matrix or a data frame."},
                {"k", "The number of singular values."}}}};

const Binding pca{
    linalg::pca,
    {.name = "linalg.pca",
     .doc = "Finds the first k principal components of samples in rows.\n\n"
            "This is `randomized_svd` of A less its column means, which is never formed. The rows "
            "of `vt` are the components, and `u * s` are the samples' scores.",
     .inputs = {{"A", "Samples in rows: an array, a sparse matrix or a data frame."},
                {"k", "The number of components."}}}};

}  // namespace
}  // namespace cupola::python
