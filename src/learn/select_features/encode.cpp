#include "learn/select_features/encode.hpp"

#include <algorithm>
#include <cmath>

namespace cupola::learn::select {
namespace {

/// Dense columns that can be staged together.
struct Family {
  DType type;
  Device device;
  bool categorical;
  std::vector<Source> sources;
};

Rule rule_for(DType type, bool categorical, const SelectOptions& options) {
  const int digits = type == dtype_of<BFloat16>  ? 8
                     : type == dtype_of<Float16> ? 11
                     : type == dtype_of<float>   ? 24
                                                 : 53;
  return {categorical ? Binning::none : options.binning, options.bins, options.max_levels,
          std::ldexp(1.0, digits)};
}

void add_to_family(std::vector<Family>& families, const Tensor& cells, bool categorical,
                   Index first_feature) {
  auto family = std::ranges::find_if(families, [&](const Family& known) {
    return known.type == cells.type && known.device == cells.device &&
           known.categorical == categorical;
  });
  if (family == families.end()) {
    family = families.insert(family, {cells.type, cells.device, categorical, {}});
  }
  const auto* first = static_cast<const std::byte*>(cells.data);
  for (Index column = 0; column < cells.shape[1]; ++column) {
    family->sources.push_back({first + column * cells.strides[1] * cells.type.bytes,
                               cells.strides[0], first_feature + column});
  }
}

/// Stages and packs the family in batches that fit half the buffer, calling `advance` after each.
template <class Advance>
void encode_dense(Context& context, const Plan& plan, const Family& family,
                  const Array<std::int32_t>& order, const Rule& rule, PackedTable& packed,
                  const Advance& advance) {
  constexpr Index bookkeeping_bytes = 128;  // For each column's survey, coding and place.
  Index column_bytes = 0;
  visit_real(family.type, [&]<class T>(T) { column_bytes = plan.runs() * sizeof(Run<Staged<T>>); });
  const Index columns = std::ssize(family.sources);
  // On the host, a small batch is still in the cache when it is packed or uploaded.
  const Index host_bytes = std::max(Index{32} << 20, 128 * plan.rows);
  const Index batch_bytes =
      family.device.is_gpu() ? plan.buffer_bytes / 2 : std::min(plan.buffer_bytes / 2, host_bytes);
  const Index fitting = batch_bytes / (column_bytes + bookkeeping_bytes);
  // Whole cache lines of a row are read fastest.
  const Index width = std::clamp<Index>(fitting < 64 ? fitting : fitting / 64 * 64, 1, columns);

  const Array<std::byte> staged(width * column_bytes);
  for (Index first = 0; first < columns; first += width) {
    const Index count = std::min(width, columns - first);
    Batch batch{family.type, std::span(family.sources).subspan(first, count),
                staged.slice(0, count * column_bytes)};
    exec::dispatch(context, family.device, [&](auto on) { stage(on, batch, order); });
    exec::dispatch(context, plan.device, [&](auto on) { pack(on, plan, batch, rule, packed); });
    advance(count);
  }
}

std::vector<std::int32_t> inverse(const Array<std::int32_t>& order, Index rows) {
  const View<const std::int32_t> source_rows = order.read();
  std::vector<std::int32_t> positions(rows);
  for (std::int32_t position = 0; position < rows; ++position) {
    positions[source_rows[position]] = position;
  }
  return positions;
}

}  // namespace

void PackedTable::add(Shelf shelf, const Plan& plan) {
  shelf.resident =
      !plan.device.is_gpu() || resident_bytes + shelf.bytes.size() <= plan.resident_bytes;
  if (shelf.resident) {
    resident_bytes += shelf.bytes.size();
  } else {
    shelf.bytes.evict(plan.device);
  }
  shelves.push_back(std::move(shelf));
}

PackedTable encode(Context& context, const Plan& plan, const io::Table& table,
                   const Array<std::int32_t>& order, const SelectOptions& options) {
  PackedTable packed;
  Index done = 0;
  const auto advance = [&](Index columns) {
    context.report("encoding", done += columns, table.columns());
  };

  std::vector<Family> families;
  std::vector<std::int32_t> positions;
  Index first_feature = 0;
  for (const io::Table::Part& part : table.parts()) {
    if (const auto* dense = std::get_if<Tensor>(&part.cells)) {
      add_to_family(families, *dense, part.categorical, first_feature);
    } else {
      if (positions.empty()) {
        positions = inverse(order, plan.rows);
      }
      const auto& sparse = std::get<SparseMatrix>(part.cells);
      encode_sparse(context, plan, by_columns(context, sparse), first_feature, positions,
                    rule_for(sparse.values.type, part.categorical, options), packed);
      advance(part.columns());
    }
    first_feature += part.columns();
  }
  for (const Family& family : families) {
    encode_dense(context, plan, family, order, rule_for(family.type, family.categorical, options),
                 packed, advance);
  }
  return packed;
}

}  // namespace cupola::learn::select
