#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "cupola/core/context.hpp"
#include "cupola/core/tuning.hpp"

namespace cupola::testing {

/// One way of running a method: a device, and which versions of its loops.
struct Variant {
  std::string name;
  std::string device;
  Simd simd = Simd::baseline;
  bool portable = false;

  friend std::ostream& operator<<(std::ostream& out, const Variant& variant) {
    return out << variant.name;
  }
};

/// Every variant on the CPU, on CUDA, or on both.
std::vector<Variant> cpu_variants();
std::vector<Variant> gpu_variants();
std::vector<Variant> all_variants();

std::string variant_name(const ::testing::TestParamInfo<Variant>& info);

/// Runs a test once for each variant, and skips those that this machine cannot run.
class OnVariant : public ::testing::TestWithParam<Variant> {
 protected:
  void SetUp() override;
  void TearDown() override;

  Context& context() { return *context_; }
  Device device() { return context_->devices().front(); }

 private:
  std::unique_ptr<Context> context_;
};

/// A file under the folder that CUPOLA_TEST_DATA names; empty if that is not set.
std::filesystem::path data_file(const std::string& name);

/// Matches a callable that throws `Exception` with all of `words` in its message.
template <class Exception, class... Words>
auto throws(const Words&... words) {
  return ::testing::ThrowsMessage<Exception>(::testing::AllOf(::testing::HasSubstr(words)...));
}

}  // namespace cupola::testing

#define CUPOLA_TEST_ON(suite, variants) \
  INSTANTIATE_TEST_SUITE_P(, suite, ::testing::ValuesIn(variants), cupola::testing::variant_name)
