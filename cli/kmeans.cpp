#include "cupola/learn/kmeans.hpp"

#include <fmt/format.h>

#include "cupola/core/random.hpp"
#include "cupola/io/read_table.hpp"
#include "support/tables.hpp"

namespace cupola::cli {
namespace {

struct KmeansArguments {
  std::string table;
  Index k = 8;
  std::vector<std::string> ignore;

  static constexpr auto fields() {
    return std::tuple{
        Field{"table", &KmeansArguments::table,
              "Samples in rows: CSV, TSV, LIBSVM, ARFF or .npy, compressed or not; - for standard "
              "input."},
        Field{"k", &KmeansArguments::k, "The number of clusters."},
        Field{"ignore", &KmeansArguments::ignore,
              "Columns to leave out, such as names or classes."}};
  }
};

void run(Job& job) {
  const auto arguments = job.options<KmeansArguments>();
  const auto options = job.options<learn::KmeansOptions>();
  const io::Table samples = read_measurements(job, arguments.table, arguments.ignore);
  const auto clustering = learn::kmeans(job.context(), samples, arguments.k, options);
  tell(fmt::format("inertia {:.10g} after {} iteration{}{}", clustering.inertia,
                   clustering.iterations, clustering.iterations == 1 ? "" : "s",
                   clustering.stop == learn::KmeansStop::max_iter
                       ? ", and still falling; raise --max-iter"
                       : ""));
  job.finish(clustering, {{"cluster", "labels"}});
}

/// Three kinds of seed, which differ in their measurements.
Example example() {
  constexpr int seeds = 600;
  constexpr std::array<std::array<double, 3>, 3> kinds{{{5, 3, 2}, {9, 3.5, 2.5}, {7, 6, 4}}};
  std::string table = "length_mm,width_mm,depth_mm\n";
  for (int seed = 0; seed < seeds; ++seed) {
    const Random random(1, seed);
    const auto& kind = kinds.at(random.below(0, kinds.size()));
    table += fmt::format("{:.2f},{:.2f},{:.2f}\n", kind[0] + 0.5 * random.normal(1),
                         kind[1] + 0.4 * random.normal(2), kind[2] + 0.3 * random.normal(3));
  }
  return {{{"seeds.csv", table}}, "seeds.csv -k 3"};
}

const Registration registration{
    {.name = "kmeans",
     .group = "Learning",
     .summary = "Divide the rows of a table into clusters, and print each row's.",
     .abilities = Abilities::plot,
     .options = options_of<KmeansArguments, learn::KmeansOptions, io::ReadOptions>(),
     .positionals = {"table"},
     .run = run,
     .example = example}};

}  // namespace
}  // namespace cupola::cli
