#include "cupola/io/output_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "cupola/core/error.hpp"
#include "io/text.hpp"

namespace cupola::io {
namespace {

namespace fs = std::filesystem;

bool names_descriptor(const fs::path& path) {
  return path.parent_path() == "/dev/fd" || path.parent_path() == "/proc/self/fd";
}

/// Unlike `fs::canonical`, this follows a link to a file that does not exist yet.
fs::path follow_links(fs::path path) {
  constexpr int max_links = 40;  // The kernel's own limit; `stat` reports a longer chain.
  for (int link = 0; link < max_links && !names_descriptor(path); ++link) {
    std::error_code not_a_link;
    const fs::path next = fs::read_symlink(path, not_a_link);
    if (not_a_link) {
      break;
    }
    path = path.parent_path() / next;
  }
  return path;
}

bool rename_unless_present(const char* from, const char* to) {
  if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0) {
    return true;
  }
  // Network file systems lack that flag, but making a hard link is as atomic.
  return (errno == EINVAL || errno == ENOSYS) && link(from, to) == 0 && unlink(from) == 0;
}

std::string explain(int error) {
  switch (error) {
    case ENOENT:
      return "its folder does not exist; create the folder first";
    case EEXIST:
      return "it exists already; remove it or choose another name";
    case EISDIR:
      return "it is a folder; give a file's name";
    case ENOSPC:
    case EDQUOT:
      return "the disk is full; free some space or write elsewhere";
    default:
      return std::generic_category().message(error);
  }
}

}  // namespace

OutputFile::OutputFile(fs::path path, Overwrite overwrite)
    : path_(std::move(path)), target_(follow_links(path_)), overwrite_(overwrite) {
  if (path_.empty()) {
    throw FileError("the output's name is empty; give a file's name");
  }
  struct stat status = {};
  const bool exists = stat(target_.c_str(), &status) == 0;
  if (!exists && errno != ENOENT) {
    fail(errno);
  }
  if (exists && names_descriptor(target_)) {
    // Opening it again would lose the position in a file that the shell redirected to.
    descriptor_ = fcntl(std::atoi(target_.filename().c_str()), F_DUPFD_CLOEXEC, 0);
  } else if (exists && !S_ISREG(status.st_mode)) {
    descriptor_ = open(target_.c_str(), O_WRONLY | O_CLOEXEC);
  } else if (overwrite == Overwrite::no && (exists || target_ != path_)) {
    fail(EEXIST);
  } else if (!exists || access(target_.c_str(), W_OK) == 0) {
    create_temporary();
  }
  if (descriptor_ < 0) {
    fail(errno);
  }
  if (exists && !temporary_.empty()) {
    fchmod(descriptor_, status.st_mode & ACCESSPERMS);  // Some file systems have no permissions.
  }
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) {
    close(descriptor_);
  }
  if (!temporary_.empty()) {
    unlink(temporary_.c_str());
  }
}

// `mkstemp` would ignore the umask, which cannot be read safely while other threads run.
void OutputFile::create_temporary() {
  static std::atomic<unsigned> serial = 0;
  do {
    temporary_ = target_.parent_path() /
                 fmt::format(".cupola-{}-{}{}", getpid(), serial++, path_.extension().string());
    descriptor_ = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
  } while (descriptor_ < 0 && errno == EEXIST);
}

void OutputFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(written);
    } else if (errno != EINTR) {
      fail(errno);
    }
  }
}

void OutputFile::commit() {
  // Without the flush, a crash could leave the new name on an empty file.
  if (!temporary_.empty() && fsync(descriptor_) != 0 && errno != EINVAL) {
    fail(errno);
  }
  if (close(std::exchange(descriptor_, -1)) != 0) {
    fail(errno);
  }
  if (temporary_.empty()) {
    return;
  }
  const bool renamed = overwrite_ == Overwrite::yes
                           ? std::rename(temporary_.c_str(), target_.c_str()) == 0
                           : rename_unless_present(temporary_.c_str(), target_.c_str());
  if (!renamed) {
    fail(errno);
  }
  temporary_.clear();
}

void OutputFile::fail(int error) const {
  throw FileError(fmt::format("cannot write {}: {}", printable(path_.string()), explain(error)));
}

void write_file(const fs::path& path, std::string_view contents, Overwrite overwrite) {
  OutputFile file(path, overwrite);
  file.write(contents);
  file.commit();
}

}  // namespace cupola::io
