#include <atomic>
#include <memory>

#include "core/pinned_ring.hpp"
#include "core/queues.hpp"
#include "cupola/core/cuda_call.hpp"
#include "cupola/core/system.hpp"

namespace cupola {
namespace {

/// Between calls a pool keeps at most this share of the GPU, so other libraries have the rest.
constexpr Index kept_share = 8;

std::atomic<bool> started = false;

bool is_pinned(const void* host_memory) {
  cudaPointerAttributes attributes{};
  check_cuda(cudaPointerGetAttributes(&attributes, host_memory), "inspect host memory");
  return attributes.type != cudaMemoryTypeUnregistered;
}

cudaStream_t create_stream(Device device) {
  const DeviceScope scope(device);
  cudaStream_t stream = nullptr;
  // It waits for the default stream, where a caller's own kernels are most likely to run.
  check_cuda(cudaStreamCreate(&stream), "start the GPU");
  return stream;
}

class CudaQueue final : public Queue {
 public:
  CudaQueue(Device device, Index limit, const std::shared_ptr<Threads>& threads)
      : Queue(device, limit), stream_(create_stream(device)), ring_(device, stream_, threads) {
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.location.id = device.ordinal;
    check_cuda(cudaMemPoolCreate(&pool_, &properties), "create a memory pool");
    std::uint64_t kept = cuda_info().gpus.at(device.ordinal).memory_bytes / kept_share;
    check_cuda(cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &kept),
               "create a memory pool");
    started = true;
  }

  ~CudaQueue() override {
    if (is_forked_child()) {
      // Closing a library's handle would call CUDA, so the map is renewed without being destroyed.
      std::construct_at(&attachments_);
    } else {
      const DeviceScope scope(device());
      cudaStreamSynchronize(stream_);
      attachments_.clear();
      cudaMemPoolDestroy(pool_);
      cudaStreamDestroy(stream_);
    }
  }

  void copy(void* destination, const void* source, Index bytes) override {
    const DeviceScope scope = enter();
    check_cuda(cudaMemcpyAsync(destination, source, bytes, cudaMemcpyDeviceToDevice, stream_),
               "copy");
  }

  void clear(void* destination, Index bytes) override {
    const DeviceScope scope = enter();
    check_cuda(cudaMemsetAsync(destination, 0, bytes, stream_), "clear memory");
  }

  void synchronize() override {
    const DeviceScope scope = enter();
    check_cuda(cudaStreamSynchronize(stream_), "finish its work");
  }

  void release_memory() override {
    synchronize();
    check_cuda(cudaMemPoolTrimTo(pool_, 0), "release memory");
  }

  void* stream() const override { return stream_; }

 private:
  DeviceScope enter() const {
    if (is_forked_child()) {
      throw DeviceError("a forked process cannot use the GPU's arrays; start it with 'spawn'");
    }
    return DeviceScope(device());
  }

  void* reserve(Index bytes) override {
    const DeviceScope scope = enter();
    void* memory = nullptr;
    cudaError_t status = cudaMallocFromPoolAsync(&memory, bytes, pool_, stream_);
    if (status == cudaErrorMemoryAllocation) {
      release_memory();
      status = cudaMallocFromPoolAsync(&memory, bytes, pool_, stream_);
      cudaGetLastError();
    }
    if (status == cudaErrorMemoryAllocation) {
      return nullptr;
    }
    check_cuda(status, "allocate memory");
    return memory;
  }

  void release(void* memory, Index /*bytes*/) noexcept override {
    if (!is_forked_child()) {
      const DeviceScope scope(device());
      cudaFreeAsync(memory, stream_);
    }
  }

  Index free_bytes() const override {
    const DeviceScope scope = enter();
    std::size_t unclaimed = 0;
    std::size_t total = 0;
    std::uint64_t pooled = 0;
    check_cuda(cudaMemGetInfo(&unclaimed, &total), "measure free memory");
    check_cuda(cudaMemPoolGetAttribute(pool_, cudaMemPoolAttrReservedMemCurrent, &pooled),
               "measure free memory");
    return greater<Index>(static_cast<Index>(unclaimed + pooled) - allocated_bytes(), 0);
  }

  void copy_in(void* destination, const void* source, Index bytes) override {
    const DeviceScope scope = enter();
    const bool pinned = is_pinned(source);
    if (!pinned && bytes >= PinnedRing::least_bytes) {
      ring_.upload(static_cast<std::byte*>(destination), static_cast<const std::byte*>(source),
                   bytes);
      return;
    }
    check_cuda(cudaMemcpyAsync(destination, source, bytes, cudaMemcpyDefault, stream_), "upload");
    if (pinned) {
      synchronize();  // The driver stages pageable memory before it returns, but not this.
    }
  }

  void copy_out(void* destination, const void* source, Index bytes) override {
    const DeviceScope scope = enter();
    if (bytes >= PinnedRing::least_bytes && !is_pinned(destination)) {
      ring_.download(static_cast<std::byte*>(destination), static_cast<const std::byte*>(source),
                     bytes);
      return;
    }
    check_cuda(cudaMemcpyAsync(destination, source, bytes, cudaMemcpyDefault, stream_), "download");
    synchronize();
  }

  cudaStream_t stream_;
  cudaMemPool_t pool_ = nullptr;
  PinnedRing ring_;
};

}  // namespace

std::shared_ptr<Queue> make_cuda_queue(Device device, Index limit,
                                       const std::shared_ptr<Threads>& threads) {
  return std::make_shared<CudaQueue>(device, limit, threads);
}

bool gpu_is_started() {
  return started;
}

}  // namespace cupola
