#pragma once

#include <nanobind/nanobind.h>

#include <functional>
#include <memory>

#include "cupola/core/context.hpp"

namespace cupola::python {

namespace nb = nanobind;

/// The use of a context for one call. Contexts are kept for each thread and options, so that GPU
/// pools last between calls. Make and destroy it with the GIL held.
class Lease {
 public:
  explicit Lease(const ContextOptions& options = {});
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease();

  Context& context() const { return *context_; }

  /// Runs `work` without the GIL, and waits for the GPUs. `watcher` is None, or is called with the
  /// stage, done and total. Its exception, or Ctrl-C's, stops the work and is raised here.
  void run(const std::function<void()>& work, nb::handle watcher = nb::none()) const;

 private:
  ContextOptions options_;
  std::unique_ptr<Context> context_;
};

/// Frees every context that no call is using, with the unused memory of its pools.
void release_memory();

}  // namespace cupola::python
