#pragma once

// The values of fields, from the command line's words and to text.

#include <string>
#include <vector>

#include "cupola/core/record.hpp"

namespace cupola::cli {

/// The value that `words` give to an option. An array is named by its .npy file. Throws a
/// `UsageError` that names `flag`.
Value parse_value(const Entry& option, const std::string& flag,
                  const std::vector<std::string>& words);

/// What stands for the option's value in the help, such as INT.
std::string placeholder(const Entry& option);

/// Empty for an array.
std::string to_text(const Value& value);

/// A list or a vector as the cells of a column of tab-separated text; a scalar is one cell.
std::vector<std::string> to_cells(const Value& value);

}  // namespace cupola::cli
