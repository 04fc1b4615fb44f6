#pragma once

#include "cupola/exec/backend.hpp"
#include "learn/kmeans/math.hpp"

namespace cupola::learn::lloyd {

/// The samples and their weights, brought to a device in batches. A single batch stays there.
template <class T>
class Samples {
 public:
  /// `matrix` and `weights` are contiguous; the latter may be empty.
  Samples(Queue& queue, Tensor matrix, Array<double> weights, Index batch_rows)
      : queue_(&queue),
        matrix_(std::move(matrix)),
        weights_(std::move(weights)),
        batch_rows_(lesser(batch_rows, rows())) {}

  Index rows() const { return matrix_.shape[0]; }
  Index columns() const { return matrix_.shape[1]; }
  bool is_whole() const { return batch_rows_ == rows(); }
  bool is_on_host() const { return !matrix_.device.is_gpu(); }
  const Array<double>& weights() const { return weights_; }

  /// The same samples for the CPU, if they are on the host.
  Samples on_host(Queue& queue) const { return {queue, matrix_, weights_, rows()}; }

  Index batches() const { return divide_up(rows(), batch_rows_); }

  /// Valid until the next call.
  Batch<T> batch(Index number) {
    const Index first = number * batch_rows_;
    const Extent shape{lesser(batch_rows_, rows() - first), columns()};
    const T* points = static_cast<const T*>(matrix_.data) + first * columns();
    if (matrix_.device != queue_->device()) {
      if (uploaded_ < 0) {
        buffer_ = Array<T>(batch_rows_ * columns());
      }
      T* buffer = buffer_.write(*queue_).data;
      if (std::exchange(uploaded_, number) != number) {
        queue_->upload(buffer, points, shape.size() * Index{sizeof(T)});
      }
      points = buffer;
    }
    const double* weights = weights_.size() > 0 ? weights_.read(*queue_).data + first : nullptr;
    return {{points, shape, queue_->device()}, first, weights};
  }

 private:
  Queue* queue_;
  Tensor matrix_;
  Array<double> weights_;
  Index batch_rows_;
  Array<T> buffer_;
  Index uploaded_ = -1;
};

}  // namespace cupola::learn::lloyd
