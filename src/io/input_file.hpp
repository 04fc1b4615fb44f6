#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "cupola/core/context.hpp"

namespace cupola::io {

class Pages;

/// The bytes of a file, a pipe or standard input ("-"), decompressed if need be. A plain file is
/// mapped; anything else is held in memory. They start on a page boundary.
class InputFile {
 public:
  InputFile(Context& context, const std::filesystem::path& path);

  std::string_view bytes() const { return bytes_; }

  /// Keeps `bytes` alive.
  std::shared_ptr<const void> owner() const;

  /// In lower case with its dot, and without the compression's: ".csv" for "a.CSV.gz".
  const std::string& extension() const { return extension_; }

  /// Lets the system take back the memory behind some of the bytes. They can still be read.
  void release(std::string_view part) const;

  /// Throws `InvalidInput` with the file's name before `problem`.
  [[noreturn]] void refuse(std::string_view problem) const;

  /// The same, with the number of the line that holds the byte `where`.
  [[noreturn]] void refuse(const char* where, std::string_view problem) const;

 private:
  void load(Context& context, const std::filesystem::path& path);
  void decompress(Context& context, std::filesystem::path& inner_name);

  std::string name_;
  std::string extension_;
  std::shared_ptr<Pages> pages_;
  std::string_view bytes_;
};

}  // namespace cupola::io
