// The target is the exclusive or of columns 1 and 3, and so neither says much about it alone.

#include <cupola/core/random.hpp>
#include <cupola/learn/select_features.hpp>
#include <iostream>

int main() {
  using namespace cupola;
  constexpr Index samples = 10'000;
  Array<int, 2> table({samples, 5});
  std::vector<int> target(samples);
  const View<int, 2> cells = table.write();
  for (Index row = 0; row < samples; ++row) {
    for (Index column = 0; column < 5; ++column) {
      cells(row, column) = Random(1, column).uniform(row) < 0.4 ? 1 : 0;
    }
    target[row] = cells(row, 1) ^ cells(row, 3);
  }

  Context context;
  const learn::Selection picks =
      learn::select_features(context, table, target, 2, {.method = learn::Criterion::jmi});

  for (Index pick = 0; pick < 2; ++pick) {
    std::cout << "column " << picks.indices.read()[pick] << ": " << picks.scores.read()[pick]
              << " bits\n";
  }
  return picks.scores.read()[1] > 0.99 ? 0 : 1;
}
