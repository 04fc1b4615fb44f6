#pragma once

// The jobs that are handed to `python -m cupola`.

#include <filesystem>
#include <string>
#include <vector>

#include "cupola/core/record.hpp"

namespace cupola::cli {

/// $CUPOLA_PYTHON, else the python beside this program, else python3 on PATH.
std::string find_python();

/// Runs `python -m cupola` with these arguments. Returns what went wrong and the remedy, in one
/// line; empty if nothing did.
std::string run_python(const std::vector<std::string>& arguments);

/// Draws a result. The figure appears whole or not at all.
void plot(const std::filesystem::path& figure, std::string_view title, const Record& result);

}  // namespace cupola::cli
