#include "cupola/core/tuning.hpp"

#include <hwy/targets.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <string_view>

#include "cupola/core/record.hpp"

namespace cupola {
namespace {

/// Holds Highway's own choice of instructions to the same limit.
Simd apply_limit(Simd highest) {
#ifdef __x86_64__
  // Better targets have lower bits.
  constexpr std::int64_t avx512_and_up = HWY_AVX2 - 1;
  const std::int64_t disabled[] = {avx512_and_up | HWY_AVX2, avx512_and_up, 0};
  hwy::DisableTargets(disabled[static_cast<int>(highest)]);
#endif
  return std::min(highest, supported_simd());
}

Simd initial_simd() {
  const char* named = std::getenv("CUPOLA_SIMD");
  if (named == nullptr || *named == '\0') {
    return supported_simd();
  }
  Simd highest{};
  Entry entry = detail::to_entry("CUPOLA_SIMD", "", highest);
  entry.value = std::string(named);
  detail::assign(highest, entry);
  return apply_limit(highest);
}

std::atomic<Simd>& simd_switch() {
  static std::atomic<Simd> chosen = initial_simd();
  return chosen;
}

std::atomic<bool>& portable_switch() {
  static std::atomic<bool> portable = [] {
    const char* setting = std::getenv("CUPOLA_PORTABLE");
    return setting != nullptr && std::string_view(setting) == "1";
  }();
  return portable;
}

}  // namespace

Simd supported_simd() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
      __builtin_cpu_supports("bmi2")) {
    const bool wide = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
    return wide ? Simd::avx512 : Simd::avx2;
  }
#endif
  return Simd::baseline;
}

Simd simd() {
  return simd_switch();
}

void limit_simd(Simd highest) {
  std::atomic<Simd>& chosen = simd_switch();
  chosen = apply_limit(highest);
}

bool portable_only() {
  return portable_switch();
}

void set_portable_only(bool portable) {
  portable_switch() = portable;
}

}  // namespace cupola
