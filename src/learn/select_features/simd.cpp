// Counts planes on the CPU. For one column, span and level of the pivot, each set of planes has a
// vector of counts in a register. Vector popcounts bound it.

#define HWY_WANT_AVX3_DL
// Arrays of SVE's vectors are not allowed, and the older x86 sets gain nothing here.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_SSSE3)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "learn/select_features/simd.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "learn/select_features/planes.hpp"

HWY_BEFORE_NAMESPACE();
namespace cupola::learn::select::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <int Planes>
void count_span(const PlaneJob& job, Index column, const Span& span) {
  constexpr int sets = 1 << Planes;
  constexpr Index step_words = step_rows / 64;
  const hn::CappedTag<std::uint64_t, step_words> words;
  using Vector = hn::Vec<decltype(words)>;
  const auto lanes = static_cast<Index>(hn::Lanes(words));
  const auto* planes = reinterpret_cast<const std::uint64_t*>(job.columns[column].data) +
                       Index{span.first_step} * Planes * step_words;
  const auto* masks = reinterpret_cast<const std::uint64_t*>(job.masks) +
                      Index{span.first_mask} * job.pivot_levels * step_words;

  for (int level = 0; level < job.pivot_levels; ++level) {
    Vector totals[sets];
    CUPOLA_UNROLL
    for (Vector& total : totals) {
      total = hn::Zero(words);
    }
    for (Index step = 0; step < span.steps; ++step) {
      for (Index word = 0; word < step_words; word += lanes) {
        Vector rows[sets];
        rows[0] = hn::Load(words, masks + (step * job.pivot_levels + level) * step_words + word);
        CUPOLA_UNROLL
        for (int set = 0; set < sets; ++set) {
          if (set > 0) {
            const int plane = __builtin_ctz(set);
            rows[set] =
                hn::And(rows[set & (set - 1)],
                        hn::Load(words, planes + (step * Planes + plane) * step_words + word));
          }
          totals[set] = hn::Add(totals[set], hn::PopulationCount(rows[set]));
        }
      }
    }
    std::uint32_t counts[sets];
    CUPOLA_UNROLL
    for (int set = 0; set < sets; ++set) {
      counts[set] = static_cast<std::uint32_t>(hn::GetLane(hn::SumOfLanes(words, totals[set])));
    }
    exclude_supersets<Planes>(counts);
    for (int code = 0; code < job.levels; ++code) {
      if (counts[code] != 0) {
        job.cell(column, code, level, span.label) += counts[code];
      }
    }
  }
}

/// The columns share each span's masks while those are in the cache.
void count_columns(const PlaneJob& job, Index first, Index last) {
  constexpr std::array by_planes{count_span<1>, count_span<2>, count_span<3>, count_span<4>};
  for (Index span = 0; span < job.spans.size(); ++span) {
    for (Index column = first; column < last; ++column) {
      by_planes.at(job.planes - 1)(job, column, job.spans[span]);
    }
  }
}

int worthwhile_levels() {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3_DL
  return 16;  // It has a popcount instruction for vectors.
#elif HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  return 8;
#else
  return 4;
#endif
}

}  // namespace cupola::learn::select::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cupola::learn::select {

HWY_EXPORT(count_columns);
HWY_EXPORT(worthwhile_levels);

int plane_levels(exec::Cpu /*on*/) {
  return HWY_DYNAMIC_DISPATCH(worthwhile_levels)();
}

void count_planes(exec::Cpu on, PlaneJob job, Steps& steps) {
  constexpr Index span_steps = 64;  // Their planes stay in the L1 cache.
  job.spans = steps.spans(steps.size() / span_steps + job.classes).read(on);
  const Index columns = job.columns.size();
  const Index spread = divide_up(columns, 8 * on.context().threads());
  const Index task_columns = lesser(spread, greater<Index>(8, (1 << 20) / job.columns[0].length));
  on.context().parallel(divide_up(columns, task_columns), [&](Index task) {
    const Index first = task * task_columns;
    HWY_DYNAMIC_DISPATCH(count_columns)(job, first, lesser(columns, first + task_columns));
  });
}

}  // namespace cupola::learn::select
#endif
