#pragma once

// How each back end starts a loop.

#include "cupola/exec/backend.hpp"

#ifdef __CUDACC__
#include "cupola/core/cuda_call.hpp"
#else
#include "cupola/core/tuning.hpp"
#endif

namespace cupola::exec::detail {

template <class T>
struct ReadView {
  View<const T> view;
  CUPOLA_FN T operator()(Index i) const { return view[i]; }
};

template <class T>
struct WriteView {
  View<T> view;
  CUPOLA_FN void operator()(Index i, const T& value) const { view[i] = value; }
};

#ifdef __CUDACC__

inline constexpr int block_threads = 256;

struct Grid {
  Index blocks = 0;
  int threads = block_threads;
  Index shared_bytes = 0;
};

template <class... Parameters, class... Arguments>
void launch(Gpu on, void (*kernel)(Parameters...), Grid grid, const Arguments&... arguments) {
  constexpr Index shared_bytes_by_default = 48 << 10;
  on.context().poll();
  if (grid.blocks <= 0) {
    return;
  }
  require(grid.blocks <= INT32_MAX, "a kernel", "fewer than 2^31 blocks");
  const DeviceScope scope(on.device());
  if (grid.shared_bytes > shared_bytes_by_default) {
    // Always the device's most, since another thread may be launching this kernel too.
    int most = 0;
    cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, on.device().ordinal);
    check_cuda(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, most),
               "reserve shared memory");
  }
  kernel<<<static_cast<unsigned>(grid.blocks), grid.threads, grid.shared_bytes, stream_of(on)>>>(
      arguments...);
  check_cuda(cudaGetLastError(), "launch a kernel");
}

/// Makes CUB's two calls: one that asks how much scratch memory it needs, and one with it.
template <class Call>
void with_scratch(Gpu on, const char* action, const Call& call) {
  on.context().poll();
  const DeviceScope scope(on.device());
  std::size_t bytes = 0;
  check_cuda(call(nullptr, bytes), action);
  const auto scratch = on.queue().allocate(greater<Index>(static_cast<Index>(bytes), 1));
  check_cuda(call(scratch.get(), bytes), action);
}

/// Unconstructed elements, as shared memory needs them.
template <class T, int Count>
struct RawArray {
  alignas(T) unsigned char bytes[sizeof(T) * Count];

  __device__ T& operator[](int index) { return reinterpret_cast<T*>(bytes)[index]; }
};

#else

// `flatten` inlines the whole loop body, so all of it is built for the wrapper's instructions.
// The body comes by value so that the compiler knows that its stores leave the captures alone.

#if defined(__x86_64__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#define CUPOLA_WIDE_LOOPS

template <class Body>
[[gnu::flatten, gnu::target("avx512f,avx512bw,avx512dq,avx512vl,avx2,fma,bmi,bmi2,popcnt")]] void
run_avx512(Body body, Index first, Index last) {
  body(first, last);
}

template <class Body>
[[gnu::flatten, gnu::target("avx2,fma,bmi,bmi2,popcnt")]] void run_avx2(Body body, Index first,
                                                                        Index last) {
  body(first, last);
}

#endif

template <class Body>
[[gnu::flatten]] void run_baseline(Body body, Index first, Index last) {
  body(first, last);
}

/// Calls `body(first, last)` in parallel for consecutive runs of `chunk` items.
template <class Body>
void for_chunks(Cpu on, Index count, Index chunk, const Body& body) {
  require(chunk > 0, "a skeleton", "a grain of 1 or more");
  void (*run)(Body, Index, Index) = run_baseline<Body>;
#ifdef CUPOLA_WIDE_LOOPS
  if (const Simd chosen = simd(); chosen != Simd::baseline) {
    run = chosen == Simd::avx512 ? run_avx512<Body> : run_avx2<Body>;
  }
#endif
  on.context().parallel(divide_up(count, chunk), [&](Index task) {
    run(body, task * chunk, lesser(count, (task + 1) * chunk));
  });
}

#endif

}  // namespace cupola::exec::detail
