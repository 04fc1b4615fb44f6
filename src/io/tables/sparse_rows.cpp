#include "io/tables/sparse_rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <numeric>
#include <span>

#include "io/tables/numbers.hpp"

namespace cupola::io {
namespace {

void require_distinct(const InputFile& file, Row row, std::span<const std::int32_t> columns) {
  if (std::ranges::adjacent_find(columns, std::greater_equal()) == columns.end()) {
    return;
  }
  std::vector<std::int32_t> sorted(columns.begin(), columns.end());
  std::ranges::sort(sorted);
  const auto twice = std::ranges::adjacent_find(sorted);
  if (twice != sorted.end()) {
    file.refuse(row.next, fmt::format("index {} occurs twice; keep one of its values", *twice));
  }
}

/// Frees each chunk as it goes, which `by_columns` cannot.
template <class Value>
SparseMatrix transpose(Context& context, std::vector<SparseRows>& chunks,
                       std::vector<Index> offsets) {
  std::vector<std::int32_t> rows(offsets.back());
  std::vector<Value> values(offsets.back());
  std::vector<Index> next = offsets;
  std::int32_t row = 0;
  for (SparseRows& chunk : chunks) {
    context.poll();
    Index entry = 0;
    for (const Index end : chunk.ends) {
      for (; entry < end; ++entry) {
        const Index place = next[chunk.columns[entry]]++;
        rows[place] = row;
        values[place] = static_cast<Value>(chunk.values[entry]);
      }
      ++row;
    }
    chunk = {};
  }
  const Index columns = std::ssize(offsets) - 1;
  return {SparseMatrix::Order::columns,
          row,
          columns,
          std::move(offsets),
          std::move(rows),
          std::move(values)};
}

}  // namespace

std::vector<SparseRows> parse_sparse_rows(
    Context& context, const ChunkedText& text,
    const std::function<void(Row, Index, SparseRows&)>& parse) {
  constexpr Index max_rows = std::numeric_limits<std::int32_t>::max();
  if (text.rows() > max_rows) {
    text.file.refuse(fmt::format("it has {} rows; the limit is {}", text.rows(), max_rows));
  }
  std::vector<SparseRows> chunks(text.chunks.size());
  text.for_each_chunk(context, [&](Index number) {
    SparseRows entries;
    RowScanner scanner(text.chunks[number].text, text.dialect);
    for (Row row; scanner.next(row);) {
      const std::size_t first = entries.columns.size();
      parse(row, text.chunks[number].first_row + std::ssize(entries.ends), entries);
      require_distinct(text.file, row, std::span(entries.columns).subspan(first));
      entries.ends.push_back(std::ssize(entries.columns));
    }
    chunks[number] = entries;  // A copy has no spare capacity.
  });
  return chunks;
}

SparseMatrix gather_columns(Context& context, std::vector<SparseRows> chunks, Index columns) {
  std::vector<Index> offsets(columns + 1);
  bool whole = true;
  for (const SparseRows& chunk : chunks) {
    context.poll();
    for (const std::int32_t column : chunk.columns) {
      ++offsets[column + 1];
    }
    whole = whole && std::ranges::all_of(chunk.values, is_whole);
  }
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  return whole ? transpose<Index>(context, chunks, std::move(offsets))
               : transpose<double>(context, chunks, std::move(offsets));
}

SparseMatrix slice_columns(SparseMatrix matrix, Index first, Index count) {
  matrix.offsets = matrix.offsets.slice(0, first, count + 1);
  matrix.columns = count;
  return matrix;
}

}  // namespace cupola::io
