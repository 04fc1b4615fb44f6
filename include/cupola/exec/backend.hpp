#pragma once

// A file that calls skeletons is built twice: by the C++ compiler, where `Backend` is `Cpu`, and
// by nvcc, where it is `Gpu`. So a function defined on `Backend` has both overloads in the program,
// and `dispatch` picks one at run time. Keep such a file's other functions in an anonymous
// namespace, or the linker may give one back end the other's.

#include "cupola/core/array.hpp"
#include "cupola/core/context.hpp"

namespace cupola::exec {

/// Where a skeleton runs. It converts to the `Queue` that an `Array` asks for.
class Processor {
 public:
  Context& context() const { return *context_; }
  Queue& queue() const { return *queue_; }
  Device device() const { return queue_->device(); }
  operator Queue&() const { return *queue_; }

 protected:
  Processor(Context& context, Device device) : context_(&context), queue_(&context.queue(device)) {}

 private:
  Context* context_;
  Queue* queue_;
};

struct Cpu : Processor {
  static constexpr bool is_gpu = false;
  explicit Cpu(Context& context) : Processor(context, Device::cpu()) {}
};

/// Skeletons on a GPU return once their work is queued, unless they return a value.
struct Gpu : Processor {
  static constexpr bool is_gpu = true;
  explicit Gpu(Context& context, Device device = Device::cuda()) : Processor(context, device) {}
};

#ifdef __CUDACC__
using Backend = Gpu;
#else
using Backend = Cpu;
#endif

/// Returns `work(on)`, where `on` is the `Cpu` or the `Gpu` that `device` names.
template <class Work>
decltype(auto) dispatch(Context& context, Device device, const Work& work) {
  if (device.is_gpu()) {
#ifdef CUPOLA_WITH_CUDA
    return work(Gpu(context, device));
#else
    context.queue(device);  // Its error says more, if the fault is not this build's.
    throw DeviceError("these kernels were built without CUDA; build with nvcc, or use the CPU");
#endif
  }
  return work(Cpu(context));
}

/// How many items of a loop make one task on the CPU. Lower it where an item is much work.
struct Grain {
  Index items = 16384;

  /// For items that each cost about as much as `steps` simple ones.
  static Grain for_cost(Index steps) {
    return {divide_up(Grain{}.items, greater<Index>(steps, 1))};
  }
};

struct Plus {
  template <class T>
  CUPOLA_FN T operator()(const T& a, const T& b) const {
    return a + b;
  }
};

struct Least {
  template <class T>
  CUPOLA_FN T operator()(const T& a, const T& b) const {
    return lesser(a, b);
  }
};

struct Greatest {
  template <class T>
  CUPOLA_FN T operator()(const T& a, const T& b) const {
    return greater(a, b);
  }
};

namespace detail {

/// Each throws `InvalidInput`, naming the skeleton, unless its condition holds.
void require(bool condition, const char* skeleton, const char* requirement);
void require_device(const Processor& on, Device device, const char* skeleton);

template <class... Views>
void require_on(const Processor& on, const char* skeleton, const Views&... views) {
  ((views.size() > 0 ? require_device(on, views.device, skeleton) : void()), ...);
}

}  // namespace detail
}  // namespace cupola::exec
