// Copies dense columns of any type and stride into contiguous ones, with the rows sorted by class.

#include <cstdlib>

#include "cupola/exec/for_each.hpp"
#include "learn/select_features/encode.hpp"

namespace cupola::learn::select {
namespace {

template <class T, class Word = T>
CUPOLA_FN Word word_at(const Source& source, std::int32_t row) {
  const T* cell = static_cast<const T*>(source.data) + row * source.stride;
#ifdef __CUDA_ARCH__
  return *reinterpret_cast<const Word*>(cell);
#else
  Word word;
  memcpy(&word, cell, sizeof(Word));  // It need not be aligned here.
  return word;
#endif
}

template <class T>
CUPOLA_FN Staged<T> read(const Source& source, std::int32_t row) {
  return static_cast<Staged<T>>(word_at<T>(source, row));
}

/// One of the columns that the words hold.
template <class T, class Word, int Count>
CUPOLA_FN Run<Staged<T>, Count> column_of(const Run<Word, Count>& words,
                                          [[maybe_unused]] int column) {
  Run<Staged<T>, Count> cells;
  CUPOLA_VECTORISE
  for (int i = 0; i < Count; ++i) {
    if constexpr (std::is_same_v<T, Word>) {
      cells.cell[i] = static_cast<Staged<T>>(words.cell[i]);
    } else {
      cells.cell[i] = static_cast<Staged<T>>(static_cast<T>(words.cell[i] >> 8 * column));
    }
  }
  return cells;
}

template <class T>
using Quad = Run<T, 4>;

// `stage_across` is for rows that are contiguous. It reads a row as `Word`s, each of which holds
// the cells of one or more adjacent columns.

#ifdef __CUDACC__

constexpr int tile_words = 32;
constexpr int tile_quads = 32;
constexpr int tile_warps = exec::detail::block_threads / 32;

/// A block turns a tile in shared memory: a warp reads along a row and writes along a column, so
/// both move whole cache lines.
template <class T, class Word>
__global__ void __launch_bounds__(exec::detail::block_threads)
    turn_kernel(View<const Source> sources, View<const std::int32_t> order,
                Quad<Staged<T>>* staged) {
  constexpr int width = sizeof(Word) / sizeof(T);
  __shared__ Word tile[4][tile_quads][tile_words + 1];
  const Index words = sources.size() / width;
  const Index quads = order.size() / 4;
  const auto tiles_across = static_cast<unsigned>(divide_up(words, tile_words));
  const Index first_word = Index{blockIdx.x % tiles_across} * tile_words;
  const Index first_quad = Index{blockIdx.x / tiles_across} * tile_quads;
  const int lane = threadIdx.x % 32;
  const int warp = threadIdx.x / 32;

  const Source source = sources[lesser(first_word + lane, words - 1) * width];
#pragma unroll
  for (int pass = 0; pass < tile_quads / tile_warps; ++pass) {
    const int quad = pass * tile_warps + warp;
    const auto rows = reinterpret_cast<const Quad<std::int32_t>*>(
        order.data)[lesser(first_quad + quad, quads - 1)];
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      tile[i][quad][lane] = word_at<T, Word>(source, rows.cell[i]);
    }
  }
  __syncthreads();
  for (int word = warp; word < tile_words && first_word + word < words; word += tile_warps) {
    const Quad<Word> cells{
        {tile[0][lane][word], tile[1][lane][word], tile[2][lane][word], tile[3][lane][word]}};
#pragma unroll
    for (int column = 0; column < width; ++column) {
      if (first_quad + lane < quads) {
        staged[((first_word + word) * width + column) * quads + first_quad + lane] =
            column_of<T>(cells, column);
      }
    }
  }
}

template <class T, class Word>
void stage_across(exec::Gpu on, View<const Source> sources, View<const std::int32_t> order,
                  std::byte* staged) {
  const Index words = sources.size() / Index{sizeof(Word) / sizeof(T)};
  exec::detail::launch(on, turn_kernel<T, Word>,
                       {divide_up(words, tile_words) * divide_up(order.size() / 4, tile_quads)},
                       sources, order, reinterpret_cast<Quad<Staged<T>>*>(staged));
}

#else

/// Neighbouring items take neighbouring words, while the rows are in the cache.
template <class T, class Word>
void stage_across(exec::Cpu on, View<const Source> sources, View<const std::int32_t> order,
                  std::byte* staged) {
  constexpr Index width = dtype_of<Word>.bytes / dtype_of<T>.bytes;
  constexpr Index tile_runs = sizeof(T) < 4 ? 8 : 2;  // Enough to write whole cache lines.
  const Index runs = order.size() / run_rows;
  auto* destination = reinterpret_cast<Run<Staged<T>>*>(staged);
  exec::for_each(
      on, Extent{divide_up(runs, tile_runs), sources.size() / width},
      [=](Index tile, Index word) {
        const Source source = sources.data[word * width];
        for (Index run = tile * tile_runs; run < lesser(runs, (tile + 1) * tile_runs); ++run) {
          Run<Word> words;
          CUPOLA_UNROLL
          for (int i = 0; i < run_rows; ++i) {
            words.cell[i] = word_at<T, Word>(source, order.data[run * run_rows + i]);
          }
          for (int column = 0; column < width; ++column) {
            destination[(word * width + column) * runs + run] = column_of<T>(words, column);
          }
        }
      },
      exec::Grain::for_cost(tile_runs * run_rows / 8));
}

#endif

/// How many of the sources, from the first, are bytes that can be read four columns at a time.
Index columns_in_words(const Batch& batch) {
  const Source& first = batch.sources.front();
  const auto* bytes = static_cast<const std::byte*>(first.data);
  [[maybe_unused]] const bool aligned =
      (reinterpret_cast<std::uintptr_t>(bytes) | first.stride) % 4 == 0;
  if (batch.type.bytes != 1 || (exec::Backend::is_gpu && !aligned)) {
    return 0;
  }
  Index count = 0;
  while (count < std::ssize(batch.sources) && batch.sources[count].data == bytes + count &&
         batch.sources[count].stride == first.stride) {
    ++count;
  }
  return count / 4 * 4;
}

/// For columns that are contiguous: neighbouring items take neighbouring rows, four each. On a GPU
/// an item takes several columns, so that enough loads are in flight.
template <class T>
void stage_along(exec::Backend on, View<const Source> sources, View<const std::int32_t> order,
                 std::byte* staged) {
  constexpr int width = exec::Backend::is_gpu ? 4 : 1;
  const Index quads = order.size() / 4;
  const Index last = sources.size() - 1;
  const auto* row_quads = reinterpret_cast<const Quad<std::int32_t>*>(order.data);
  auto* destination = reinterpret_cast<Quad<Staged<T>>*>(staged);
  exec::for_each(on, Extent{last / width + 1, quads}, [=] CUPOLA_FN(Index group, Index quad) {
    const Quad<std::int32_t> rows = row_quads[quad];
    Quad<Staged<T>> cells[width];
    CUPOLA_UNROLL
    for (int i = 0; i < width; ++i) {
      const Source source = sources.data[lesser(group * width + i, last)];
      cells[i] = {{read<T>(source, rows.cell[0]), read<T>(source, rows.cell[1]),
                   read<T>(source, rows.cell[2]), read<T>(source, rows.cell[3])}};
    }
    CUPOLA_UNROLL
    for (int i = 0; i < width; ++i) {
      destination[lesser(group * width + i, last) * quads + quad] = cells[i];
    }
  });
}

template <class T>
void stage_as(exec::Backend on, const Batch& batch, View<const Source> sources,
              View<const std::int32_t> order, std::byte* staged) {
  if (sources.size() < 4 || std::abs(batch.sources.front().stride) <= 1) {
    stage_along<T>(on, sources, order, staged);
    return;
  }
  const Index done = columns_in_words(batch);
  if constexpr (sizeof(T) == 1) {
    stage_across<T, std::uint32_t>(on, sources.slice(0, done), order, staged);
  }
  stage_across<T, T>(on, sources.slice(done, sources.size() - done), order,
                     staged + done * order.size() * Index{sizeof(Staged<T>)});
}

}  // namespace

void stage(exec::Backend on, Batch& batch, const Array<std::int32_t>& order) {
  const Array<Source> sources(std::vector<Source>(batch.sources.begin(), batch.sources.end()));
  std::byte* staged = batch.staged.write(on).data;
  visit_real(batch.type,
             [&]<class T>(T) { stage_as<T>(on, batch, sources.read(on), order.read(on), staged); });
}

}  // namespace cupola::learn::select
