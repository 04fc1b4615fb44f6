#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "cupola/core/record.hpp"

namespace cupola::io {

/// One JSON object on one line, in the record's order. Arrays are nested lists, a complex number
/// is [real, imaginary], a number that is not finite is null, and invalid UTF-8 becomes U+FFFD.
std::string to_json(const Record& record);

/// Writes an archive that `numpy.load` opens without pickle: `cupola_format`, `cupola_title` and
/// one array for each entry. Scalars have rank 0, and text is UTF-8 in the type 'S'.
/// The same record always gives the same bytes.
void write_npz(const std::filesystem::path& path, std::string_view title, const Record& record);

/// A user's text as one cell of tab-separated output that is safe in a terminal and a spreadsheet.
/// It is quoted if it holds tabs, quotes or line breaks; other control characters are spelled
/// \xNN; and an apostrophe goes before what would run as a formula.
std::string tsv_cell(std::string_view text);

}  // namespace cupola::io
