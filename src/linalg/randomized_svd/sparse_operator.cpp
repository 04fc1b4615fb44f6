// A sparse matrix, kept both by rows and by columns so that each product gathers, in a fixed order.
// The mean is taken off afterwards, as a product of rank one.

#include <algorithm>
#include <numeric>

#include "cupola/linalg/real_matrix.hpp"
#include "linalg/randomized_svd/operator.hpp"

namespace cupola::linalg::svd {
namespace {

constexpr Index entry_bytes = sizeof(double) + sizeof(std::int32_t);

/// All the rows or all the columns, on the host.
struct Lines {
  std::vector<Index> offsets;
  std::vector<std::int32_t> indices;
  std::vector<double> values;

  Index size() const { return std::ssize(offsets) - 1; }
};

/// Some neighbouring lines, which move to a GPU together.
struct Piece {
  Array<Index> offsets;
  Array<std::int32_t> indices;
  Array<double> values;
};

Lines finite_columns(const SparseMatrix& matrix, const io::Table& source) {
  const View<const Index> offsets = matrix.offsets.view<Index>();
  const auto rows = matrix.indices.view<std::int32_t>();
  Lines columns{{0}, {}, {}};
  visit_dtype<Index, double>(matrix.values.type, [&]<class V>(V) {
    const View<const V> values = matrix.values.view<V>();
    for (Index column = 0; column < matrix.columns; ++column) {
      for (Index entry = offsets[column]; entry < offsets[column + 1]; ++entry) {
        columns.indices.push_back(rows[entry]);
        columns.values.push_back(static_cast<double>(values[entry]));
        if (!std::isfinite(columns.values.back())) {
          refuse_cell(source, "A", rows[entry], column);
        }
      }
      columns.offsets.push_back(std::ssize(columns.values));
    }
  });
  return columns;
}

Lines transposed(Context& context, const Lines& lines, Index length) {
  Lines across{std::vector<Index>(length + 1), lines.indices, lines.values};
  for (const std::int32_t index : lines.indices) {
    ++across.offsets[index + 1];
  }
  std::partial_sum(across.offsets.begin(), across.offsets.end(), across.offsets.begin());
  std::vector<Index> next = across.offsets;
  for (Index line = 0; line < lines.size(); ++line) {
    context.poll();
    for (Index entry = lines.offsets[line]; entry < lines.offsets[line + 1]; ++entry) {
      const Index place = next[lines.indices[entry]]++;
      across.indices[place] = static_cast<std::int32_t>(line);
      across.values[place] = lines.values[entry];
    }
  }
  return across;
}

template <class T>
Array<T> part_of(const std::vector<T>& all, Index first, Index last) {
  Array<T> part(last - first);
  std::copy(all.begin() + first, all.begin() + last, part.write().data);
  return part;
}

std::vector<Piece> cut(const Lines& lines, Index piece_bytes) {
  std::vector<Piece> pieces;
  for (Index first = 0; first < lines.size();) {
    const Index start = lines.offsets[first];
    const Index last = partition_point(first + 1, lines.size(), [&](Index line) {
      return (lines.offsets[line + 1] - start + line - first) * entry_bytes < piece_bytes;
    });
    Piece& piece = pieces.emplace_back(Piece{part_of(lines.offsets, first, last + 1),
                                             part_of(lines.indices, start, lines.offsets[last]),
                                             part_of(lines.values, start, lines.offsets[last])});
    Index* const offsets = piece.offsets.modify().data;
    std::for_each_n(offsets, piece.offsets.size(), [&](Index& offset) { offset -= start; });
    first = last;
  }
  return pieces;
}

template <class On>
class SparseOperator final : public Operator {
  /// The rows or the columns, and their factor of the mean: a column of ones, or the means.
  struct Side {
    std::vector<Piece> pieces;
    Block factor;
  };

 public:
  SparseOperator(On on, const SparseMatrix& matrix, const Request& request)
      : on_(on), centered_(request.centered) {
    Lines columns = finite_columns(matrix, *request.source);
    double largest = 0;
    for (const double value : columns.values) {
      largest = greater(largest, std::abs(value));
    }
    scale = unit_scale(largest);
    for (double& value : columns.values) {
      value *= scale;
    }

    Side by_rows{{}, Block({matrix.rows, 1})};
    Side by_columns{{}, Block({matrix.columns, 1})};
    if (centered_) {
      std::fill_n(by_rows.factor.write().data, matrix.rows, 1);
      find_mean(columns, matrix.rows, by_columns.factor.write());
    }
    const Index spare = on.queue().available() - request.block_bytes();
    const Index bytes = 2 * (std::ssize(columns.values) + request.longer()) * entry_bytes;
    streams_ = On::is_gpu && bytes > spare / 4 * 3;
    const Index piece_bytes = streams_ ? greater<Index>(spare / 2, 1 << 16) : bytes;
    by_rows.pieces = cut(transposed(on.context(), columns, matrix.rows), piece_bytes);
    by_columns.pieces = cut(columns, piece_bytes);
    longer_ = request.is_wide() ? by_columns : by_rows;
    shorter_ = request.is_wide() ? by_rows : by_columns;
  }

  Block multiply(const Block& x) override { return apply(longer_, shorter_, x); }
  Block multiply_transposed(const Block& y) override { return apply(shorter_, longer_, y); }
  Block multiply_twice(const Block& x) override { return multiply_transposed(multiply(x)); }

 private:
  void find_mean(const Lines& columns, Index rows, View<double, 2> scaled_means) {
    mean = Array<double>(columns.size());
    const View<double> means = mean.write();
    for (Index column = 0; column < columns.size(); ++column) {
      const auto first = columns.values.begin() + columns.offsets[column];
      const auto last = columns.values.begin() + columns.offsets[column + 1];
      const double middle = std::accumulate(first, last, 0.0) / static_cast<double>(rows);
      const double of_zeros = static_cast<double>(rows - (last - first)) * middle * middle;
      sum_of_squares += std::accumulate(first, last, of_zeros, [&](double sum, double value) {
        return sum + (value - middle) * (value - middle);
      });
      scaled_means(column, 0) = middle;
      means[column] = middle / scale;
    }
  }

  Block apply(const Side& side, const Side& other, const Block& x) const {
    Block y({side.factor.shape()[0], x.shape()[1]});
    Index first = 0;
    for (const Piece& piece : side.pieces) {
      const Index count = piece.offsets.size() - 1;
      BlockKernels<On>::multiply_sparse(
          on_, {piece.offsets.read(on_), piece.indices.read(on_), piece.values.read(on_)},
          x.read(on_), y.write(on_).slice(first, count));
      first += count;
      if (streams_) {
        piece.offsets.evict(on_.device());
        piece.indices.evict(on_.device());
        piece.values.evict(on_.device());
      }
    }
    if (centered_) {
      gemm<double>(on_, -1, side.factor.read(on_), inner_products(on_, other.factor, x).read(on_),
                   1, y.modify(on_));
    }
    return y;
  }

  On on_;
  bool centered_;
  bool streams_ = false;
  Side longer_;   ///< The rows of B.
  Side shorter_;  ///< Its columns.
};

}  // namespace

template <class On>
std::unique_ptr<Operator> sparse_operator(On on, const SparseMatrix& matrix,
                                          const Request& request) {
  return std::make_unique<SparseOperator<On>>(on, matrix, request);
}

template std::unique_ptr<Operator> sparse_operator(exec::Cpu, const SparseMatrix&, const Request&);
#ifdef CUPOLA_WITH_CUDA
template std::unique_ptr<Operator> sparse_operator(exec::Gpu, const SparseMatrix&, const Request&);
#endif

}  // namespace cupola::linalg::svd
