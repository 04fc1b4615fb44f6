#include <map>
#include <tuple>

#include "learn/select_features/count.hpp"

namespace cupola::learn::select {

std::vector<Kind> gather_kinds(Queue& queue, const std::vector<const Shelf*>& shelves) {
  std::map<std::tuple<Layout, int, int>, std::vector<Column>> alike;
  std::vector<Column> placed;
  for (const Shelf* shelf : shelves) {
    placed.clear();
    shelf->place(shelf->bytes.read(queue), placed);
    for (const Column& column : placed) {
      alike[{column.layout, column.bits, code_bits(column.length + Index{1})}].push_back(column);
    }
  }
  std::vector<Kind> kinds;
  kinds.reserve(alike.size());
  for (const auto& [key, columns] : alike) {
    kinds.push_back({Array<Column>(columns), columns.front().layout, columns.front().bits,
                     std::ranges::max(columns, {}, &Column::levels).levels,
                     std::ranges::max(columns, {}, &Column::length).length});
  }
  return kinds;
}

}  // namespace cupola::learn::select
