#include "io/tables/chunks.hpp"

#include <atomic>
#include <exception>

#include "io/text.hpp"

namespace cupola::io {
namespace {

/// A chunk fits the cache where it can. Long rows come several to a chunk, so that each column
/// gets a run of cells, but never so many that Ctrl-C has to wait.
Index chunk_bytes(std::string_view body, char line_break) {
  constexpr Index least = Index{256} << 10;
  constexpr Index most = Index{32} << 20;
  constexpr Index rows_wanted = 16;
  return std::clamp(rows_wanted * std::ssize(take_line(body, line_break)), least, most);
}

/// The rows from `first` on that start before `limit`.
Chunk scan(const char* first, const char* limit, std::string_view body, const Dialect& dialect) {
  RowScanner scanner({first, body.end()}, dialect);
  Index rows = 0;
  for (Row row; scanner.next(row, limit);) {
    ++rows;
  }
  return {.text = {first, scanner.position()}, .rows = rows};
}

}  // namespace

Row ChunkedText::row(Index number) const {
  const Chunk& chunk = *(std::ranges::upper_bound(chunks, number, {}, &Chunk::first_row) - 1);
  RowScanner scanner(chunk.text, dialect);
  Row found;
  for (Index passed = chunk.first_row; passed <= number; ++passed) {
    scanner.next(found);
  }
  return found;
}

void ChunkedText::for_each_chunk(Context& context, const std::function<void(Index)>& work) const {
  const Index wave = 32 * context.threads();  // Progress can be reported only between loops.
  for (Index first = 0; first < std::ssize(chunks); first += wave) {
    context.report("reading", chunks[first].text.begin() - file.bytes().begin(),
                   std::ssize(file.bytes()));
    parallel_in_order(context, std::min(wave, std::ssize(chunks) - first), [&](Index task) {
      work(first + task);
      file.release(chunks[first + task].text);
    });
  }
}

void parallel_in_order(Context& context, Index count, const std::function<void(Index)>& work) {
  std::vector<std::exception_ptr> failures(count);
  std::atomic<Index> failed = count;
  context.parallel(count, [&](Index task) {
    try {
      if (task < failed) {
        work(task);
      }
    } catch (const InvalidInput&) {
      failures[task] = std::current_exception();
      failed = task;
    }
  });
  for (const std::exception_ptr& failure : failures) {
    if (failure) {
      std::rethrow_exception(failure);
    }
  }
}

ChunkedText cut_into_chunks(Context& context, const InputFile& file, std::string_view body,
                            const Dialect& dialect) {
  ChunkedText lines{file, dialect, {}};
  const Index bytes = chunk_bytes(body, dialect.line_break);
  for (std::string_view rest = body; !rest.empty();) {
    const char* first = rest.begin();
    rest.remove_prefix(std::min(bytes, std::ssize(rest)));
    take_line(rest, dialect.line_break);
    lines.chunks.push_back({.text = {first, rest.begin()}});
    file.release(lines.chunks.back().text);
    context.poll();
  }

  // Each chunk is scanned on the guess that it does not start within quotes.
  ChunkedText text = lines;
  lines.for_each_chunk(context, [&](Index number) {
    const std::string_view own = lines.chunks[number].text;
    require_text(file, own);
    text.chunks[number] = scan(own.begin(), own.end(), body, dialect);
  });

  const char* position = body.begin();
  Index rows = 0;
  for (std::size_t number = 0; number < text.chunks.size(); ++number) {
    Chunk& chunk = text.chunks[number];
    if (chunk.text.begin() != position) {
      context.poll();
      chunk = scan(position, lines.chunks[number].text.end(), body, dialect);
    }
    chunk.first_row = rows;
    rows += chunk.rows;
    position = chunk.text.end();
  }
  if (rows == 0) {
    refuse_empty(file);
  }
  return text;
}

void require_text(const InputFile& file, std::string_view part) {
  if (part.find('\0') != std::string_view::npos) {
    file.refuse(
        "it has NUL bytes, so it is UTF-16 or a binary file such as a workbook; save it as CSV "
        "UTF-8");
  }
}

void refuse_empty(const InputFile& file) {
  file.refuse("it has no rows of data; check that it was saved whole");
}

}  // namespace cupola::io
