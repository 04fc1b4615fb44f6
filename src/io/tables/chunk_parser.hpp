#pragma once

#include <atomic>
#include <span>

#include "io/tables/columns.hpp"
#include "io/tables/dictionary.hpp"
#include "io/tables/traits.hpp"

namespace cupola::io {

/// Where a column's cells go, and what they have turned out to need.
struct Column {
  std::byte* cells = nullptr;
  Storage storage;
  std::atomic<Traits> traits = 0;
};

/// Stores a chunk's cells in `columns` and adds to their traits. A cell that does not fit its
/// column's storage is stored wrongly; the traits then show it. Labels are those of the dictionary
/// returned, which all of the chunk's columns share.
Dictionary parse_chunk(const ChunkedText& text, const Chunk& chunk, const Schema& schema,
                       std::span<Column> columns);

}  // namespace cupola::io
