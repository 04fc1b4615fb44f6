#pragma once

// For *_kernels.cpp files, which are built for each back end.

#include "cupola/exec/backend.hpp"
#include "support/support.hpp"

#ifdef __CUDACC__
#define CUPOLA_BACKEND_SUITE(suite) suite##OnGpu
#define CUPOLA_BACKEND_VARIANTS cupola::testing::gpu_variants()
#else
#define CUPOLA_BACKEND_SUITE(suite) suite##OnCpu
#define CUPOLA_BACKEND_VARIANTS cupola::testing::cpu_variants()
#endif

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define CUPOLA_KERNEL_SUITE_NAMED(suite)    \
  using suite = cupola::testing::OnVariant; \
  CUPOLA_TEST_ON(suite, CUPOLA_BACKEND_VARIANTS)

#define CUPOLA_KERNEL_TEST_NAMED(suite, name) \
  void name(cupola::exec::Backend on);        \
  TEST_P(suite, name) {                       \
    ::name(cupola::exec::Backend(context())); \
  }                                           \
  void name(cupola::exec::Backend on)
// NOLINTEND(bugprone-macro-parentheses)

#define CUPOLA_KERNEL_SUITE(suite) CUPOLA_KERNEL_SUITE_NAMED(CUPOLA_BACKEND_SUITE(suite))

/// Opens a test whose body has `on`. It is a free function, since nvcc refuses kernel lambdas in
/// GoogleTest's private methods. Use it in the file's outermost anonymous namespace.
#define CUPOLA_KERNEL_TEST(suite, name) CUPOLA_KERNEL_TEST_NAMED(CUPOLA_BACKEND_SUITE(suite), name)
