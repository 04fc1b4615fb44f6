#include <fmt/format.h>

#include "cupola/core/random.hpp"
#include "cupola/io/read_table.hpp"
#include "cupola/learn/select_features.hpp"
#include "support/tables.hpp"

namespace cupola::cli {
namespace {

struct SelectArguments {
  std::string table;
  std::string target;
  std::string target_file;
  std::vector<std::string> ignore;
  Index k = 20;

  static constexpr auto fields() {
    return std::tuple{
        Field{"table", &SelectArguments::table,
              "CSV, TSV, LIBSVM, ARFF or .npy, compressed or not; - for standard input."},
        Field{"target", &SelectArguments::target, "The column to predict; for LIBSVM, its label."},
        Field{"target_file", &SelectArguments::target_file,
              "A second table that holds the target."},
        Field{"ignore", &SelectArguments::ignore, "Columns to leave out, such as identifiers."},
        Field{"k", &SelectArguments::k,
              "The number of columns to pick. By default a smaller table gives all of its own."}};
  }
};

io::Table take_target(Job& job, const SelectArguments& arguments, io::Table& features) {
  const bool is_apart = job.given("target_file");
  io::Table second = is_apart ? io::read_table(job.context(), arguments.target_file) : io::Table();
  io::Table& source = is_apart ? second : features;
  if (job.given("target") || is_libsvm(source)) {
    return source.take(source.find(job.given("target") ? arguments.target : "label"));
  }
  if (!is_apart || source.columns() != 1) {
    throw UsageError(fmt::format("name the column to predict with --target; they run from {} to {}",
                                 source.name(0), source.name(source.columns() - 1)));
  }
  return second;
}

void run(Job& job) {
  const auto arguments = job.options<SelectArguments>();
  const auto options = job.options<learn::SelectOptions>();
  io::Table features =
      io::read_table(job.context(), arguments.table, job.options<io::ReadOptions>());
  const io::Table target = take_target(job, arguments, features);
  for (const std::string& name : arguments.ignore) {
    if (name == arguments.target && !job.given("target_file")) {
      throw UsageError(fmt::format("'{}' is the target, so it cannot be ignored", name));
    }
    features.take(features.find(name));
  }
  const Index k = job.given("k") ? arguments.k : std::min(arguments.k, features.columns());

  const auto selection = learn::select_features(job.context(), features, target, k, options);
  if (!selection.binning.empty()) {
    tell(selection.binning);
  }
  job.finish(selection, {{"column", "names"}, {"score", "scores"}});
}

/// Whether a plant thrives depends on its water, light and soil. Two columns only repeat others.
Example example() {
  constexpr int plants = 2000;
  constexpr std::array soils{"clay", "sand", "loam"};
  std::string table = "water_ml,water_oz,light_hours,lamp,soil,pot,shelf,label_width,outcome\n";
  for (int plant = 0; plant < plants; ++plant) {
    const Random random(1, plant);
    const double water = 100 + 400 * random.uniform(0);
    const double light = 2 + 12 * random.uniform(1);
    const auto soil = random.below(2, soils.size());
    const double vigor = (water - 300) / 100 + (light - 8) / 4 + (static_cast<double>(soil) - 1) +
                         (random.uniform(3) - 0.5);
    table += fmt::format("{:.1f},{:.1f},{:.2f},{},{},{},{},{:.2f},{}\n", water, water / 29.57,
                         light, light > 10 ? "on" : "off", soils.at(soil),
                         random.below(4, 2) == 0 ? "round" : "square", 1 + random.below(5, 6),
                         3 + random.uniform(6), vigor > 0 ? "thrived" : "wilted");
  }
  return {{{"plants.csv", table}}, "plants.csv --target outcome -k 3"};
}

const Registration registration{
    {.name = "select",
     .group = "Learning",
     .summary = "Pick the columns of a table that together say most about a target.",
     .abilities = Abilities::plot,
     .options = options_of<SelectArguments, learn::SelectOptions, io::ReadOptions>(),
     .positionals = {"table"},
     .run = run,
     .example = example}};

}  // namespace
}  // namespace cupola::cli
