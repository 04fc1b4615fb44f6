#pragma once

#include "io/tables/columns.hpp"
#include "io/tables/formats.hpp"

namespace cupola::io {

/// Removes the titles and the header from delimited text, and returns its columns.
Schema take_header(TextInput& input, const Dialect& dialect, Header header);

}  // namespace cupola::io
