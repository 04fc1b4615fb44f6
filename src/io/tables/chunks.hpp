#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "io/input_file.hpp"
#include "io/tables/rows.hpp"

namespace cupola::io {

/// Whole rows that one thread reads.
struct Chunk {
  std::string_view text;
  Index first_row = 0;
  Index rows = 0;
};

/// A file's rows of data, cut into chunks whose bounds depend on the text alone.
struct ChunkedText {
  const InputFile& file;
  Dialect dialect;
  std::vector<Chunk> chunks;

  Index rows() const { return chunks.back().first_row + chunks.back().rows; }

  /// A row by its number, for messages.
  Row row(Index number) const;

  /// Calls `work` with each chunk's number, through `parallel_in_order`, and reports progress.
  void for_each_chunk(Context& context, const std::function<void(Index)>& work) const;
};

/// `Context::parallel`, but if several tasks throw `InvalidInput`, the lowest one's is thrown here.
void parallel_in_order(Context& context, Index count, const std::function<void(Index)>& work);

/// Throws if `body` has no rows or is not text.
ChunkedText cut_into_chunks(Context& context, const InputFile& file, std::string_view body,
                            const Dialect& dialect);

/// Throws if `part` of the file has a NUL byte.
void require_text(const InputFile& file, std::string_view part);

[[noreturn]] void refuse_empty(const InputFile& file);

}  // namespace cupola::io
