// The whole call, on a table held by rows on the GPU, against the baseline's counting alone.

#include <sstream>

#include "cupola/core/random.hpp"
#include "cupola/core/system.hpp"
#include "cupola/core/tuning.hpp"
#include "cupola/exec/for_each.hpp"
#include "cupola/learn/select_features.hpp"
#include "harness.hpp"
#include "learn/select_baseline.cuh"

namespace {

using namespace cupola;

constexpr int rows = 1 << 20;
constexpr int features = 4096;
constexpr int picks = 50;

CUPOLA_FN std::uint8_t label(Index row) {
  return Random(1).bits(row).word[0] & 1;
}

/// Uniform, except that up to a sixteenth of a feature's cells have the label as their top bit.
CUPOLA_FN std::uint8_t cell(Index row, Index feature) {
  const Random::Bits drawn = Random(2, feature).bits(row);
  const bool follows = drawn.word[1] < Random(3).bits(feature).word[0] / 16;
  return follows ? (drawn.word[0] & 7) | label(row) << 3 : drawn.word[0] & 15;
}

struct Data {
  Array<std::uint8_t, 2> by_rows{{rows, features}};
  Array<std::uint8_t, 2> by_columns{{features, rows}};
  Array<std::uint8_t> target{rows};
};

Data make_data(exec::Gpu on) {
  Data data;
  const auto by_rows = data.by_rows.write(on);
  const auto by_columns = data.by_columns.write(on);
  const auto target = data.target.write(on);
  exec::for_each(on, by_rows.shape,
                 [=] CUPOLA_FN(Index i, Index f) { by_rows(i, f) = cell(i, f); });
  exec::for_each(on, by_columns.shape,
                 [=] CUPOLA_FN(Index f, Index i) { by_columns(f, i) = cell(i, f); });
  exec::for_each(on, rows, [=] CUPOLA_FN(Index i) { target[i] = label(i); });
  return data;
}

double time_baseline(exec::Gpu on, const Data& data, const std::vector<Index>& picked) {
  Array<unsigned> tables(features * baseline::cells);
  unsigned* counts = tables.write(on).data;
  const std::uint8_t* columns = data.by_columns.read(on).data;
  const auto count_all = [&] {
    for (const Index pick : picked) {
      baseline::count<<<features, 32 * baseline::warps, 0, stream_of(on)>>>(
          columns, columns + pick * rows, rows, counts);
    }
  };
  return bench::median_seconds(count_all, [&] { on.queue().synchronize(); });
}

/// The largest difference in any score or relevance from the CPU's histograms, which share no
/// counting code with the GPU's planes.
double difference_from_cpu(const Data& data, const learn::SelectOptions& options,
                           const learn::Selection& found) {
  Context context({.device = "cpu"});
  set_portable_only(true);
  const learn::Selection expected =
      learn::select_features(context, data.by_rows.read(), data.target.read(), picks, options);
  set_portable_only(false);
  double largest = found.indices.to_vector() == expected.indices.to_vector() ? 0 : HUGE_VAL;
  for (const auto member : {&learn::Selection::scores, &learn::Selection::relevance}) {
    for (Index i = 0; i < (found.*member).size(); ++i) {
      largest =
          greater(largest, std::abs((found.*member).read()[i] - (expected.*member).read()[i]));
    }
  }
  return largest;
}

void time_method(exec::Gpu on, const Data& data, learn::Criterion method, const std::string& name) {
  const learn::SelectOptions options{.method = method};
  learn::Selection found;
  bench::Result result{name,
                       "2^20 samples x 4096 features, 16 levels, uint8 by rows on the GPU, 2 "
                       "classes, 50 picks, whole call"};
  result.seconds = bench::median_seconds([&] {
    found = learn::select_features(on.context(), data.by_rows.read(on), data.target.read(on), picks,
                                   options);
  });
  result.peer = "our own baseline: per-warp shared-memory atomic histograms, counting only";
  result.peer_seconds = time_baseline(on, data, found.indices.to_vector());
  result.hardware = cuda_info().gpus.front().name;
  const double difference = difference_from_cpu(data, options, found);
  if (!(difference < 1e-11)) {
    throw Error(name + " differs from the CPU's answer");
  }
  std::ostringstream check;
  check << std::setprecision(2) << "the same 50 picks as byte histograms on the CPU; scores within "
        << difference;
  result.check = check.str();
  bench::print(result);
}

}  // namespace

int main() {
  if (cuda_info().gpus.empty() || !(bench::wanted("select.mrmr") || bench::wanted("select.jmi"))) {
    return 0;
  }
  Context context({.device = "cuda"});
  const exec::Gpu on(context);
  const Data data = make_data(on);
  for (const auto& [method, name] : {std::pair{learn::Criterion::mrmr, "select.mrmr"},
                                     std::pair{learn::Criterion::jmi, "select.jmi"}}) {
    if (bench::wanted(name)) {
      time_method(on, data, method, name);
    }
  }
}
