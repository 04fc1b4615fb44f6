#pragma once

#include <optional>
#include <set>

#include "support/command.hpp"

namespace cupola::cli {

/// A command line, understood.
struct Arguments {
  const Command* command = nullptr;
  Record options;               ///< The command's and the context's, defaults included.
  std::set<std::string> given;  ///< The options that the user set.
  bool json = false;
  std::optional<std::string> output;
  std::optional<std::string> plot;
};

/// Empty if it only asked for help or the version, which is then printed. Throws `UsageError`.
std::optional<Arguments> parse_arguments(int count, const char* const* words);

}  // namespace cupola::cli
