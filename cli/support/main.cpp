#include <csignal>

#include "support/job.hpp"

namespace cupola::cli {
namespace {

void run(int count, const char* const* words) {
  if (std::optional<Arguments> arguments = parse_arguments(count, words)) {
    const Command& command = *arguments->command;
    Job job(std::move(*arguments));
    command.run(job);
  }
}

/// Returns the exit status.
int run_and_report(int count, const char* const* words) {
  int status = 0;
  std::string problem;
  try {
    run(count, words);
  } catch (const std::bad_alloc&) {
    status = 1;
    problem = "out of memory; free some or use a smaller input";
  } catch (const std::exception& error) {
    status = dynamic_cast<const UsageError*>(&error) != nullptr ? 2 : 1;
    problem = error.what();
  }
  // Whatever failed after a signal, such as a read that it cut short, failed because of it.
  if (caught_signal() != 0) {
    status = 128 + caught_signal();
    problem = Cancelled().what();
  }
  if (status != 0) {
    tell(problem);
  }
  return status;
}

}  // namespace
}  // namespace cupola::cli

int main(int argc, char** argv) {
  // Both become errors of the write, so that files are still finished or removed.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  return cupola::cli::run_and_report(argc, argv);
}
