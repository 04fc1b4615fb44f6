// A dense matrix, multiplied a panel of rows at a time. A panel is uploaded if the matrix does not
// fit the GPU, and centred and scaled in a buffer if it needs that. Subtracting the mean before the
// product keeps the digits of data far from the origin.

#include <optional>

#include "cupola/core/tuning.hpp"
#include "cupola/linalg/real_matrix.hpp"
#include "linalg/convert.hpp"
#include "linalg/randomized_svd/half_copy.hpp"
#include "linalg/randomized_svd/operator.hpp"
#include "linalg/randomized_svd/split_product.hpp"
#include "linalg/views.hpp"

namespace cupola::linalg::svd {
namespace {

/// Cells within this factor of 1 need no scaling.
constexpr double safe_magnitude = 0x1p24;

/// Contiguous memory, seen in the shape and order of `model`.
template <class T>
View<T, 2> laid_like(View<const T, 2> model, View<T> memory) {
  const View<T, 2> lines(memory.data, lines_of(model).shape, memory.device);
  return lies_by_rows(model) ? lines : lines.transposed();
}

template <class On, class T>
class DenseOperator final : public Operator {
  using Panel = View<const T, 2>;
  using Kernels = PanelKernels<On, T>;

 public:
  DenseOperator(On on, const Tensor& matrix, const Request& request)
      : on_(on),
        request_(request),
        cells_(request.is_wide() ? matrix.view<T, 2>().transposed() : matrix.view<T, 2>()) {
    const bool has_room_for_halves = plan_memory();
    if (request.centered) {
      find_mean();
    }
    const double largest = has_room_for_halves ? make_halves() : find_largest();
    if (!std::isfinite(largest)) {
      require_finite(on.context(), matrix, "A", *request.source);
      refuse_as_too_large();
    }
    if (largest > safe_magnitude || largest < 1 / safe_magnitude) {
      scale = unit_scale(largest);
    }
    largest_ = largest * scale;
    if (request.centered) {
      for_each_panel(
          [&](Index, Panel panel) { sum_of_squares += Kernels::sum_of_squares(on_, panel); });
    }
  }

  Block multiply(const Block& x) override {
    Block y({cells_.shape[0], x.shape()[1]});
    for_each_panel([&](Index first, Panel panel) {
      multiply_panel(panel, x.read(on_), false, y.write(on_).slice(first, panel.shape[0]));
    });
    return y;
  }

  Block multiply_transposed(const Block& y) override {
    Block x({cells_.shape[1], y.shape()[1]});
    for_each_panel([&](Index first, Panel panel) {
      multiply_panel(panel.transposed(), y.read(on_).slice(first, panel.shape[0]), first > 0,
                     x.write(on_));
    });
    return x;
  }

  Block multiply_twice(const Block& x) override {
    if constexpr (On::is_gpu) {
      if (halves_) {
        return halves_->multiply_twice(x.read(on_), scale);
      }
    }
    const Index width = x.shape()[1];
    Array<T, 2> vectors(x.shape());
    Convert<On>::copy(on_, x.read(on_), vectors.write(on_));
    Array<T, 2> images({rows_at_a_time(), width});
    Array<T, 2> sums(x.shape());
    for_each_panel([&](Index first, Panel panel) {
      const View<T, 2> image = images.write(on_).slice(0, panel.shape[0]);
      gemm<T>(on_, 1, panel, vectors.read(on_), 0, image);
      gemm<T>(on_, 1, panel.transposed(), image, first > 0 ? 1 : 0, sums.write(on_));
    });
    Block result(x.shape());
    Convert<On>::copy(on_, sums.read(on_), result.write(on_));
    return result;
  }

 private:
  /// y = panel x, or with `adds` y += panel x, in the matrix's own precision.
  void multiply_panel(Panel panel, View<const double, 2> x, bool adds, View<double, 2> y) const {
    if constexpr (std::is_same_v<T, double>) {
      gemm<T>(on_, 1, panel, x, adds ? 1 : 0, y);
    } else {
      if constexpr (On::is_gpu) {
        if (has_split_product(on_)) {
          split_product(on_, panel, largest_, x, adds, y);
          return;
        }
      }
      Array<T, 2> vectors(x.shape);
      Array<T, 2> sums(y.shape);
      Convert<On>::copy(on_, x, vectors.write(on_));
      if (adds) {
        Convert<On>::copy(on_, y, sums.write(on_));
      }
      gemm<T>(on_, 1, panel, vectors.read(on_), adds ? 1 : 0, sums.write(on_));
      Convert<On>::copy(on_, sums.read(on_), y);
    }
  }

  /// Uploads the matrix if it fits, and sizes the panels. Returns whether a half copy fits too.
  bool plan_memory() {
    constexpr Index most_panel_bytes = Index{On::is_gpu ? 512 : 32} << 20;
    Index spare = on_.queue().available() - request_.block_bytes();
    const auto take = [&](Index bytes) {
      const bool fits = bytes <= spare / 4 * 3;
      spare -= fits ? bytes : 0;
      return fits;
    };
    if (is_remote() && take(cells_.size() * Index{sizeof(T)})) {
      resident_ = Array<T>(cells_.size());
      cells_ = upload(cells_, resident_);
    }
    const Extent<2> lines = lines_of(cells_).shape;
    const bool halves = On::is_gpu && !portable_only() && request_.width < request_.shorter() &&
                        take(lines[0] * round_up(lines[1], 8) * Index{sizeof(Float16)});
    const Index row_bytes = cells_.shape[1] * Index{sizeof(T)};
    panel_rows_ = round_up(greater<Index>(lesser(spare / 2, most_panel_bytes) / row_bytes, 1), 8);
    return halves;
  }

  bool is_remote() const { return cells_.device != on_.device(); }
  bool is_adjusted() const { return offsets_.data != nullptr || scale != 1; }

  Index rows_at_a_time() const {
    return is_remote() || is_adjusted() ? lesser(panel_rows_, cells_.shape[0]) : cells_.shape[0];
  }

  Panel upload(Panel source, Array<T>& buffer) const {
    Array<T> staged(source.size());
    if (!lines_of(source).is_contiguous()) {
      const View<T, 2> gathered = laid_like(source, staged.write());
      Convert<exec::Cpu>::copy(exec::Cpu(on_.context()), lines_of(source), lines_of(gathered));
      source = gathered;
    }
    const View<T, 2> copy = laid_like(source, buffer.write(on_));
    on_.queue().upload(copy.data, source.data, source.size() * Index{sizeof(T)});
    return copy;
  }

  /// Rows of B as far as it is known, on the device.
  Panel panel_at(Index first, Index count, Array<T>& buffer) const {
    Panel panel = cells_.slice(first, count);
    if (is_remote()) {
      panel = upload(panel, buffer);
    }
    if (!is_adjusted()) {
      return panel;
    }
    const Array<double> zero(std::vector{0.0});
    const View<const double, 2> offsets =
        offsets_.data != nullptr ? offsets_.slice(first, count)
                                 : View<const double, 2>(zero.read(on_).data, {}, Extent<2>{});
    const View<T, 2> adjusted = laid_like(panel, buffer.write(on_));
    Kernels::adjust(on_, panel, offsets, scale, adjusted);
    return adjusted;
  }

  /// Calls `use(first row, panel)` for each panel in turn.
  template <class Use>
  void for_each_panel(const Use& use) const {
    const Index step = rows_at_a_time();
    Array<T> buffer(step * cells_.shape[1]);
    for (Index first = 0; first < cells_.shape[0]; first += step) {
      use(first, panel_at(first, lesser(step, cells_.shape[0] - first), buffer));
    }
  }

  void find_mean() {
    const Index features = request_.shape[1];
    mean = Array<double>(features);
    const View<double> means = mean.write(on_);
    on_.queue().clear(means.data, features * Index{sizeof(double)});
    for_each_panel([&](Index first, Panel panel) {
      if (request_.is_wide()) {
        Kernels::add_means(on_, panel.transposed(), request_.shape[0],
                           means.slice(first, panel.shape[0]));
      } else {
        Kernels::add_means(on_, panel, request_.shape[0], means);
      }
    });
    const View<const double, 2> repeated(means.data, request_.shape, Extent<2>{0, 1});
    offsets_ = request_.is_wide() ? repeated.transposed() : repeated;
  }

  double find_largest() const {
    double largest = 0;
    for_each_panel(
        [&](Index, Panel panel) { largest = greater(largest, Kernels::largest(on_, panel)); });
    return largest;
  }

  /// Makes the half copy, and returns the largest magnitude. The first rows suggest the copy's
  /// scale, which spares a pass unless they mislead.
  double make_halves() {
    const Index sample_rows = lesser<Index>(rows_at_a_time(), 64);
    Array<T> buffer(sample_rows * cells_.shape[1]);
    const double expected = Kernels::largest(on_, panel_at(0, sample_rows, buffer));
    const std::optional<double> largest = try_halves(expected);
    if (largest) {
      return *largest;
    }
    const double found = find_largest();
    return try_halves(found).value_or(found);
  }

  /// Returns the largest magnitude, or else leaves no copy.
  std::optional<double> try_halves(double expected) {
    if constexpr (On::is_gpu) {
      if (expected > 0 && std::isfinite(expected)) {
        HalfCopy copy(on_, cells_.shape, lies_by_rows(cells_), expected);
        for_each_panel([&](Index first, Panel panel) { copy.fill(panel, first); });
        if (const double largest = copy.largest(); largest / HalfCopy::headroom <= expected) {
          halves_ = std::move(copy);
          return largest;
        }
      }
    }
    return std::nullopt;
  }

  On on_;
  Request request_;
  Panel cells_;  ///< Tall, and neither centred nor scaled.
  Array<T> resident_;
  View<const double, 2> offsets_;  ///< The mean that belongs to each cell.
  double largest_ = 0;             ///< Of B.
  Index panel_rows_ = 0;
  std::optional<HalfCopy> halves_;
};

}  // namespace

template <class On>
std::unique_ptr<Operator> dense_operator(On on, const Tensor& matrix, const Request& request) {
  if (matrix.type == dtype_of<float>) {
    return std::make_unique<DenseOperator<On, float>>(on, matrix, request);
  }
  return std::make_unique<DenseOperator<On, double>>(on, matrix, request);
}

template std::unique_ptr<Operator> dense_operator(exec::Cpu, const Tensor&, const Request&);
#ifdef CUPOLA_WITH_CUDA
template std::unique_ptr<Operator> dense_operator(exec::Gpu, const Tensor&, const Request&);
#endif

}  // namespace cupola::linalg::svd
