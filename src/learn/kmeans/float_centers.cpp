#include "learn/kmeans/float_centers.hpp"

namespace cupola::learn::lloyd {

FloatCenters::FloatCenters(View<const double, 2> centers, Frame frame,
                           const std::vector<double>& before)
    : count(centers.shape[0]), padded(round_up(count, panel)), scale(0x1p30 / frame.reach) {
  // Each product and each sum rounds once, and so do both inputs, the bias and the cutoff.
  const auto columns = static_cast<int>(centers.shape[1]);
  const float relative = static_cast<float>(columns + 8) * 0x1p-23F;
  error_ = {relative, relative, 0x1p-90F};

  storage_ = Array<float>(padded * (columns + 1));
  float* const all_biases = storage_.write().data;
  float* const all_cells = all_biases + padded;
  std::fill_n(all_biases, padded, HUGE_VALF);
  std::fill_n(all_cells, padded * columns, 0.0F);
  biases = all_biases;
  cells = all_cells;

  float least_norm = HUGE_VALF;
  for (Index center = 0; center < count; ++center) {
    const double exact =
        squared_distance(&centers(center, 0), frame.origin, columns) * scale * scale;
    if (exact > 0x1p120) {
      overflow = true;
      return;
    }
    for (int column = 0; column < columns; ++column) {
      all_cells[place(center, columns) + column * panel] =
          static_cast<float>((centers(center, column) - frame.origin[column]) * scale);
    }
    const auto norm = static_cast<float>(exact);
    all_biases[center] = norm / 2 + error_of(norm);
    least_norm = lesser(least_norm, norm);
    greatest_error_ = greater(greatest_error_, error_of(norm));
  }
  margin = Margin(error_, least_norm, greatest_error_);
  if (!before.empty()) {
    measure_moves(centers, before);
  }
}

/// A gap closes by at most the move of the sample's own centre and the greatest move of another.
void FloatCenters::measure_moves(View<const double, 2> centers, const std::vector<double>& before) {
  constexpr double rounding_up = 1 + 0x1p-22;
  const auto columns = static_cast<int>(centers.shape[1]);
  std::vector<double> moves(count);
  double greatest = 0;
  double second = 0;
  for (Index center = 0; center < count; ++center) {
    const double squared =
        squared_distance(&centers(center, 0), &before[center * columns], columns);
    moves[center] = lesser(std::sqrt(squared) * scale, 0x1p100);
    second = greater(second, lesser(greatest, moves[center]));
    greatest = greater(greatest, moves[center]);
  }
  for (const double move : moves) {
    closing.push_back(
        static_cast<float>((move + (move == greatest ? second : greatest)) * rounding_up));
  }
}

}  // namespace cupola::learn::lloyd
