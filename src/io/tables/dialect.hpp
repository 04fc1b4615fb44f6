#pragma once

// Works out how delimited text is written.

#include "io/tables/columns.hpp"
#include "io/tables/formats.hpp"

namespace cupola::io {

/// From the option, else from a first line such as "sep=;", which is removed, else from the rows.
/// The decimal mark is left for `choose_decimal`.
Dialect choose_dialect(TextInput& input, const std::string& separator);

/// The mark that most numbers need. Throws if no number settles what one such as 1,234 means.
char choose_decimal(Context& context, const ChunkedText& text, const Schema& schema);

}  // namespace cupola::io
