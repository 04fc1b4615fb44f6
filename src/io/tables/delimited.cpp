#include <fmt/format.h>

#include "io/tables/dialect.hpp"
#include "io/tables/formats.hpp"
#include "io/tables/header.hpp"
#include "io/text.hpp"

namespace cupola::io {
namespace {

void mark_text_column(const InputFile& file, Schema& schema, const std::string& name) {
  bool found = false;
  for (Index column = 0; column < schema.size(); ++column) {
    if (std::ranges::equal(schema.name(column), name, {}, lower_case, lower_case)) {
      schema.contents[column] = Content::text;
      found = true;
    }
  }
  if (!found) {
    file.refuse(fmt::format("text_columns lists {}, but no column has that name; correct it",
                            excerpt(name)));
  }
}

}  // namespace

Table read_delimited(Context& context, TextInput input, const ReadOptions& options) {
  const Dialect dialect = choose_dialect(input, options.separator);
  Schema schema = take_header(input, dialect, options.header);
  for (const std::string& name : options.text_columns) {
    mark_text_column(input.file, schema, name);
  }
  ChunkedText text = cut_into_chunks(context, input.file, input.text, dialect);
  if (options.decimal == DecimalMark::automatic) {
    text.dialect.decimal = choose_decimal(context, text, schema);
  } else {
    text.dialect.decimal = options.decimal == DecimalMark::comma ? ',' : '.';
  }
  return read_columns(context, text, schema);
}

}  // namespace cupola::io
