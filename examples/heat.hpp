#pragma once

#include <cupola/exec/backend.hpp>

/// Lets heat spread round a ring for some steps, and returns the total. heat_kernels.cpp is built
/// once for each of the two.
double spread(cupola::exec::Cpu on, cupola::Array<double>& heat, int steps);
double spread(cupola::exec::Gpu on, cupola::Array<double>& heat, int steps);
