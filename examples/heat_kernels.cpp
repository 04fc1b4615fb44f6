#include <cupola/exec/reduce.hpp>
#include <cupola/exec/stencil.hpp>

#include "heat.hpp"

using namespace cupola;

double spread(exec::Backend on, Array<double>& heat, int steps) {
  Array<double> next(heat.size());
  for (int step = 0; step < steps; ++step) {
    exec::stencil(on, heat.read(on), next.write(on), {1}, exec::Edge::wrap,
                  [] CUPOLA_FN(const exec::Window<double, 1>& at) {
                    return 0.25 * at(-1) + 0.5 * at(0) + 0.25 * at(1);
                  });
    std::swap(heat, next);
  }
  return exec::reduce(on, heat.read(on));
}
