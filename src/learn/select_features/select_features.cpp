#include "cupola/learn/select_features.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "cupola/core/tuning.hpp"
#include "learn/select_features/pick.hpp"

namespace cupola::learn {
namespace {

using namespace select;

/// Rows and columns are numbered in 32 bits, with room for padding.
constexpr Index most_rows = 2'000'000'000;
constexpr Index most_columns = 2'000'000'000;
constexpr int most_bins = 65536;

void check_options(const SelectOptions& options) {
  if (options.bins < 2 || options.bins > most_bins) {
    throw InvalidInput(fmt::format("bins must be from 2 to {}, not {}", most_bins, options.bins));
  }
  if (options.max_levels < 0) {
    throw InvalidInput(
        fmt::format("max_levels must be 0 (no limit) or more, not {}", options.max_levels));
  }
}

void check_input(const io::Table& features, const io::Table& target, Index k) {
  if (features.rows() == 0 || features.columns() == 0) {
    throw InvalidInput(fmt::format("there is nothing to select from: the table has no {}",
                                   features.columns() == 0 ? "features" : "samples"));
  }
  if (features.rows() > most_rows || features.columns() > most_columns) {
    throw InvalidInput(fmt::format("the table is {} x {}; the limit is {} x {}", features.rows(),
                                   features.columns(), most_rows, most_columns));
  }
  if (target.columns() != 1) {
    throw InvalidInput(
        fmt::format("the target must be one column, but it has {}", target.columns()));
  }
  if (target.rows() != features.rows()) {
    throw InvalidInput(
        fmt::format("the target has {} values but there are {} samples; give one each",
                    target.rows(), features.rows()));
  }
  if (k < 1 || k > features.columns()) {
    throw InvalidInput(fmt::format("k must be from 1 to {}, the number of features, not {}",
                                   features.columns(), k));
  }
}

Workload estimate(const io::Table& features, const io::Table& target, Index k) {
  // For each stored cell on one core: encoding it, and counting it once.
  constexpr double encode_seconds = 0.5e-9;
  constexpr double sort_seconds = 4e-9;
  constexpr double count_seconds = 0.2e-9;
  constexpr double sparse_count_seconds = 3e-9;
  constexpr double gpu_speedup = 400;
  constexpr double gpu_pick_seconds = 60e-6;

  Workload work;
  const auto picks = static_cast<double>(k);
  for (const io::Table* table : {&features, &target}) {
    for (const io::Table::Part& part : table->parts()) {
      if (const auto* dense = std::get_if<Tensor>(&part.cells)) {
        const bool real = dense->type.kind == DType::Kind::floating;
        work.cpu_seconds += static_cast<double>(dense->size()) *
                            ((real ? sort_seconds : encode_seconds) + picks * count_seconds);
        work.transfer_bytes += dense->size() * dense->type.bytes;
        work.input = work.input.is_gpu() ? work.input : dense->device;
      } else {
        const auto& sparse = std::get<SparseMatrix>(part.cells);
        // Parts may share their arrays, so the size of those is only a bound.
        const Index entries = std::min(sparse.values.size(), sparse.rows * sparse.columns);
        work.cpu_seconds += static_cast<double>(entries) * picks * sparse_count_seconds;
        work.transfer_bytes += entries * Index{sizeof(Entry)};
      }
    }
  }
  work.gpu_seconds = work.cpu_seconds / gpu_speedup + (picks + 10) * gpu_pick_seconds;
  return work;
}

/// Shares the device's memory among the arrays that are always there, the buffer and the shelves.
template <class On>
Plan make_plan(On on, const io::Table& features) {
  constexpr Index row_bytes = 96;
  constexpr Index feature_bytes = 128;
  constexpr Index least_buffer = Index{64} << 10;
  // On the CPU a larger buffer gains nothing, except that each thread should have a column.
  const Index wanted_buffer = On::is_gpu ? Index{2} << 30
                                         : std::clamp(features.rows() * 64 * on.context().threads(),
                                                      Index{64} << 20, Index{2} << 30);
  const Index spare = on.queue().available() / 16 * 15 - features.rows() * row_bytes -
                      features.columns() * feature_bytes;
  Plan plan{on.device(), features.rows()};
  plan.buffer_bytes = std::clamp(spare / 4, least_buffer, wanted_buffer);
  plan.resident_bytes = spare - 2 * plan.buffer_bytes;
  plan.plane_levels = portable_only() ? 0 : plane_levels(on);
  return plan;
}

/// Encodes the target, and sorts `order` by its classes.
template <class On>
Classes find_classes(On on, const Plan& plan, const io::Table& target, const SelectOptions& options,
                     Array<std::int32_t>& order, Selection& selection) {
  const PackedTable packed = encode(on.context(), plan, target, order, options);
  Classes classes = PivotKernels<On>::sort_by_class(on, plan, packed, order);
  if (classes.count() < 2) {
    throw InvalidInput(fmt::format(
        "the target is constant (one class in {} sample{}), so no feature tells anything about it",
        plan.rows, plan.rows == 1 ? "" : "s"));
  }
  if (!packed.edges.empty()) {
    selection.target_edges = Array<double>(packed.edges.begin()->second);
  }
  return classes;
}

void report_bins(const PackedTable& packed, Index columns, const SelectOptions& options,
                 Selection& selection) {
  const Index count = std::ssize(packed.edges);
  selection.binned = Array<Index>(count);
  selection.edges = Array<double, 2>({count, options.bins - 1});
  const View<Index> binned = selection.binned.write();
  const View<double, 2> edges = selection.edges.write();
  std::fill_n(edges.data, edges.size(), HUGE_VAL);
  Index row = 0;
  for (const auto& [feature, found] : packed.edges) {
    binned[row] = feature;
    std::ranges::copy(found, &edges(row++, 0));
  }

  const bool target_too = selection.target_edges.size() > 0;
  if (count > 0 || target_too) {
    const std::string features =
        count == 0 ? ""
                   : fmt::format("{} of {} features{}", count, columns, target_too ? " and " : "");
    selection.binning = fmt::format(
        "{}{} cut into at most {} bins of equal {}", features, target_too ? "the target" : "",
        options.bins, choices(options.binning).at(static_cast<std::size_t>(options.binning)));
  }
}

/// Counts this thin overstate the information in a column, whatever it has to do with the target.
void report_thin_levels(Index rows, Index classes, Selection& selection) {
  constexpr Index least_levels = 32;
  constexpr Index samples_a_level = 5;
  const auto is_thin = [&](Index count) {
    return count > least_levels && count * samples_a_level > rows;
  };
  const auto say = [&](const std::string& words) {
    selection.warning += (selection.warning.empty() ? "" : "; ") + words;
  };
  if (is_thin(classes)) {
    say(
        fmt::format("the target was taken as {} classes in {} samples, which inflates every score; "
                    "if it is a whole-number measurement, bin it with max_levels",
                    classes, rows));
  }
  const View<const std::int32_t> levels = selection.levels.read();
  const View<const Index> picks = selection.indices.read();
  for (Index pick = 0; pick < picks.size(); ++pick) {
    if (const Index count = levels[picks[pick]]; is_thin(count)) {
      say(
          fmt::format("column {} was taken as {} levels in {} samples, which inflates its score; "
                      "leave out an identifier, and bin whole-number measurements with max_levels",
                      selection.names[pick], count, rows));
      return;
    }
  }
}

template <class On>
Selection select_on(On on, const io::Table& features, const io::Table& target, Index k,
                    const SelectOptions& options) {
  Selection selection;
  selection.method = options.method;
  selection.device = on.device();

  Plan plan = make_plan(on, features);
  Array<std::int32_t> order = PivotKernels<On>::unsorted_order(on, plan);
  Classes classes = find_classes(on, plan, target, options, order, selection);
  if (options.method != Criterion::mrmr && 2 * classes.count() * step_rows > plan.rows) {
    plan.plane_levels = 0;  // Classes this short do not repay turning planes into tables.
  }
  const PackedTable packed = encode(on.context(), plan, features, order, options);
  pick_features(on, plan, packed, classes, k, options, selection);

  report_bins(packed, features.columns(), options, selection);
  for (const Index feature : selection.indices.to_vector()) {
    selection.names.push_back(features.name(feature));
  }
  report_thin_levels(plan.rows, classes.count(), selection);
  return selection;
}

}  // namespace

Selection select_features(Context& context, const io::Table& features, const io::Table& target,
                          Index k, const SelectOptions& options) {
  check_options(options);
  check_input(features, target, k);
  const Device device = context.choose(estimate(features, target, k));
  return exec::dispatch(context, device,
                        [&](auto on) { return select_on(on, features, target, k, options); });
}

}  // namespace cupola::learn
