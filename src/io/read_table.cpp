#include "cupola/io/read_table.hpp"

#include "cupola/io/npy.hpp"

namespace cupola::io {

Table read_table(Context& context, const std::filesystem::path& path,
                 const ReadOptions& /*options*/) {
  return read_npy(context, path);
}

}  // namespace cupola::io
