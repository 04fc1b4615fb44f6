#pragma once

#include "cupola/io/table.hpp"
#include "support/job.hpp"

namespace cupola::cli {

/// Whether the table is as LIBSVM gives it: "label", then sparse columns without names.
bool is_libsvm(const io::Table& table);

/// Reads a table of measurements with the job's `ReadOptions`. LIBSVM's label is not one of them.
io::Table read_measurements(Job& job, const std::string& path,
                            const std::vector<std::string>& ignored);

}  // namespace cupola::cli
