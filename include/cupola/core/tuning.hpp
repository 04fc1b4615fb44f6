#pragma once

// Process-wide switches between versions of a loop. They are for tests and for finding faults:
// set them while no method runs.

#include <array>

namespace cupola {

/// The instruction sets that CPU loops are built for. On ARM64 the baseline includes NEON.
enum class Simd { baseline, avx2, avx512 };

constexpr std::array<const char*, 3> choices(Simd /*unused*/) {
  return {"baseline", "avx2", "avx512"};
}

/// The best that this CPU has.
Simd supported_simd();

/// The set in use: the best supported, unless `limit_simd` or CUPOLA_SIMD names a lower one.
Simd simd();
void limit_simd(Simd highest);

/// Whether methods use their portable kernels in place of tuned ones. CUPOLA_PORTABLE=1 sets it.
bool portable_only();
void set_portable_only(bool portable);

}  // namespace cupola
