#pragma once

// How a table is held while features are picked: each cell as the number of its level (its code),
// column by column, with the rows sorted by class.

#include <bit>
#include <vector>

#include "cupola/core/array.hpp"

namespace cupola::learn::select {

enum class Layout : std::uint8_t {
  planes,  ///< For each step of 512 rows, a 512-bit plane for each bit of the code.
  bytes,   ///< A byte a row.
  words,   ///< Four bytes a row.
  sparse,  ///< An `Entry` for each stored cell. Every other cell has code 0.
};

/// Cells are encoded a run of rows at a time, which is one word of each plane.
inline constexpr int run_rows = 32;
inline constexpr int step_runs = 16;
inline constexpr int step_rows = run_rows * step_runs;

/// Consecutive cells of a column, which are loaded and stored as vectors.
template <class T, int Count = run_rows>
struct alignas(Count * sizeof(T) < 16 ? Count * sizeof(T) : 16) Run {
  T cell[Count];
};

struct alignas(8) Entry {
  std::int32_t row;
  std::int32_t code;
};

/// Which bit of a plane's word stands for this row of the run. The order is the one that
/// `plane_of` gets from four codes at a time.
CUPOLA_FN constexpr int bit_of_row(int row) {
  return 8 * (row % 4) + row / 4;
}

/// A run of bytes, four to a word.
struct Quads {
  std::uint32_t word[run_rows / 4];
};

CUPOLA_FN inline std::uint32_t plane_of(const Run<std::uint8_t>& codes, int plane) {
  const auto quads = copy_bits<Quads>(codes);
  std::uint32_t bits = 0;
  CUPOLA_VECTORISE
  for (int quad = 0; quad < run_rows / 4; ++quad) {
    bits |= (quads.word[quad] >> plane & 0x01010101U) << quad;
  }
  return bits;
}

CUPOLA_FN inline Run<std::uint8_t> narrowed(const Run<std::int32_t>& codes) {
  Run<std::uint8_t> bytes;
  CUPOLA_VECTORISE
  for (int row = 0; row < run_rows; ++row) {
    bytes.cell[row] = static_cast<std::uint8_t>(codes.cell[row]);
  }
  return bytes;
}

/// The bits that codes below `levels` need; at least one.
inline int code_bits(Index levels) {
  return 64 - std::countl_zero(static_cast<std::uint64_t>(levels - 1) | 1U);
}

struct Column {
  std::byte* data = nullptr;  ///< Set only while its shelf is on a device.
  Index offset = 0;           ///< In its shelf, in bytes.
  std::int32_t feature = 0;
  std::int32_t levels = 0;  ///< Codes are below this, though some may not occur.
  std::int32_t length = 0;  ///< Rows, or entries.
  std::uint8_t bits = 0;
  Layout layout = Layout::bytes;

  /// The smallest dense layout, given the most levels that are worth counting as planes.
  static Column dense(Index feature, Index levels, Index rows, int plane_levels) {
    Column column{nullptr,
                  0,
                  static_cast<std::int32_t>(feature),
                  static_cast<std::int32_t>(levels),
                  static_cast<std::int32_t>(rows),
                  static_cast<std::uint8_t>(code_bits(levels)),
                  Layout::planes};
    if (levels > plane_levels || column.size_bytes() > round_up(rows, run_rows)) {
      column.layout = levels <= 256 ? Layout::bytes : Layout::words;
    }
    return column;
  }

  Index size_bytes() const {
    switch (layout) {
      case Layout::planes:
        return round_up(length, step_rows) / 8 * bits;
      case Layout::bytes:
        return round_up(length, run_rows);
      case Layout::words:
        return round_up(length, run_rows) * 4;
      case Layout::sparse:
        break;
    }
    return length * Index{sizeof(Entry)};
  }

  CUPOLA_FN std::uint32_t& plane_word(Index run, int plane) const {
    const auto step = static_cast<std::uint32_t>(run) / step_runs;
    const auto word = static_cast<std::uint32_t>(run) % step_runs;
    return reinterpret_cast<std::uint32_t*>(data)[(step * bits + plane) * step_runs + word];
  }

  /// Stores one run of a dense column.
  CUPOLA_FN void store(Index run, const Run<std::int32_t>& codes) const {
    if (layout == Layout::words) {
      reinterpret_cast<Run<std::int32_t>*>(data)[run] = codes;
    } else {
      store(run, narrowed(codes));
    }
  }

  /// The same, where there are at most 256 levels.
  CUPOLA_FN void store(Index run, const Run<std::uint8_t>& bytes) const {
    if (layout == Layout::bytes) {
      reinterpret_cast<Run<std::uint8_t>*>(data)[run] = bytes;
      return;
    }
    for (int plane = 0; plane < bits; ++plane) {
      plane_word(run, plane) = plane_of(bytes, plane);
    }
  }

  /// The `i`-th stored cell. `Stored` must be this column's layout.
  template <Layout Stored>
  CUPOLA_FN Entry entry(Index i) const {
    const auto row = static_cast<std::int32_t>(i);
    if constexpr (Stored == Layout::planes) {
      const int bit = bit_of_row(row & (run_rows - 1));
      std::uint32_t code = 0;
      for (int plane = 0; plane < bits; ++plane) {
        code |= (plane_word(i / run_rows, plane) >> bit & 1U) << plane;
      }
      return {row, static_cast<std::int32_t>(code)};
    } else if constexpr (Stored == Layout::bytes) {
      return {row, reinterpret_cast<const std::uint8_t*>(data)[i]};
    } else if constexpr (Stored == Layout::words) {
      return {row, reinterpret_cast<const std::int32_t*>(data)[i]};
    } else {
      return reinterpret_cast<const Entry*>(data)[i];
    }
  }
};

/// Calls `use.template operator()<Stored>()` with the layout as a constant.
template <class Use>
void visit_layout(Layout layout, const Use& use) {
  switch (layout) {
    case Layout::planes:
      return use.template operator()<Layout::planes>();
    case Layout::bytes:
      return use.template operator()<Layout::bytes>();
    case Layout::words:
      return use.template operator()<Layout::words>();
    case Layout::sparse:
      return use.template operator()<Layout::sparse>();
  }
}

/// Columns that move between devices together.
struct Shelf {
  std::vector<Column> columns;
  Array<std::byte> bytes;
  bool resident = true;  ///< Whether it stays on the GPU, or is brought there for each pick.

  /// Makes room for the columns, and sets their offsets.
  explicit Shelf(std::vector<Column> planned) : columns(std::move(planned)) {
    Index size = 0;
    for (Column& column : columns) {
      // Planes are read in whole cache lines of a GPU.
      const Index alignment = column.layout == Layout::planes   ? 128
                              : column.layout == Layout::sparse ? alignof(Entry)
                                                                : alignof(Run<std::uint8_t>);
      column.offset = round_up(size, alignment);
      size = column.offset + column.size_bytes();
    }
    bytes = Array<std::byte>(size);
  }

  /// Adds the columns to `placed`, pointing into a device's view of `bytes`.
  void place(View<const std::byte> view, std::vector<Column>& placed) const {
    for (Column column : columns) {
      column.data = const_cast<std::byte*>(view.data) + column.offset;
      placed.push_back(column);
    }
  }
};

}  // namespace cupola::learn::select
