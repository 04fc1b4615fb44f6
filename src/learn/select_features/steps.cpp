#include "learn/select_features/steps.hpp"

namespace cupola::learn::select {

Steps::Steps(const std::vector<std::int32_t>& starts) {
  const Index classes = std::ssize(starts) - 1;
  constexpr Index masks_a_step = 128;
  const Index plane_steps = divide_up(starts.back(), step_rows);
  most_levels_ = masks_a_step * plane_steps / (plane_steps + classes - 1);
  if (most_levels_ == 0) {
    return;
  }
  std::vector<MaskStep> steps;
  for (std::int32_t label = 0; label < classes; ++label) {
    const std::int32_t first = starts[label] / step_rows;
    const std::int32_t last = (starts[label + 1] - 1) / step_rows;
    classes_.push_back({label, first, static_cast<std::int32_t>(steps.size()), last - first + 1});
    for (std::int32_t step = first; step <= last; ++step) {
      steps.push_back({step, starts[label], starts[label + 1]});
    }
  }
  list_ = Array<MaskStep>(steps);
}

const Array<Span>& Steps::spans(Index wanted) {
  if (!divisions_.contains(wanted)) {
    const Index longest = partition_point(1, size(), [&](Index length) {
      Index count = 0;
      for (const Span& whole : classes_) {
        count += divide_up(whole.steps, length);
      }
      return count > wanted;
    });
    std::vector<Span> spans;
    for (const Span& whole : classes_) {
      const Index parts = divide_up(whole.steps, longest);
      for (Index part = 0; part < parts; ++part) {
        const auto begin = static_cast<std::int32_t>(whole.steps * part / parts);
        const auto end = static_cast<std::int32_t>(whole.steps * (part + 1) / parts);
        spans.push_back(
            {whole.label, whole.first_step + begin, whole.first_mask + begin, end - begin});
      }
    }
    divisions_[wanted] = Array<Span>(spans);
  }
  return divisions_[wanted];
}

}  // namespace cupola::learn::select
