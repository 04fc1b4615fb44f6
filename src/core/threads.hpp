#pragma once

#include <functional>
#include <memory>

#include "cupola/core/portable.hpp"

namespace cupola {

/// Whether this process was forked from one that had loaded Cupola. Neither oneTBB's threads nor
/// CUDA survive that.
bool is_forked_child();

/// A share of oneTBB's threads, and the only place that includes it.
class Threads {
 public:
  /// 0 takes every core that the process may use.
  explicit Threads(int limit);
  Threads(const Threads&) = delete;
  Threads& operator=(const Threads&) = delete;
  ~Threads();

  int count() const;

  /// Calls `work` for each task in [0, tasks). The calling thread takes part.
  void run(Index tasks, const std::function<void(Index)>& work);

  /// Whether this thread is running a task that another thread started.
  static bool is_helping();

 private:
  struct Arena;
  int count_;
  std::unique_ptr<Arena> arena_;
};

}  // namespace cupola
