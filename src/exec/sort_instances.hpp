#pragma once

// The sorts that the library holds, for the back end of the file that includes this last.

#include "cupola/exec/sort.hpp"

namespace cupola::exec::detail {

template void sort_words(Backend, std::uint32_t*, Extent<2>, int);
template void sort_words(Backend, std::uint64_t*, Extent<2>, int);
template void sort_words(Backend, std::uint32_t*, std::uint32_t*, Index, int);
template void sort_words(Backend, std::uint32_t*, std::uint64_t*, Index, int);
template void sort_words(Backend, std::uint64_t*, std::uint32_t*, Index, int);
template void sort_words(Backend, std::uint64_t*, std::uint64_t*, Index, int);

}  // namespace cupola::exec::detail
