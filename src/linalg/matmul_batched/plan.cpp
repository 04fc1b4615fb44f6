#include "linalg/matmul_batched/plan.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>

namespace cupola::linalg::matmul {
namespace {

constexpr int banks = 32;
constexpr int warp_lanes = 32;

/// Small enough for several blocks on a multiprocessor, so that some load while others multiply.
constexpr Index group_bytes = 48 << 10;

bool is_aligned(const Stack& stack) {
  return reinterpret_cast<std::uintptr_t>(stack.data) % vector_bytes == 0;
}

/// The layouts that the operand can be copied into, with the widest unit that its strides allow.
std::vector<Staging> layouts_for(const Stack& given) {
  const bool turned =
      !given.is_by_rows() && std::abs(given.strides[1]) < std::abs(given.strides[2]);
  const Stack stack = turned ? given.transposed() : given;
  const auto lines = static_cast<int>(stack.shape[1]);
  const auto length = static_cast<int>(stack.shape[2]);
  const int size = lines * length;
  const int vector = vector_bytes / stack.type.bytes;

  const bool by_rows = stack.is_by_rows() && is_aligned(stack);
  const bool matrices_aligned = by_rows && stack.strides[0] % vector == 0;
  const bool solid = by_rows && (lines == 1 || stack.strides[1] == length);
  const bool by_lines = matrices_aligned && length % vector == 0 && stack.strides[1] % vector == 0;
  const bool by_matrices = !by_lines && solid && matrices_aligned && size % vector == 0;
  const bool by_bundles = !by_lines && !by_matrices && solid && stack.strides[0] == size;

  Staging base;
  base.vectors = by_lines || by_matrices || by_bundles;
  const int unit = base.vectors ? vector : 1;
  const bool one_line = by_matrices || by_bundles;
  base.bundle_shift = by_bundles ? vector / 2 : 0;
  const int line_units = (one_line ? size << base.bundle_shift : length) / unit;
  const int bundle_lines = one_line ? 1 : lines;
  const auto offsets = [&](Index unit_stride, Index line_stride, Index matrix_stride) {
    const Index bundle_stride = matrix_stride * (1 << base.bundle_shift);
    return Offsets{static_cast<int>(unit_stride),
                   static_cast<int>(line_stride - line_units * unit_stride),
                   static_cast<int>(bundle_stride - bundle_lines * line_stride)};
  };
  base.line_units = Divisor(line_units);
  base.bundle_units = Divisor(line_units * bundle_lines);
  base.global =
      offsets(base.vectors ? vector : stack.strides[2], stack.strides[1], stack.strides[0]);
  base.global_matrix_stride = stack.strides[0];

  std::vector<Staging> layouts;
  const int most_padding = by_bundles ? 0 : lesser(7 * unit, size / 2);
  for (int line_stride = length; line_stride <= length + (one_line ? 0 : unit);
       line_stride += unit) {
    for (int padding = 0; padding <= most_padding; padding += unit) {
      Staging& layout = layouts.emplace_back(base);
      layout.row_stride = turned ? 1 : line_stride;
      layout.column_stride = turned ? line_stride : 1;
      layout.matrix_stride = stack.strides[0] == 0 ? 0 : lines * line_stride + padding;
      layout.shared = offsets(unit, line_stride, layout.matrix_stride);
    }
  }
  return layouts;
}

/// The cycles of shared memory that a warp takes to reach `width` cells from each of these, on
/// average over a few warps. Wide accesses are served part of a warp at a time.
template <class Cell>
double cycles(const Plan& plan, int cell_bytes, int width, const Cell& cell_of) {
  constexpr int warps = 4;
  const int slots = banks * 4 / (cell_bytes * width);
  int total = 0;
  for (int first = 0; first < warps * warp_lanes; first += slots) {
    std::array<int, warp_lanes> units{};
    for (int lane = 0; lane < slots; ++lane) {
      units[lane] = cell_of(plan.corner(first + lane)) / width;
    }
    std::sort(units.begin(), units.begin() + slots);
    std::array<int, banks> wanted{};
    std::for_each(units.begin(), std::unique(units.begin(), units.begin() + slots),
                  [&](int unit) { ++wanted[unit % slots]; });
    total += std::ranges::max(wanted);
  }
  return static_cast<double>(total) / warps;
}

/// Sets `chosen` to the least padded of the fastest layouts that suit the plan's tile, and returns
/// its cycles for each cell. An operand follows the thread's row, its column, or both.
double choose_layout(const Plan& plan, const Stack& stack, bool rows, bool columns,
                     Staging& chosen) {
  const int width = greater(tiles[plan.tile].width, 1);
  double best = HUGE_VAL;
  for (const Staging& layout : layouts_for(stack)) {
    const bool suits = tiles[plan.tile].width == 0 ||
                       (layout.column_stride == 1 && stack.shape[2] % width == 0 &&
                        layout.row_stride % width == 0 && layout.matrix_stride % width == 0);
    const auto cell_of = [&](Corner corner) {
      return layout.at(corner.matrix, rows ? corner.row : 0, columns ? corner.column : 0);
    };
    const double cost = suits ? cycles(plan, stack.type.bytes, width, cell_of) / width : HUGE_VAL;
    if (cost < best) {
      best = cost;
      chosen = layout;
    }
  }
  return best;
}

/// Lays the operands out for one of the tiles, and estimates a matrix's cycles: those of shared
/// memory, and its instructions at four a cycle.
double try_tile(const Product& product, int tile, Plan& plan) {
  const auto [size, width] = tiles[tile];
  constexpr int most_sum_bytes = 192;  // More registers would leave too few warps.
  if (width * product.c.type.bytes > vector_bytes ||
      size * size * product.c.type.bytes > most_sum_bytes) {
    return HUGE_VAL;
  }
  plan.rows = static_cast<int>(product.c.shape[1]);
  plan.columns = static_cast<int>(product.c.shape[2]);
  plan.depth = static_cast<int>(product.a.shape[2]);
  plan.tile = tile;
  plan.tile_rows = Divisor(divide_up(plan.rows, size));
  plan.tile_columns = Divisor(divide_up(plan.columns, size));
  plan.column_step = width > 0 ? size : 1;
  const double loads = choose_layout(plan, product.a, true, false, plan.a) +
                       choose_layout(plan, product.b, false, true, plan.b);
  const double stores = choose_layout(plan, product.c, true, true, plan.c);
  const double memory = size * (plan.depth * loads + size * stores);

  const int products = product.c.type.kind == DType::Kind::complex ? product.c.type.bytes / 2
                                                                   : product.c.type.bytes / 4;
  const double each_load = width > 0 ? 1.25 / width : 2;
  const double instructions =
      20 + size * (6 + size * each_load) + plan.depth * size * (size * products + 2 * each_load);
  return plan.matrix_tiles() * (memory + instructions / 4);
}

/// Sizes the group so that its tiles fill whole rounds of the block's threads.
void share_out(Plan& plan, int cell_bytes) {
  const int vector = vector_bytes / cell_bytes;
  plan.multiple = 1 << std::max({plan.a.bundle_shift, plan.b.bundle_shift, plan.c.bundle_shift});
  const int cells = std::max(plan.a.matrix_stride + plan.b.matrix_stride + plan.c.matrix_stride, 1);
  Index group = group_bytes / (cells * cell_bytes);
  const Index rounds = group * plan.matrix_tiles() / group_threads;
  group = rounds > 0 ? rounds * group_threads / plan.matrix_tiles() : group;
  plan.group = static_cast<int>(std::max<Index>(group / plan.multiple, 1)) * plan.multiple;
  plan.threads = static_cast<int>(
      std::clamp<Index>(round_up(plan.group * plan.matrix_tiles(), warp_lanes), 64, group_threads));

  int offset = 0;
  for (auto [staging, rows, columns] :
       {std::tuple{&plan.a, plan.rows, plan.depth}, std::tuple{&plan.b, plan.depth, plan.columns},
        std::tuple{&plan.c, plan.rows, plan.columns}}) {
    staging->offset = offset;
    offset =
        static_cast<int>(round_up(staging->at(plan.group - 1, rows - 1, columns - 1) + 1, vector));
  }
  // A tile at the edge reads a few columns past the end of `b`.
  const int overreach = plan.b.at(plan.group - 1, plan.depth, plan.columns + 3);
  plan.shared_bytes = std::max(offset, overreach) * cell_bytes;
}

Plan make_plan(const Product& product) {
  Plan best;
  double least = HUGE_VAL;
  for (int tile = 0; tile < std::ssize(tiles); ++tile) {
    Plan plan;
    const double cost = try_tile(product, tile, plan);
    if (cost < least) {
      least = cost;
      best = plan;
    }
  }
  share_out(best, product.c.type.bytes);
  return best;
}

struct Plans {
  explicit Plans(Queue& /*queue*/) {}
  std::map<std::vector<Index>, Plan> known;
};

}  // namespace

Plan plan_for(Queue& queue, const Product& product) {
  constexpr std::size_t most_known = 256;
  std::vector<Index> key{product.c.type.bytes};
  for (const Stack* stack : {&product.a, &product.b, &product.c}) {
    key.insert(key.end(), {stack->shape[1], stack->shape[2], stack->strides[0], stack->strides[1],
                           stack->strides[2], is_aligned(*stack) ? 1 : 0});
  }
  auto& known = queue.attachment<Plans>().known;
  if (!known.contains(key)) {
    if (known.size() >= most_known) {
      known.clear();
    }
    known[key] = make_plan(product);
  }
  return known[key];
}

}  // namespace cupola::linalg::matmul
