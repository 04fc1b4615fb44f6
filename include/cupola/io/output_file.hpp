#pragma once

#include <filesystem>
#include <string_view>

namespace cupola::io {

enum class Overwrite { no, yes };

/// A file that appears whole or not at all: it is written under a temporary name beside its
/// target, and renamed by `commit`. It keeps the permissions of a file that it replaces, and
/// follows symbolic links. Devices, FIFOs and /dev/stdout are written directly.
/// Every failure is a `FileError`.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path, Overwrite overwrite = Overwrite::yes);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  /// Removes the temporary file, unless it was committed.
  ~OutputFile();

  /// Appends, without buffering.
  void write(std::string_view bytes);

  /// For another program to fill in place of `write`. It has the target's extension.
  const std::filesystem::path& temporary_path() const {
    return temporary_.empty() ? path_ : temporary_;
  }

  /// With `Overwrite::no`, throws if the target has appeared in the meantime.
  void commit();

 private:
  void create_temporary();
  [[noreturn]] void fail(int error) const;

  std::filesystem::path path_;       ///< As given.
  std::filesystem::path target_;     ///< With its links followed.
  std::filesystem::path temporary_;  ///< Empty when writing directly, and after `commit`.
  Overwrite overwrite_;
  int descriptor_ = -1;
};

/// Writes a whole file through an `OutputFile`.
void write_file(const std::filesystem::path& path, std::string_view contents,
                Overwrite overwrite = Overwrite::yes);

}  // namespace cupola::io
