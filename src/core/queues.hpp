#pragma once

#include <memory>

#include "core/threads.hpp"
#include "cupola/core/queue.hpp"

namespace cupola {

std::shared_ptr<Queue> make_host_queue(Index limit);

/// `device` must be one of `cuda_info().gpus`. Its large copies use `threads`.
std::shared_ptr<Queue> make_cuda_queue(Device device, Index limit,
                                       const std::shared_ptr<Threads>& threads);

/// Whether this process has paid for starting a GPU.
bool gpu_is_started();

}  // namespace cupola
