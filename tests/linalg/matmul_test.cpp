#include <cmath>

#include "cupola/core/random.hpp"
#include "cupola/linalg/matmul_batched.hpp"
#include "support/support.hpp"

namespace cupola::linalg {
namespace {

using testing::throws;
using Wide = std::complex<double>;

/// Gaps after each row and each matrix, and before the first cell.
struct Spacing {
  Index cell = 1;
  Index row = 0;
  Index matrix = 0;
  Index start = 0;
  bool by_columns = false;
};

/// Matrices of small integers, so that every product is exact in any order.
template <class T>
class Matrices {
 public:
  Matrices(Extent<3> shape, Spacing spacing, std::uint64_t seed) : shape_(shape) {
    const int fast = spacing.by_columns ? 1 : 2;
    strides_.along[fast] = spacing.cell;
    strides_.along[3 - fast] = shape[fast] * spacing.cell + spacing.row;
    strides_.along[0] = shape[3 - fast] * strides_[3 - fast] + spacing.matrix;
    start_ = spacing.start;
    std::vector<T> cells(start_ + shape[0] * strides_[0] + 1);
    std::uint64_t state = Random(seed).bits(0).word[0];
    const auto draw = [&] {
      state = state * 6364136223846793005U + 1442695040888963407U;
      return static_cast<float>(state >> 61) - 3;
    };
    for (T& cell : cells) {
      if constexpr (std::is_arithmetic_v<T>) {
        cell = draw();
      } else {
        cell = {draw(), draw()};
      }
    }
    cells_ = Array<T>(cells);
  }

  View<T, 3> on(Queue& queue = host_queue()) {
    return {cells_.modify(queue).data + start_, shape_, strides_, queue.device()};
  }

  std::vector<T> everything() const { return cells_.to_vector(); }

 private:
  Extent<3> shape_;
  Extent<3> strides_;
  Index start_ = 0;
  Array<T> cells_;
};

template <class T>
Wide cell_of(View<T, 3> stack, Op op, Index matrix, Index row, Index column) {
  matrix = stack.shape[0] == 1 ? 0 : matrix;
  const Wide cell = op == Op::n ? stack(matrix, row, column) : stack(matrix, column, row);
  return op == Op::c ? std::conj(cell) : cell;
}

struct Case {
  Index count, m, k, n;
  MatmulOptions options = {};
  Spacing inputs = {};
  Spacing output = {};
  bool share_b = false;
  bool on_host = false;
};

/// Compares every cell of `out`'s memory, so that a write to a gap is seen too.
template <class T>
void check(Context& context, const Case& given) {
  const auto [count, m, k, n] = std::tuple{given.count, given.m, given.k, given.n};
  const MatmulOptions& options = given.options;
  const Index b_count = given.share_b ? 1 : count;
  Matrices<T> a(options.op_a == Op::n ? Extent{count, m, k} : Extent{count, k, m}, given.inputs, 1);
  Matrices<T> b(options.op_b == Op::n ? Extent{b_count, k, n} : Extent{b_count, n, k}, given.inputs,
                2);
  Matrices<T> found({count, m, n}, given.output, 3);
  Matrices<T> expected({count, m, n}, given.output, 3);

  const View<T, 3> left = a.on();
  const View<T, 3> right = b.on();
  const View<T, 3> wanted = expected.on();
  const View<T, 3> before = found.on();
  for (Index cell = 0; cell < wanted.size(); ++cell) {
    const auto [matrix, row, column] = std::tuple{cell / (m * n), cell / n % m, cell % n};
    Wide sum = 0;
    for (Index i = 0; i < k; ++i) {
      sum += cell_of(left, options.op_a, matrix, row, i) *
             cell_of(right, options.op_b, matrix, i, column);
    }
    sum = options.alpha * sum + options.beta * Wide(wanted(matrix, row, column));
    if constexpr (std::is_arithmetic_v<T>) {
      wanted(matrix, row, column) = static_cast<T>(sum.real());
    } else {
      wanted(matrix, row, column) = T(sum);
    }
    if (options.beta == 0.0) {
      before(matrix, row, column) = NAN;  // It must not be read.
    }
  }
  Queue& queue = given.on_host ? host_queue() : context.queue(context.devices().front());
  matmul_batched(context, a.on(queue), b.on(queue), found.on(queue), options);
  EXPECT_TRUE(found.everything() == expected.everything())
      << to_string(dtype_of<T>) << ": " << count << " of " << m << " x " << k << " x " << n;
}

void check_every_type(Context& context, Case given) {
  check<float>(context, given);
  check<double>(context, given);
  given.options.alpha += given.options.alpha == 1.0 ? 0 : Wide(0, 2);
  given.options.beta *= Wide(1, -1);
  check<std::complex<float>>(context, given);
  check<std::complex<double>>(context, given);
}

using Matmul = testing::OnVariant;
CUPOLA_TEST_ON(Matmul, testing::all_variants());

TEST_P(Matmul, EverySquareSizeIsExact) {
  for (Index n = 1; n <= 33; ++n) {
    check_every_type(context(), {(device().is_gpu() ? 5000 : 500) / (n * n) + 3, n, n, n});
  }
}

TEST_P(Matmul, RandomShapesLayoutsAndOptionsAreExact) {
  for (int trial = 0; trial < (device().is_gpu() ? 300 : 60); ++trial) {
    SCOPED_TRACE(trial);
    std::uint64_t drawn = 0;
    const auto below = [&](int limit) {
      return static_cast<Index>(Random(9, trial).below(drawn++, limit));
    };
    const Index step = below(2) == 0 ? 1 : 4;  // Multiples of four let vectors be used.
    const auto size = [&] {
      return step * (1 + below(static_cast<int>((trial % 5 == 0 ? 48 : 20) / step)));
    };
    const auto spacing = [&] {
      return Spacing{below(6) == 0 ? 2 : 1, step * below(2), step * below(2), step * below(2),
                     below(3) == 0};
    };
    check_every_type(context(),
                     {1 + below(device().is_gpu() ? 40 : 7),
                      size(),
                      size(),
                      size(),
                      {static_cast<Op>(below(3)), static_cast<Op>(below(3)),
                       static_cast<double>(below(3) - 1), static_cast<double>(2 * below(2))},
                      spacing(),
                      spacing(),
                      below(4) == 0,
                      below(5) == 0});
  }
}

TEST_P(Matmul, LargeAndEmptyShapesWork) {
  check_every_type(context(), {2, 35, 70, 66, {.op_a = Op::c, .beta = 1}});
  check_every_type(context(), {3, 1, 100, 1});
  check_every_type(context(), {3, 4, 0, 5, {.beta = 2}});
  check_every_type(context(), {3, 0, 4, 5});
}

TEST_P(Matmul, HostDataLargerThanTheLimitStreamsThrough) {
  Context small({.device = GetParam().device, .memory_limit = 20'000});
  check<double>(small,
                {.count = 1001, .m = 3, .k = 5, .n = 4, .options = {.beta = 1}, .on_host = true});
}

TEST_P(Matmul, BatchAxesBroadcastAndTypesArePromoted) {
  const std::vector<std::int8_t> a{1, 2, -3, 4};
  const std::vector<float> b{1, 10, 100, 1000, 0.5, 0};
  const AnyArray product =
      matmul_batched(context(), Tensor(a.data(), dtype_of<std::int8_t>, {2, 1, 1, 2}),
                     Tensor(b.data(), dtype_of<float>, {3, 2, 1}));
  ASSERT_EQ(product.shape(), (std::vector<Index>{2, 3, 1, 1}));
  ASSERT_EQ(product.type(), dtype_of<double>);
  const auto* cells = static_cast<const double*>(product.read().data);
  EXPECT_THAT(std::vector(cells, cells + 6), ::testing::ElementsAre(21, 2100, 0.5, 37, 3700, -1.5));
}

TEST_P(Matmul, OutMayBeAnInput) {
  Matrices<double> a({50, 9, 9}, {}, 1);
  const View<double, 3> cells = a.on(context().queue(device()));
  const Tensor expected = matmul_batched(context(), cells, cells).read();
  matmul_batched(context(), cells, cells, cells);
  const auto* first = static_cast<const double*>(expected.data);
  EXPECT_TRUE(std::equal(first, first + cells.size(), a.on().data));
}

TEST_P(Matmul, NansAreNamedOrAllowed) {
  for (const Index n : {3, 40}) {
    Matrices<float> a({5, n, n}, {}, 1);
    Matrices<float> b({5, n, n}, {}, 2);
    b.on()(4, 1, 2) = HUGE_VALF;
    EXPECT_THAT([&] { matmul_batched(context(), a.on(), b.on()); },
                throws<InvalidInput>("b has NaN or infinity"));
    EXPECT_THAT([&] { matmul_batched(context(), a.on(), a.on(), {.alpha = 3e38}); },
                throws<InvalidInput>("overflows"));
    const Tensor spread = matmul_batched(context(), a.on(), b.on(), {.check_finite = false}).read();
    EXPECT_FALSE(std::isfinite(spread.view<float, 3>()(4, 0, 2)));
    EXPECT_TRUE(std::isfinite(spread.view<float, 3>()(4, 0, 1)));
  }
}

TEST(MatmulInput, MismatchesAreNamed) {
  Context context({.device = "cpu"});
  Matrices<float> a({5, 2, 3}, {}, 1);
  Matrices<float> b({4, 3, 2}, {}, 1);
  Matrices<float> out({5, 2, 2}, {}, 1);
  const auto run = [&](View<float, 3> right, View<float, 3> to, MatmulOptions options = {}) {
    return [=, &context, &a] { matmul_batched(context, a.on(), right, to, options); };
  };
  View<float, 3> repeated = out.on();
  repeated.strides.along[0] = 0;
  EXPECT_THAT(run(a.on(), out.on()), throws<InvalidInput>("(5, 2, 3)", "as many columns"));
  EXPECT_THAT(run(b.on(), out.on()), throws<InvalidInput>("(4, 3, 2)", "batch axes"));
  EXPECT_THAT(run(b.on().slice(0, 1), b.on()),
              throws<InvalidInput>("out must have the shape (5, 2, 2)"));
  EXPECT_THAT(run(b.on().slice(0, 1), repeated), throws<InvalidInput>("overlap"));
  EXPECT_THAT(run(b.on().slice(0, 1), out.on(), {.alpha = {0, 1}}),
              throws<InvalidInput>("complex64"));
  EXPECT_THAT([&] { matmul_batched(context, a.on(), a.on(), {.op_b = Op::t, .beta = 1}); },
              throws<InvalidInput>("beta", "give out"));
}

}  // namespace
}  // namespace cupola::linalg
