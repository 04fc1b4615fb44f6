#include "support/contexts.hpp"

#include <unistd.h>

#include <algorithm>
#include <exception>
#include <list>
#include <thread>
#include <utility>

namespace cupola::python {
namespace {

/// Enough for a pool of threads; each may hold a CUDA stream and pinned buffers.
constexpr std::size_t most_idle = 16;

/// The process is part of it because a forked child cannot use its parent's GPU queues.
using Key = std::tuple<pid_t, std::thread::id, std::string, int, Index>;

Key key_of(const ContextOptions& options) {
  return {getpid(), std::this_thread::get_id(), options.device, options.threads,
          options.memory_limit};
}

struct Idle {
  Key key;
  std::unique_ptr<Context> context;
};

/// The last used first; the GIL guards it. A context in use is not here, so a call made from a
/// progress callback gets another. Never destroyed, since CUDA may shut down first.
std::list<Idle>& idle() {
  static auto* const contexts = new std::list<Idle>;
  return *contexts;
}

}  // namespace

Lease::Lease(const ContextOptions& options) : options_(options) {
  const auto found = std::ranges::find(idle(), key_of(options), &Idle::key);
  if (found == idle().end()) {
    context_ = std::make_unique<Context>(options);
  } else {
    context_ = std::move(found->context);
    idle().erase(found);
  }
}

Lease::~Lease() {
  idle().push_front({key_of(options_), std::move(context_)});
  if (idle().size() > most_idle) {
    idle().pop_back();
  }
}

void Lease::run(const std::function<void()>& work, nb::handle watcher) const {
  std::exception_ptr failure;
  context_->set_monitor([&](const Progress& progress) {
    if (failure) {
      return;
    }
    const nb::gil_scoped_acquire gil;
    try {
      if (PyErr_CheckSignals() != 0) {
        throw nb::python_error();
      }
      if (!watcher.is_none()) {
        watcher(progress.stage.c_str(), progress.done, progress.total);
      }
    } catch (const nb::python_error&) {
      // Kept here so that no Python object passes through the worker threads.
      failure = std::current_exception();
      context_->cancel();
    }
  });
  {
    const nb::gil_scoped_release released;
    // Even after a failure a GPU may still be reading the inputs, which Python is about to free.
    for (const auto& step : {work, std::function<void()>([&] { context_->synchronize(); })}) {
      try {
        step();
      } catch (const std::exception&) {
        failure = failure ? failure : std::current_exception();
      }
    }
  }
  context_->set_monitor({});
  context_->resume();
  if (failure) {
    std::rethrow_exception(failure);
  }
}

void release_memory() {
  for (const auto& [key, context] : std::exchange(idle(), {})) {
    if (std::get<0>(key) == getpid()) {
      context->release_memory();
    }
  }
}

}  // namespace cupola::python
