#pragma once

// From a table as it comes to packed columns.

#include <map>
#include <span>

#include "cupola/exec/backend.hpp"
#include "learn/select_features/levels.hpp"

namespace cupola::learn::select {

/// Where and within what a table is packed and counted.
struct Plan {
  Device device;
  Index rows = 0;
  Index buffer_bytes = 0;    ///< For the scratch arrays of one step.
  Index resident_bytes = 0;  ///< For the shelves that stay on a GPU.
  int plane_levels = 0;      ///< Columns of at most this many levels are stored as planes.

  Index runs() const { return divide_up(rows, run_rows); }
};

struct PackedTable {
  std::vector<Shelf> shelves;
  Index resident_bytes = 0;
  std::map<Index, std::vector<double>> edges;  ///< Of the binned features.

  /// Keeps the shelf on the plan's device while there is room, and on the host after that.
  void add(Shelf shelf, const Plan& plan);
};

/// `order` gives the source row for each packed row, with its last entry repeated to fill a run.
PackedTable encode(Context& context, const Plan& plan, const io::Table& table,
                   const Array<std::int32_t>& order, const SelectOptions& options);

/// Packs a sparse part whose first column is `first_feature`. `positions` is the inverse of the
/// order of rows.
void encode_sparse(Context& context, const Plan& plan, const SparseMatrix& matrix,
                   Index first_feature, const std::vector<std::int32_t>& positions,
                   const Rule& rule, PackedTable& packed);

/// One dense column where the caller has it.
struct Source {
  const void* data;
  Index stride;  ///< In elements.
  Index feature;
};

/// The type that cells are encoded from; it holds every value of `T` exactly.
template <class T>
using Staged = std::conditional_t<
    std::is_class_v<T>, float,
    std::conditional_t<
        std::is_same_v<T, std::uint32_t>, std::int64_t,
        std::conditional_t<(sizeof(T) < 4 && !std::is_same_v<T, std::uint8_t>), std::int32_t, T>>>;

/// Dense columns of one type, on one device.
struct Batch {
  DType type;
  std::span<const Source> sources;
  Array<std::byte> staged;  ///< Each column's runs of `Staged` cells, in the packed order of rows.
};

/// Fills `batch.staged`. It runs where the sources are.
void stage(exec::Cpu on, Batch& batch, const Array<std::int32_t>& order);
void stage(exec::Gpu on, Batch& batch, const Array<std::int32_t>& order);

/// Finds the levels of a staged batch, and adds its shelves to `packed`.
void pack(exec::Cpu on, const Plan& plan, const Batch& batch, const Rule& rule,
          PackedTable& packed);
void pack(exec::Gpu on, const Plan& plan, const Batch& batch, const Rule& rule,
          PackedTable& packed);

}  // namespace cupola::learn::select
