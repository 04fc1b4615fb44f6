#pragma once

#include <string>
#include <vector>

#include "cupola/core/record.hpp"

namespace cupola::cli {

class Job;

/// The command line itself is wrong. The exit status is 2.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// Calls `read`, which reads options, so that a value that it refuses is a fault of usage.
auto as_usage(const auto& read) {
  try {
    return read();
  } catch (const InvalidInput& error) {
    throw UsageError(error.what());
  }
}

/// A small ready case, for `cupola example`.
struct Example {
  struct File {
    std::string name;
    std::string contents;
  };

  std::vector<File> files;
  std::string arguments;  ///< What follows the command's name to run it on them.
};

/// What a command does beside its own options, each including those before it.
enum class Abilities {
  none,
  json,     ///< --json
  compute,  ///< A context and its options, and --output.
  plot,     ///< --plot; the result needs a figure in python/cupola/_figures.py.
};

struct Command {
  std::string name;
  std::string group;  ///< Its heading in `cupola --help`: the field, or "General".
  std::string summary;
  Abilities abilities = Abilities::compute;
  Record options = {};                        ///< From `options_of`.
  std::vector<std::string> positionals = {};  ///< Options that are given by place, without a flag.
  std::size_t optional_positionals = 0;       ///< How many of the last may be left out.
  void (*run)(Job&) = nullptr;
  Example (*example)() = nullptr;
};

/// The defaults of several structs of options, side by side.
template <Described... Options>
Record options_of() {
  Record all;
  for (const Record& own : {to_record(Options{})...}) {
    all.insert(all.end(), own.begin(), own.end());
  }
  return all;
}

/// Defining one of these adds a command.
struct Registration {
  explicit Registration(Command command);
};

/// By group and then by name, with "General" last.
const std::vector<Command>& commands();

}  // namespace cupola::cli
