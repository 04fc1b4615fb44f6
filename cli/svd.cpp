#include <fmt/format.h>

#include <cmath>

#include "cupola/core/random.hpp"
#include "cupola/io/read_table.hpp"
#include "cupola/linalg/randomized_svd.hpp"
#include "support/tables.hpp"

namespace cupola::cli {
namespace {

struct SvdArguments {
  std::string table;
  std::vector<std::string> ignore;
  Index k = 20;
  bool center = false;

  static constexpr auto fields() {
    return std::tuple{
        Field{"table", &SvdArguments::table,
              "CSV, TSV, LIBSVM, ARFF, Matrix Market or .npy, compressed or not; - for standard "
              "input."},
        Field{"ignore", &SvdArguments::ignore, "Columns to leave out, such as identifiers."},
        Field{"k", &SvdArguments::k,
              "The number of singular values. By default a smaller table gives all of its own."},
        Field{"center", &SvdArguments::center,
              "Subtract each column's mean, which gives principal components."}};
  }
};

void run(Job& job) {
  const auto arguments = job.options<SvdArguments>();
  const auto options = job.options<linalg::SvdOptions>();
  const io::Table table = read_measurements(job, arguments.table, arguments.ignore);
  const Index k =
      job.given("k") ? arguments.k : std::min({arguments.k, table.rows(), table.columns()});

  if (arguments.center) {
    job.finish(linalg::pca(job.context(), table, k, options),
               {{"singular_value", "s"},
                {"residual", "residuals"},
                {"variance", "explained_variance"},
                {"variance_ratio", "explained_variance_ratio"}});
  } else {
    job.finish(linalg::randomized_svd(job.context(), table, k, options),
               {{"singular_value", "s"}, {"residual", "residuals"}});
  }
}

/// Spectra of mixtures of three dyes, with noise.
Example example() {
  constexpr int mixtures = 300;
  constexpr int bands = 60;
  constexpr std::array peaks{460, 540, 620};
  const auto wavelength = [](int band) { return 400 + 5 * band; };
  std::string table;
  for (int band = 0; band < bands; ++band) {
    table += fmt::format("nm{}{}", wavelength(band), band + 1 < bands ? ',' : '\n');
  }
  for (int mixture = 0; mixture < mixtures; ++mixture) {
    const Random random(1, mixture);
    for (int band = 0; band < bands; ++band) {
      double absorbance = 0.02 * random.normal(band);
      for (const int peak : peaks) {
        absorbance +=
            random.uniform(peak) * std::exp(-std::pow((wavelength(band) - peak) / 50.0, 2));
      }
      table += fmt::format("{:.4f}{}", absorbance, band + 1 < bands ? ',' : '\n');
    }
  }
  return {{{"dyes.csv", table}}, "dyes.csv -k 8 --center"};
}

const Registration registration{
    {.name = "svd",
     .group = "Linear algebra",
     .summary = "Find the largest singular values or the principal components of a table.",
     .abilities = Abilities::plot,
     .options = options_of<SvdArguments, linalg::SvdOptions, io::ReadOptions>(),
     .positionals = {"table"},
     .run = run,
     .example = example}};

}  // namespace
}  // namespace cupola::cli
