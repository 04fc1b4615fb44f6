#include <algorithm>
#include <cstdlib>

#include "learn/select_features/pivot.hpp"

namespace cupola::learn::select {
namespace {

/// On the CPU a span's planes stay in the L1 cache. On a GPU there are enough warps for several
/// waves, each with enough steps to repay adding up its table.
Index span_steps(Device device, Index steps, Index columns) {
  if (getenv("SPAN")) {
    return atoi(getenv("SPAN"));
  }
  constexpr Index wanted_column_spans = Index{1} << 17;
  return device.is_gpu() ? std::clamp<Index>(steps * columns / wanted_column_spans, 8, 128) : 64;
}

}  // namespace

void plan_spans(Classes& classes, Device device, Index columns) {
  const Index steps = divide_up(classes.rows(), step_rows);
  if (classes.count() > 4 * steps) {
    return;  // Most of the work would be on hidden rows.
  }
  const Index longest = span_steps(device, steps, columns);
  std::vector<Span> spans;
  std::vector<MaskStep> mask_steps;
  for (std::int32_t label = 0; label < classes.count(); ++label) {
    const std::int32_t first_row = classes.starts[label];
    const std::int32_t last_row = classes.starts[label + 1];
    const std::int32_t first = first_row / step_rows;
    const Index count = divide_up(last_row, step_rows) - first;
    const Index even_length = divide_up(count, divide_up(count, longest));
    for (std::int32_t step = first; step < first + count; ++step) {
      if ((step - first) % even_length == 0) {
        spans.push_back({label, step, static_cast<std::int32_t>(mask_steps.size()), 0});
      }
      ++spans.back().steps;
      mask_steps.push_back({step, first_row, last_row});
    }
  }
  classes.spans = Array<Span>(spans);
  classes.mask_steps = Array<MaskStep>(mask_steps);
}

}  // namespace cupola::learn::select
