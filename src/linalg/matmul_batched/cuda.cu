// Products of small matrices on a GPU, for any shape and stride with a few kernels.
//
// A block copies a group of matrices into shared memory, in vectors where the strides allow. Each
// thread then computes a tile of one product in registers, and the results leave through shared
// memory in vectors too. Global memory bounds it, except for the largest complex matrices.

#include <cuda_pipeline_primitives.h>

#include "cupola/exec/detail/launch.hpp"
#include "linalg/matmul_batched/plan.hpp"

namespace cupola::linalg::matmul {
namespace {

/// Cells that are moved by one instruction.
template <class T, int Count>
struct alignas(Count * sizeof(T)) Unit {
  T cell[Count];
};

template <class T>
constexpr int vector_cells = vector_bytes / sizeof(T);

template <class T>
struct Job {
  const T* a;
  const T* b;
  T* c;
  Index count;
  bool conjugate_a;
  bool conjugate_b;
  Scaling<T> scaling;
  int* not_finite;  ///< Set to 1 if a result is not.
};

/// Calls `move(global, shared)` with the offsets of each of this thread's units.
template <class Move>
__device__ void for_each_unit(const Staging& staging, int matrices, Move move) {
  const int bundles = staging.matrix_stride == 0 ? 1 : matrices >> staging.bundle_shift;
#pragma unroll 1
  for (int unit = threadIdx.x; unit < bundles * staging.bundle_units.value; unit += blockDim.x) {
    const int line = staging.line_units.quotient(unit);
    const int bundle = staging.bundle_units.quotient(unit);
    move(staging.global.of(unit, line, bundle),
         staging.offset + staging.shared.of(unit, line, bundle));
  }
}

template <int Cells, class T>
__device__ void load(const Staging& staging, const T* source, int matrices, T* shared) {
  for_each_unit(staging, matrices, [&](int from, int to) {
    __pipeline_memcpy_async(shared + to, source + from, Cells * sizeof(T));
  });
}

template <int Cells, class T>
__device__ Unit<T, Cells>& unit_at(T* cell) {
  return *reinterpret_cast<Unit<T, Cells>*>(cell);
}

template <int Cells, class T>
__device__ void store(const Staging& staging, const Job<T>& job, T* destination, int matrices,
                      T* shared) {
  bool finite = true;
  const auto finish = [&](int to, int from, const Scaling<T>& scaling, Unit<T, Cells> old) {
    Unit<T, Cells> results = unit_at<Cells>(shared + from);
#pragma unroll
    for (int i = 0; i < Cells; ++i) {
      results.cell[i] = scaling(results.cell[i], old.cell[i]);
      finite &= is_finite(results.cell[i]);
    }
    unit_at<Cells>(destination + to) = results;
  };
  if (job.scaling.reads_c) {
    for_each_unit(staging, matrices, [&](int to, int from) {
      finish(to, from, job.scaling, unit_at<Cells>(destination + to));
    });
  } else {
    for_each_unit(staging, matrices, [&](int to, int from) { finish(to, from, job.scaling, {}); });
  }
  if (!finite) {
    *job.not_finite = 1;
  }
}

/// A tile that passes the last row computes that again. One that passes the last column reads what
/// follows in shared memory, and drops those sums.
template <int Size, int Width, class T>
__device__ void multiply_tile(const Plan& plan, const Job<T>& job, Corner corner, T* shared) {
  constexpr int cells = Width > 0 ? Width : 1;
  const int a_step = Width > 0 ? 1 : plan.a.column_stride;
  const int b_step = Width > 0 ? 1 : plan.tile_columns.value * plan.b.column_stride;
  const int c_step = Width > 0 ? 1 : plan.tile_columns.value * plan.c.column_stride;
  const int column_step = Width > 0 ? 1 : plan.tile_columns.value;
  int rows[Size];
  T* a[Size];
#pragma unroll
  for (int i = 0; i < Size; ++i) {
    rows[i] = min(corner.row + i * plan.tile_rows.value, plan.rows - 1);
    a[i] = shared + plan.a.at(corner.matrix, rows[i], 0);
  }
  T* b = shared + plan.b.at(corner.matrix, 0, corner.column);

  T sums[Size][Size] = {};
#pragma unroll(sizeof(T) * cells < 16 ? 2 : 1)
  for (int k = 0; k < plan.depth; k += cells) {
    Unit<T, cells> left[Size];
#pragma unroll
    for (int i = 0; i < Size; ++i) {
      left[i] = unit_at<cells>(a[i] + k * a_step);
    }
#pragma unroll
    for (int within = 0; within < cells; ++within, b += plan.b.row_stride) {
#pragma unroll
      for (int j = 0; j < Size; j += cells) {
        const Unit<T, cells> right = unit_at<cells>(b + j * b_step);
#pragma unroll
        for (int pair = 0; pair < Size * cells; ++pair) {
          T& sum = sums[pair / cells][j + pair % cells];
          sum = multiply_add(conjugated_if(left[pair / cells].cell[within], job.conjugate_a),
                             conjugated_if(right.cell[pair % cells], job.conjugate_b), sum);
        }
      }
    }
  }
#pragma unroll
  for (int j = 0; j < Size; j += cells) {
    if (corner.column + j * column_step < plan.columns) {
#pragma unroll
      for (int i = 0; i < Size; ++i) {
        unit_at<cells>(shared + plan.c.at(corner.matrix, rows[i], corner.column) + j * c_step) =
            copy_bits<Unit<T, cells>>(reinterpret_cast<const T(&)[cells]>(sums[i][j]));
      }
    }
  }
}

template <class T, int Size, int Width>
__global__ void __launch_bounds__(group_threads) multiply_kernel(Plan plan, Job<T> job) {
  extern __shared__ uint4 vectors[];
  T* shared = reinterpret_cast<T*>(vectors);
  const Index first = Index{blockIdx.x} * plan.group;
  const int matrices = static_cast<int>(lesser<Index>(plan.group, job.count - first));
  const auto fetch = [&](const Staging& staging, const T* source) {
    source += first * staging.global_matrix_stride;
    if (staging.vectors) {
      load<vector_cells<T>>(staging, source, matrices, shared);
    } else {
      load<1>(staging, source, matrices, shared);
    }
  };
  fetch(plan.a, job.a);
  fetch(plan.b, job.b);
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
  for (int item = threadIdx.x; item < matrices * plan.matrix_tiles(); item += blockDim.x) {
    multiply_tile<Size, Width>(plan, job, plan.corner(item), shared);
  }
  __syncthreads();
  T* destination = job.c + first * plan.c.global_matrix_stride;
  if (plan.c.vectors) {
    store<vector_cells<T>>(plan.c, job, destination, matrices, shared);
  } else {
    store<1>(plan.c, job, destination, matrices, shared);
  }
}

/// A word of host memory that kernels write, so that checking it costs a wait but no copy.
class Flag {
 public:
  explicit Flag(Queue& queue) {
    const DeviceScope scope(queue.device());
    check_cuda(cudaMallocHost(&word_, sizeof(int)), "pin a flag");
  }
  Flag(const Flag&) = delete;
  Flag& operator=(const Flag&) = delete;
  ~Flag() { cudaFreeHost(word_); }

  int* cleared() {
    *word_ = 0;
    return word_;
  }

 private:
  int* word_ = nullptr;
};

/// Takes the reports of calls that do not check, which may still run when the next one clears its.
struct IgnoredFlag : Flag {
  using Flag::Flag;
};

/// No plan has a tile wider than a vector, so those share the kernel of the widest that there is.
template <class T, std::size_t... Which>
auto kernels_for(std::index_sequence<Which...> /*unused*/) {
  return std::array{
      multiply_kernel<T, tiles[Which].size, lesser(tiles[Which].width, vector_cells<T>)>...};
}

template <class T>
void launch_as(exec::Gpu on, const Plan& plan, const Product& product, int* not_finite) {
  const auto kernels = kernels_for<T>(std::make_index_sequence<std::size(tiles)>());
  const Job<T> job{product.a.view<T>().data, product.b.view<T>().data,
                   product.c.view<T>().data, product.c.shape[0],
                   product.a.conjugate,      product.b.conjugate,
                   Scaling<T>(product),      not_finite};
  exec::detail::launch(on, kernels.at(plan.tile),
                       {divide_up(job.count, plan.group), plan.threads, plan.shared_bytes}, plan,
                       job);
}

void launch(exec::Gpu on, const Plan& plan, const Product& product, int* not_finite) {
  visit_scalar(product.c.type, [&]<class T>(T) { launch_as<T>(on, plan, product, not_finite); });
}

}  // namespace

bool multiply_tuned(exec::Gpu on, const Product& product) {
  Queue& queue = on.queue();
  int* not_finite = product.check_finite ? queue.attachment<Flag>().cleared()
                                         : queue.attachment<IgnoredFlag>().cleared();
  const Plan plan = plan_for(queue, product);
  const Index count = product.c.shape[0];
  const Index whole = count - count % plan.multiple;
  launch(on, plan, product.slice(0, whole), not_finite);
  for (Index matrix = whole; matrix < count; ++matrix) {
    // With no batch stride, a plan makes no bundles.
    Product one = product.slice(matrix, 1);
    one.a.strides.along[0] = one.b.strides.along[0] = one.c.strides.along[0] = 0;
    launch(on, plan_for(queue, one), one, not_finite);
  }
  if (!product.check_finite) {
    return true;
  }
  queue.synchronize();
  return *not_finite == 0;
}

}  // namespace cupola::linalg::matmul
