#include "support/terminal.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstring>
#include <utility>

namespace cupola::cli {
namespace {

using Clock = std::chrono::steady_clock;
constexpr auto bar_delay = std::chrono::milliseconds(500);
constexpr const char* erase_line = "\r\x1b[K";

std::atomic<Context*> watched = nullptr;
std::atomic<int> caught = 0;
bool bar_is_shown = false;

void cancel_watched(int signal) {
  caught = signal;
  if (Context* context = watched) {
    context->cancel();
  }
}

void erase_bar() {
  if (std::exchange(bar_is_shown, false)) {
    std::fputs(erase_line, stderr);
  }
}

void draw_bar(const Progress& progress, Clock::duration elapsed) {
  constexpr int width = 24;
  std::string line = progress.stage.empty() ? "working" : progress.stage;
  if (progress.total > 0) {
    const double share = std::clamp(
        static_cast<double>(progress.done) / static_cast<double>(progress.total), 0.0, 1.0);
    line += fmt::format(" [{:<{}}] {:3}%", std::string(static_cast<int>(share * width), '#'), width,
                        static_cast<int>(100 * share));
  }
  line += fmt::format(" {:.0f} s", std::chrono::duration<double>(elapsed).count());
  // A line that wrapped could not be erased.
  if (winsize size{}; ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) {
    line = line.substr(0, size.ws_col - 1);
  }
  std::fputs((erase_line + line).c_str(), stderr);
  bar_is_shown = true;
}

}  // namespace

void print(std::string_view text) {
  erase_bar();
  while (!text.empty()) {
    const ssize_t written = write(STDOUT_FILENO, text.data(), text.size());
    if (caught != 0) {
      throw Cancelled();
    }
    if (written >= 0) {
      text.remove_prefix(written);
    } else if (errno == EPIPE) {
      return;
    } else if (errno != EINTR) {
      throw FileError(fmt::format("cannot write to standard output: {}", std::strerror(errno)));
    }
  }
}

void tell(std::string_view message) {
  erase_bar();
  std::string line = fmt::format("cupola: {}", message);
  // Messages quote files, whose control characters must not reach the terminal.
  std::ranges::replace_if(line, [](unsigned char letter) { return std::iscntrl(letter); }, ' ');
  std::fputs((line + '\n').c_str(), stderr);
}

Watch::Watch(Context& context) {
  watched = &context;
  struct sigaction action{};
  action.sa_handler = cancel_watched;
  action.sa_flags = static_cast<int>(SA_RESETHAND);  // And no SA_RESTART: a blocked read must end.
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  if (isatty(STDERR_FILENO) != 0) {
    context.set_monitor([start = Clock::now()](const Progress& progress) {
      if (const auto elapsed = Clock::now() - start; elapsed > bar_delay) {
        draw_bar(progress, elapsed);
      }
    });
  }
}

Watch::~Watch() {
  watched = nullptr;
  erase_bar();
}

int caught_signal() {
  return caught;
}

}  // namespace cupola::cli
