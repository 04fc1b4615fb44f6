#pragma once

// Timing and reporting for benchmarks in C++ and CUDA. harness.py does the same for Python.

#include <fnmatch.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <iomanip>
#include <iostream>
#include <string>
#include <vector>

namespace cupola::bench {

/// One case, timed. Empty texts and times of zero are left out of the record.
struct Result {
  std::string name{};            ///< The case, such as "select.mrmr".
  std::string work{};            ///< The workload, in words.
  double seconds = 0;            ///< Our time.
  std::string peer{};            ///< The other side, with its version.
  double peer_seconds = 0;       ///< Its time on the same data in this run.
  std::string hardware{};        ///< The GPU's name, or "<CPU model>, N cores".
  std::string check{};           ///< How the answer was checked, and what that showed.
  double reference_seconds = 0;  ///< The peer's stored time on an H200, if it cannot run here.
};

/// Whether this run was asked for the case.
inline bool wanted(const std::string& name) {
  const char* pattern = std::getenv("CUPOLA_BENCH_CASES");
  return pattern == nullptr || fnmatch(pattern, name.c_str(), 0) == 0;
}

/// The median time of a warm call of `run`. `wait` returns when the work that it queued is done.
template <class Run, class Wait>
double median_seconds(Run&& run, Wait&& wait) {
  const auto seconds_of = [&](int calls) {
    const auto start = std::chrono::steady_clock::now();
    for (int call = 0; call < calls; ++call) {
      run();
    }
    wait();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  seconds_of(1);
  const double estimate = seconds_of(1);
  // One wait would be much of a short call's time.
  const int calls = estimate < 1e-3 ? 100 : 1;
  std::vector<double> samples(estimate < 1 ? 11 : 3);
  for (double& sample : samples) {
    sample = seconds_of(calls) / calls;
  }
  std::sort(samples.begin(), samples.end());
  return samples[samples.size() / 2];
}

/// For work that is done when `run` returns.
template <class Run>
double median_seconds(Run&& run) {
  return median_seconds(run, [] {});
}

/// Prints the record as one line of JSON. Its texts must hold no control character.
inline void print(const Result& result) {
  const auto text = [](const char* key, const std::string& value) {
    if (!value.empty()) {
      std::cout << ", " << std::quoted(key) << ": " << std::quoted(value);
    }
  };
  const auto time = [](const char* key, double value) {
    if (value > 0) {
      std::cout << ", " << std::quoted(key) << ": " << value;
    }
  };
  std::cout << "{\"case\": " << std::quoted(result.name);
  text("work", result.work);
  time("seconds", result.seconds);
  text("peer", result.peer);
  time("peer_seconds", result.peer_seconds);
  text("hardware", result.hardware);
  text("check", result.check);
  time("reference_seconds", result.reference_seconds);
  std::cout << "}\n" << std::flush;
}

}  // namespace cupola::bench
