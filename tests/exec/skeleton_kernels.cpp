#include <algorithm>
#include <cmath>
#include <numeric>

#include "cupola/core/random.hpp"
#include "cupola/exec/compact.hpp"
#include "cupola/exec/histogram.hpp"
#include "cupola/exec/pairs.hpp"
#include "cupola/exec/sort.hpp"
#include "cupola/exec/stencil.hpp"
#include "support/on_backend.hpp"

namespace {

using namespace cupola;
using cupola::testing::throws;

CUPOLA_KERNEL_SUITE(Skeletons);

constexpr Index awkward_sizes[] = {0, 1, 2, 31, 33, 257, 4095, 4097, 32769, 1'100'003};

template <class T>
std::vector<T> integers(Index count, std::uint64_t limit, std::uint64_t seed = 1) {
  std::vector<T> values(count);
  for (Index i = 0; i < count; ++i) {
    values[i] = static_cast<T>(Random(seed).below(i, limit));
  }
  return values;
}

CUPOLA_KERNEL_TEST(Skeletons, for_each_visits_every_position_once) {
  for (const Extent<3> shape : {Extent{0, 4, 5}, Extent{3, 1, 7}, Extent{37, 129, 11}}) {
    Array<Index, 3> visits(shape);
    std::fill_n(visits.write().data, visits.size(), 0);
    const View<Index, 3> view = visits.modify(on);
    exec::for_each(
        on, shape,
        [=] CUPOLA_FN(Index i, Index j, Index k) {
          view(i, j, k) += (i * shape[1] + j) * shape[2] + k + 1;
        },
        exec::Grain{100});
    std::vector<Index> expected(shape.size());
    std::iota(expected.begin(), expected.end(), 1);
    EXPECT_EQ(visits.to_vector(), expected);
  }
}

CUPOLA_KERNEL_TEST(Skeletons, ten_chained_calls_cost_one_upload_and_one_download) {
  Array<int> values(std::vector<int>(1000, 5));
  for (int call = 0; call < 10; ++call) {
    const View<int> view = values.modify(on);
    exec::for_each(on, view.size(), [=] CUPOLA_FN(Index i) { view[i] += 1; });
  }
  EXPECT_EQ(values.to_vector(), std::vector<int>(1000, 15));
  values.read(on);
  EXPECT_EQ(on.context().transfers().uploads, exec::Backend::is_gpu ? 1 : 0);
  EXPECT_EQ(on.context().transfers().downloads, exec::Backend::is_gpu ? 1 : 0);
}

CUPOLA_KERNEL_TEST(Skeletons, reduce_equals_the_standard_library) {
  for (const Index size : awkward_sizes) {
    const auto values = integers<Index>(size, 1000);
    const Array<Index> array(values);
    const View<const Index> view = array.read(on);
    EXPECT_EQ(exec::reduce(on, view), std::accumulate(values.begin(), values.end(), Index{0}));
    EXPECT_EQ(exec::reduce(on, view, -1, exec::Greatest{}),
              size == 0 ? -1 : *std::max_element(values.begin(), values.end()));
    const double squares = exec::reduce(
        on, size, 0.0, [=] CUPOLA_FN(Index i) { return static_cast<double>(view[i] * view[i]); },
        exec::Plus{});
    EXPECT_EQ(squares, std::inner_product(values.begin(), values.end(), values.begin(), Index{0}));
  }
}

CUPOLA_KERNEL_TEST(Skeletons, reduce_rows_handles_short_and_long_rows) {
  for (const Extent<2> shape :
       {Extent{5, 0}, Extent{1001, 3}, Extent{77, 100}, Extent{9, 2049}, Extent{3, 70001}}) {
    Array<Index> totals(shape[0]);
    const View<Index> view = totals.write(on);
    exec::reduce_rows(
        on, shape, Index{0}, [] CUPOLA_FN(Index row, Index i) { return row + i; }, exec::Plus{},
        [=] CUPOLA_FN(Index row, Index total) { view[row] = total; });
    for (Index row = 0; row < shape[0]; ++row) {
      ASSERT_EQ(totals.read()[row], row * shape[1] + shape[1] * (shape[1] - 1) / 2);
    }
  }
}

std::vector<float> rounded_totals(exec::Backend on) {
  constexpr Index count = 3'000'001;
  const auto draw = [] CUPOLA_FN(Index i) { return static_cast<float>(Random(3).uniform(i)); };
  Array<float> prefixes(count);
  const View<float> view = prefixes.write(on);
  exec::scan(on, count, 0.0F, draw, exec::Plus{},
             [=] CUPOLA_FN(Index i, float total) { view[i] = total; });
  std::vector<float> totals = prefixes.to_vector();
  totals.push_back(exec::reduce(on, count, 0.0F, draw, exec::Plus{}));
  return totals;
}

CUPOLA_KERNEL_TEST(Skeletons, rounding_does_not_depend_on_the_run_or_the_threads) {
  Context serial({.device = to_string(on.device()), .threads = 1});
  const std::vector<float> totals = rounded_totals(on);
  EXPECT_TRUE(totals == rounded_totals(exec::Backend(serial)));
  EXPECT_NEAR(totals.back(), 1.5e6, 2e3);
  EXPECT_NEAR(totals.back(), totals[totals.size() - 2], 1e-5 * totals.back());
}

CUPOLA_KERNEL_TEST(Skeletons, scan_equals_the_standard_library_even_in_place) {
  for (const Index size : awkward_sizes) {
    const auto values = integers<int>(size, 100);
    std::vector<int> expected(size);
    Array<int> array(values);
    Array<int> totals(size);
    exec::scan(on, array.read(on), totals.write(on));
    std::inclusive_scan(values.begin(), values.end(), expected.begin());
    EXPECT_TRUE(totals.to_vector() == expected) << size;

    const View<int> both = array.modify(on);
    exec::scan<exec::Prefix::exclusive>(on, both, both);
    std::exclusive_scan(values.begin(), values.end(), expected.begin(), 0);
    EXPECT_TRUE(array.to_vector() == expected) << size;
  }
}

/// x -> scale * x + shift, whose composition does not commute.
struct Affine {
  std::uint32_t scale = 1;
  std::uint32_t shift = 0;

  CUPOLA_FN friend Affine operator+(const Affine& first, const Affine& then) {
    return {first.scale * then.scale, first.shift * then.scale + then.shift};
  }
};

CUPOLA_KERNEL_TEST(Skeletons, scan_keeps_the_order_of_its_operands) {
  const auto step = [] CUPOLA_FN(Index i) {
    return Affine{static_cast<std::uint32_t>(2 * i + 3), static_cast<std::uint32_t>(i)};
  };
  for (const Index size : awkward_sizes) {
    Array<std::uint32_t> shifts(size);
    const View<std::uint32_t> view = shifts.write(on);
    exec::scan<exec::Prefix::exclusive>(
        on, size, Affine{}, step, exec::Plus{},
        [=] CUPOLA_FN(Index i, const Affine& total) { view[i] = total.shift; });
    std::vector<std::uint32_t> expected;
    Affine total;
    for (Index i = 0; i < size; ++i) {
      expected.push_back(total.shift);
      total = total + step(i);
    }
    EXPECT_TRUE(shifts.to_vector() == expected) << size;
  }
}

CUPOLA_KERNEL_TEST(Skeletons, compact_keeps_the_accepted_in_order) {
  for (const Index size : awkward_sizes) {
    std::vector<int> values = integers<int>(size, 100);
    const Array<int> array(values);
    Array<int> kept(size);
    const View<const int> from = array.read(on);
    const View<int> to = kept.write(on);
    const Index count = exec::compact(
        on, size, [=] CUPOLA_FN(Index i) { return from[i] % 3 == 0; },
        [=] CUPOLA_FN(Index position, Index i) { to[position] = from[i]; });
    std::erase_if(values, [](int value) { return value % 3 != 0; });
    EXPECT_TRUE(kept.slice(0, count).to_vector() == values) << size;
  }
}

CUPOLA_KERNEL_TEST(Skeletons, histogram_counts_every_number_of_bins_and_skips_strays) {
  constexpr Index rows = 3;
  for (const Index length : {0, 5, 1500, 300'001}) {
    for (const Index bins : {1, 7, 1025, 9000, 130'001, 1'000'000}) {
      const auto bin = [=] CUPOLA_FN(Index row, Index i) {
        return (i * (2 * row + 1) * 7919 + i / 5) % (bins + 2) - 1;
      };
      std::vector<Index> expected(rows * bins);
      for (Index row = 0; row < rows; ++row) {
        for (Index i = 0; i < length; ++i) {
          if (bin(row, i) >= 0 && bin(row, i) < bins) {
            ++expected[row * bins + bin(row, i)];
          }
        }
      }
      Array<Index, 2> counts(Extent{rows, bins});
      exec::histogram(on, counts.write(on), length, bin);
      EXPECT_TRUE(counts.to_vector() == expected) << length << " items, " << bins << " bins";
    }
  }
}

CUPOLA_KERNEL_TEST(Skeletons, stencil_pads_wraps_and_repeats) {
  const Array<int> input(std::vector<int>{1, 2, 3, 4, 5});
  const auto digits = []
      CUPOLA_FN(const exec::Window<int, 1>& at) { return 100 * at(-2) + 10 * at(0) + at(1); };
  const auto run = [&](exec::Edge edge) {
    Array<int> output(5);
    exec::stencil(on, input.read(on), output.write(on), {2}, edge, digits, 9);
    return output.to_vector();
  };
  EXPECT_EQ(run(exec::Edge::pad), (std::vector{912, 923, 134, 245, 359}));
  EXPECT_EQ(run(exec::Edge::wrap), (std::vector{412, 523, 134, 245, 351}));
  EXPECT_EQ(run(exec::Edge::repeat), (std::vector{112, 123, 134, 245, 355}));
}

CUPOLA_KERNEL_TEST(Skeletons, stencil_covers_a_volume_even_one_smaller_than_its_radius) {
  for (const Extent<3> shape : {Extent{1, 2, 3}, Extent{9, 17, 67}}) {
    Array<int, 3> input(shape);
    Array<int, 3> output(shape);
    std::iota(input.write().data, input.write().data + input.size(), 0);
    exec::stencil(on, input.read(on), output.write(on), {1, 2, 4}, exec::Edge::wrap,
                  [] CUPOLA_FN(const exec::Window<int, 3>& at) { return at(-1, 2, 4); });
    const View<const int, 3> before = input.read();
    const View<const int, 3> after = output.read();
    for (Index flat = 0; flat < shape.size(); ++flat) {
      const Index z = flat / (shape[1] * shape[2]);
      const Index y = flat / shape[2] % shape[1];
      const Index x = flat % shape[2];
      ASSERT_EQ(after(z, y, x),
                before((z + shape[0] - 1) % shape[0], (y + 2) % shape[1], (x + 4) % shape[2]));
    }
  }
}

CUPOLA_KERNEL_TEST(Skeletons, pairs_map_and_reduce) {
  const auto distance = [] CUPOLA_FN(int a, int b) { return a > b ? a - b : b - a; };
  for (const Extent<2> shape : {Extent{3, 5001}, Extent{20001, 300}}) {
    const auto left = integers<int>(shape[0], 100, 1);
    const auto right = integers<int>(shape[1], 100, 2);
    const Array<int> first(left);
    const Array<int> second(right);
    Array<int, 2> all(shape);
    Array<int> sums(shape[0]);
    exec::pairs(on, first.read(on), second.read(on), all.write(on), distance);
    exec::reduce_pairs(on, first.read(on), second.read(on), sums.write(on), distance);
    std::vector<int> expected_all;
    std::vector<int> expected_sums;
    for (const int a : left) {
      expected_sums.push_back(0);
      for (const int b : right) {
        expected_all.push_back(std::abs(a - b));
        expected_sums.back() += expected_all.back();
      }
    }
    EXPECT_TRUE(all.to_vector() == expected_all);
    EXPECT_TRUE(sums.to_vector() == expected_sums);
  }
}

template <class Key>
void check_sort(exec::Backend on, Extent<2> shape) {
  std::vector<Key> values = integers<Key>(shape.size(), 2'000'000'000);
  for (Key& value : values) {
    value -= 1'000'000'000;
  }
  Array<Key, 2> keys(shape);
  std::copy(values.begin(), values.end(), keys.write().data);
  exec::sort(on, keys.modify(on));
  for (Index row = 0; row < shape[0]; ++row) {
    std::sort(values.begin() + row * shape[1], values.begin() + (row + 1) * shape[1]);
  }
  EXPECT_TRUE(keys.to_vector() == values) << shape[0] << " x " << shape[1];
}

CUPOLA_KERNEL_TEST(Skeletons, sort_orders_rows_of_every_key_type) {
  for (const Extent<2> shape : {Extent{3, 0}, Extent{1001, 3}, Extent{7, 5003}, Extent{1, 70001}}) {
    check_sort<std::int32_t>(on, shape);
    check_sort<std::uint64_t>(on, shape);
    check_sort<float>(on, shape);
    check_sort<double>(on, shape);
  }
  check_sort<std::int64_t>(on, {1, 600'001});
}

CUPOLA_KERNEL_TEST(Skeletons, sort_puts_nans_of_either_sign_last) {
  Array<float> keys(std::vector<float>{-NAN, 1, HUGE_VALF, 0.0F, NAN, -0.0F, -HUGE_VALF});
  exec::sort(on, keys.modify(on));
  const std::vector<float> sorted = keys.to_vector();
  EXPECT_EQ(keys.slice(0, 5).to_vector(), (std::vector<float>{-HUGE_VALF, 0, 0, 1, HUGE_VALF}));
  EXPECT_TRUE(std::signbit(sorted[1]) && !std::signbit(sorted[2]));
  EXPECT_TRUE(std::isnan(sorted[5]) && std::isnan(sorted[6]));
}

CUPOLA_KERNEL_TEST(Skeletons, sort_with_values_is_stable) {
  for (const Index size : {0, 1, 33, 300'001}) {
    const auto values = integers<std::uint32_t>(size, 1000);
    std::vector<Index> expected(size);
    std::iota(expected.begin(), expected.end(), 0);
    Array<std::uint32_t> keys(values);
    Array<Index> order(expected);
    exec::sort(on, keys.modify(on), order.modify(on), 10);
    std::stable_sort(expected.begin(), expected.end(),
                     [&](Index a, Index b) { return values[a] < values[b]; });
    EXPECT_TRUE(order.to_vector() == expected) << size;
  }
}

CUPOLA_KERNEL_TEST(Skeletons, mismatched_arguments_are_refused) {
  Array<int> three(3);
  Array<int> four(4);
  EXPECT_THAT([&] { exec::scan(on, three.write(on), four.write(on)); },
              throws<InvalidInput>("scan", "as long as"));
  View<int> elsewhere = three.write(on);
  elsewhere.device = Device::cuda(7);
  EXPECT_THAT([&] { exec::reduce(on, elsewhere); }, throws<InvalidInput>("reduce", "cuda:7"));
}

}  // namespace
