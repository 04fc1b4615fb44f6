#pragma once

// The readers of the text formats. `text` is the part of the file that is left to read.

#include "cupola/io/read_table.hpp"
#include "io/input_file.hpp"

namespace cupola::io {

struct TextInput {
  const InputFile& file;
  std::string_view text;
  char line_break = '\n';
};

Table read_delimited(Context& context, TextInput input, const ReadOptions& options);
Table read_libsvm(Context& context, const TextInput& input);
Table read_arff(Context& context, TextInput input);
Table read_matrix_market(Context& context, TextInput input);

bool looks_like_matrix_market(const TextInput& input);
bool looks_like_libsvm(const TextInput& input);
bool looks_like_arff(const TextInput& input);

}  // namespace cupola::io
