#include "support/python.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "cupola/io/output_file.hpp"
#include "cupola/io/records.hpp"
#include "support/terminal.hpp"

namespace cupola::cli {
namespace {

namespace fs = std::filesystem;

/// A folder that only this user can read, removed with its contents.
class Scratch {
 public:
  Scratch() {
    std::string pattern = fs::temp_directory_path() / "cupola-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) {
      throw FileError(
          fmt::format("cannot create {}: {}; set TMPDIR to a folder that can be written", pattern,
                      std::strerror(errno)));
    }
    path_ = fs::absolute(pattern);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

/// Reads to the end of a child's output. If this process is interrupted, the child is killed.
std::string collect(int descriptor, pid_t child) {
  constexpr int wait_milliseconds = 100;
  std::string text;
  while (caught_signal() == 0) {
    if (pollfd waiting{descriptor, POLLIN, 0}; poll(&waiting, 1, wait_milliseconds) > 0) {
      std::array<char, 4096> buffer{};
      const ssize_t count = read(descriptor, buffer.data(), buffer.size());
      if (count <= 0) {
        return text;
      }
      text.append(buffer.data(), count);
    }
  }
  kill(child, SIGKILL);
  return text;
}

std::string last_line(std::string text) {
  text.erase(text.find_last_not_of('\n') + 1);
  return text.substr(text.rfind('\n') + 1);
}

/// Runs a program to its end. Returns its last line of output if it failed, and otherwise nothing.
std::string run_program(std::vector<std::string> words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    return std::strerror(errno);
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
  pid_t child = 0;
  const int error = posix_spawnp(&child, pointers[0], &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  const std::string said = error == 0 ? last_line(collect(ends[0], child)) : std::strerror(error);
  close(ends[0]);
  int status = error;
  while (error == 0 && waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (caught_signal() != 0) {
    throw Cancelled();
  }
  if (status == 0) {
    return "";
  }
  return said.empty() ? "it failed and said nothing" : said;
}

}  // namespace

std::string find_python() {
  if (const char* named = std::getenv("CUPOLA_PYTHON"); named != nullptr && *named != '\0') {
    return named;
  }
  std::error_code ignored;
  const fs::path folder = fs::read_symlink("/proc/self/exe", ignored).parent_path();
  for (const char* name : {"python3", "python"}) {
    if (!folder.empty() && access((folder / name).c_str(), X_OK) == 0) {
      return folder / name;
    }
  }
  return "python3";
}

std::string run_python(const std::vector<std::string>& arguments) {
  // -P keeps the current folder, which holds the user's data, off the import path.
  std::vector<std::string> words{find_python(), "-P", "-m", "cupola"};
  words.insert(words.end(), arguments.begin(), arguments.end());
  const std::string failure = run_program(words);
  constexpr std::string_view ours = "cupola: ";
  if (failure.empty() || failure.starts_with(ours)) {
    return failure.empty() ? "" : failure.substr(ours.size());
  }
  return fmt::format(
      "{} cannot run Cupola's package ({}); run 'pip install .' in Cupola's source with Python "
      "3.11 or later, or set CUPOLA_PYTHON to a Python that has it",
      words.front(), failure);
}

void plot(const fs::path& figure, std::string_view title, const Record& result) {
  const Scratch scratch;
  const fs::path archive = scratch.path() / "result.npz";
  io::write_npz(archive, title, result);
  io::OutputFile file(figure);
  const std::string problem = run_python({"plot", archive, fs::absolute(file.temporary_path())});
  if (!problem.empty()) {
    throw Error(fmt::format("cannot draw {}: {}", figure.string(), problem));
  }
  file.commit();
}

}  // namespace cupola::cli
