// Runs a kernel of your own on the device that the argument names: cpu (the default) or cuda.

#include <cmath>
#include <iostream>

#include "heat.hpp"

int main(int count, char** arguments) {
  using namespace cupola;
  std::vector<double> start(1'000'000);
  start[0] = 1;
  Array<double> heat(start);

  Context context({.device = count > 1 ? arguments[1] : "cpu"});
  const Device device = context.choose();
  const double total =
      exec::dispatch(context, device, [&](auto on) { return spread(on, heat, 10); });

  std::cout << "on " << to_string(device) << ": total " << total << ", peak " << heat.read()[0]
            << ", uploads " << context.transfers().uploads << '\n';
  return std::abs(total - 1) < 1e-12 ? 0 : 1;
}
