#include "support/support.hpp"

#include <cstdlib>

#include "cupola/core/system.hpp"

namespace cupola::testing {

std::vector<Variant> cpu_variants() {
  return {{"cpu_portable", "cpu", Simd::baseline, true},
          {"cpu_baseline", "cpu", Simd::baseline},
          {"cpu_avx2", "cpu", Simd::avx2},
          {"cpu_avx512", "cpu", Simd::avx512}};
}

std::vector<Variant> gpu_variants() {
  return {{"cuda_portable", "cuda", Simd::baseline, true}, {"cuda", "cuda", supported_simd()}};
}

std::vector<Variant> all_variants() {
  std::vector<Variant> variants = cpu_variants();
  for (const Variant& variant : gpu_variants()) {
    variants.push_back(variant);
  }
  return variants;
}

std::string variant_name(const ::testing::TestParamInfo<Variant>& info) {
  return info.param.name;
}

void OnVariant::SetUp() {
  const Variant& variant = GetParam();
  if (variant.device == "cuda" && cuda_info().gpus.empty()) {
    GTEST_SKIP() << cuda_info().problem;
  }
  if (variant.simd > supported_simd()) {
    GTEST_SKIP() << "this CPU lacks the instructions";
  }
  limit_simd(variant.simd);
  set_portable_only(variant.portable);
  context_ = std::make_unique<Context>(ContextOptions{.device = variant.device});
}

void OnVariant::TearDown() {
  limit_simd(supported_simd());
  set_portable_only(false);
}

std::filesystem::path data_file(const std::string& name) {
  const char* folder = std::getenv("CUPOLA_TEST_DATA");
  return folder == nullptr || *folder == '\0' ? "" : std::filesystem::path(folder) / name;
}

}  // namespace cupola::testing
