#pragma once

#include "learn/select_features/count.hpp"

namespace cupola::learn::select {

/// The greedy search itself. Fills `indices`, `scores`, `relevance` and `levels`.
void pick_features(exec::Cpu on, const Plan& plan, const PackedTable& table, Classes& classes,
                   Index k, const SelectOptions& options, Selection& selection);
void pick_features(exec::Gpu on, const Plan& plan, const PackedTable& table, Classes& classes,
                   Index k, const SelectOptions& options, Selection& selection);

}  // namespace cupola::learn::select
