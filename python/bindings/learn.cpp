#include "cupola/learn/kmeans.hpp"
#include "cupola/learn/select_features.hpp"
#include "support/method.hpp"

namespace cupola::python {
namespace {

const Binding select_features{
    learn::select_features,
    {.name = "learn.select_features",
     .doc = "Picks the k columns that together say most about a target.\n\n"
            "Columns are picked one at a time by mRMR, JMI or DISR as FEAST defines them; ties go "
            "to the lowest index. Whole numbers and categories are levels, real values are binned, "
            "and missing values are a level of their own.",
     .inputs = {{"X", "Samples in rows: an array, a sparse matrix or a data frame."},
                {.name = "y",
                 .help = "The target of each sample, or the name of a column to take out of X.",
                 .column_of = "X"},
                {"k", "The number of columns to pick."}},
     .positional_options = 1}};

const Binding kmeans{
    learn::kmeans,
    {.name = "learn.kmeans",
     .doc = "Divides samples into k clusters by Lloyd's iterations.\n\n"
            "Every label is that of the nearest centre in double precision, and ties go to the "
            "lowest. A cluster that empties takes the sample that is farthest from its centre.",
     .inputs = {{"X", "Samples in rows: an array or a data frame of numbers."},
                {"k", "The number of clusters."}},
     .positional_options = 1}};

const Binding kmeans_predict{
    learn::kmeans_predict,
    {.name = "learn.kmeans_predict",
     .doc = "Gives each sample to the nearest of some centres, which stay where they are.",
     .inputs = {{"X", "Samples in rows: an array or a data frame of numbers."},
                {"centers", "One row for each cluster, such as the centers that kmeans found."}}}};

}  // namespace
}  // namespace cupola::python
