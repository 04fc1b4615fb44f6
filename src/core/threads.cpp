#include "core/threads.hpp"

#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <thread>
#include <utility>

#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#endif

namespace cupola {
namespace {

std::atomic<bool> forked = false;
[[maybe_unused]] const int watching_forks = pthread_atfork(nullptr, nullptr, [] { forked = true; });

thread_local bool helping = false;

// oneTBB is not instrumented, so ThreadSanitizer has to be told of the order that it gives.
void publish([[maybe_unused]] void* token) {
#ifdef __SANITIZE_THREAD__
  __tsan_release(token);
#endif
}

void observe([[maybe_unused]] void* token) {
#ifdef __SANITIZE_THREAD__
  __tsan_acquire(token);
#endif
}

class HelpingScope {
 public:
  explicit HelpingScope(bool value) : before_(std::exchange(helping, helping || value)) {}
  HelpingScope(const HelpingScope&) = delete;
  HelpingScope& operator=(const HelpingScope&) = delete;
  ~HelpingScope() { helping = before_; }

 private:
  bool before_;
};

}  // namespace

bool is_forked_child() {
  return forked;
}

struct Threads::Arena {
  explicit Arena(int count) : arena(count) {}
  tbb::task_arena arena;
};

Threads::Threads(int limit) : count_(1) {
  if (!forked) {
    const int cores = tbb::info::default_concurrency();
    count_ = limit > 0 ? std::min(limit, cores) : cores;
    arena_ = std::make_unique<Arena>(count_);
  }
}

Threads::~Threads() {
  if (forked) {
    // Closing the arena would wait for threads that only the parent has.
    [[maybe_unused]] const Arena* abandoned = arena_.release();
  }
}

int Threads::count() const {
  return forked ? 1 : count_;
}

bool Threads::is_helping() {
  return helping;
}

void Threads::run(Index tasks, const std::function<void(Index)>& work) {
  if (tasks <= 1 || count() == 1) {
    for (Index task = 0; task < tasks; ++task) {
      work(task);
    }
    return;
  }
  const std::thread::id caller = std::this_thread::get_id();
  char started = 0;
  char finished = 0;
  publish(&started);
  arena_->arena.execute([&] {
    tbb::parallel_for(Index{0}, tasks, [&](Index task) {
      observe(&started);
      const HelpingScope scope(std::this_thread::get_id() != caller);
      work(task);
      publish(&finished);
    });
  });
  observe(&finished);
}

}  // namespace cupola
