#pragma once

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "cupola/io/output_file.hpp"
#include "cupola/io/read_table.hpp"
#include "support/support.hpp"

namespace cupola::io {

using testing::throws;

/// A test with a folder of its own.
class Scratch : public ::testing::Test {
 protected:
  Scratch() {
    std::string name = ::testing::TempDir() + "cupola-XXXXXX";
    folder = mkdtemp(name.data());
  }
  ~Scratch() override { std::filesystem::remove_all(folder); }

  std::filesystem::path save(std::string_view contents, const std::string& name = "t.csv") const {
    std::ofstream(folder / name) << contents;
    return folder / name;
  }

  static std::string load(const std::filesystem::path& path) {
    std::ostringstream contents;
    contents << std::ifstream(path).rdbuf();
    return contents.str();
  }

  Table read(std::string_view contents, const ReadOptions& options = {},
             const std::string& name = "t.csv") {
    return read_table(context, save(contents, name), options);
  }

  /// A call for `EXPECT_THAT(..., throws(...))`.
  auto reading(const std::string& contents, const ReadOptions& options = {},
               const std::string& name = "t.csv") {
    return [=, this] { read(contents, options, name); };
  }

  std::filesystem::path folder;
  Context context{{.device = "cpu"}};
};

/// Every cell, as in "a: 1 nan | b: [x] []", where categories have brackets and "[]" is missing.
std::string show(const Table& table);

/// `contents` through a libarchive filter such as "gzip".
std::string compress(std::string_view contents, const char* filter);

std::string zip(const std::vector<std::pair<std::string, std::string>>& members);

}  // namespace cupola::io
