#include "support/tables.hpp"

#include "cupola/io/read_table.hpp"

namespace cupola::cli {

bool is_libsvm(const io::Table& table) {
  const std::vector<io::Table::Part>& parts = table.parts();
  return parts.size() == 2 && parts[0].names == std::vector<std::string>{"label"} &&
         std::holds_alternative<SparseMatrix>(parts[1].cells) && parts[1].names.empty();
}

io::Table read_measurements(Job& job, const std::string& path,
                            const std::vector<std::string>& ignored) {
  io::Table table = io::read_table(job.context(), path, job.options<io::ReadOptions>());
  const bool has_label = is_libsvm(table);
  for (const std::string& name : ignored) {
    table.take(table.find(name));
  }
  if (has_label && table.columns() > 0 && table.name(0) == "label") {
    table.take(0);
  }
  return table;
}

}  // namespace cupola::cli
