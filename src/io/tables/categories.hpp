#pragma once

#include <span>

#include "io/tables/columns.hpp"
#include "io/tables/dictionary.hpp"

namespace cupola::io {

/// Changes a column's labels from those of each chunk's dictionary to its own, and returns its
/// categories. Throws if it is really a column of numbers, or breaks the schema.
std::vector<std::string> merge_labels(Context& context, const ChunkedText& text,
                                      const Schema& schema, Index column,
                                      const std::vector<Dictionary>& dictionaries,
                                      std::span<std::int32_t> labels);

}  // namespace cupola::io
