// The columns' types are guessed from a sample, and cells are parsed straight into their final
// place. If a guess proves too narrow the text is parsed again, which costs time but no memory.

#include "io/tables/columns.hpp"

#include <fmt/format.h>

#include "io/tables/categories.hpp"
#include "io/tables/chunk_parser.hpp"
#include "io/text.hpp"

namespace cupola::io {
namespace {

/// Neighbouring columns that become one part of the table.
struct Run {
  Index first = 0;
  Index count = 0;
  Storage storage;
  std::shared_ptr<std::byte> cells = {};
};

Storage storage_for(Content content, Traits traits) {
  const bool is_unused = content == Content::filler && (traits & trait::present) == 0;
  return content == Content::row_names || is_unused ? Storage{} : narrowest_storage(traits);
}

/// Adds the traits of the first rows of some chunks spread over the file.
void sample_traits(Context& context, const ChunkedText& text, const Schema& schema,
                   std::span<Column> columns) {
  constexpr Index most_chunks = 16;
  constexpr Index rows_to_one_sampled = 8;
  ChunkedText sample{text.file, text.dialect, {}};
  const Index step = divide_up(std::ssize(text.chunks), most_chunks);
  for (Index number = 0; number < std::ssize(text.chunks); number += step) {
    Chunk& chunk = sample.chunks.emplace_back(text.chunks[number]);
    chunk.rows = divide_up(chunk.rows, rows_to_one_sampled);
  }
  sample.for_each_chunk(context, [&](Index number) {
    try {
      parse_chunk(sample, sample.chunks[number], schema, columns);
    } catch (const InvalidInput&) {  // NOLINT(bugprone-empty-catch)
      // The full reading reports the file's first fault, which this may not be.
    }
  });
}

/// Whether two columns can share storage without either growing or changing its kind.
bool can_share(Storage left, Storage right, Storage shared) {
  const auto is_like_shared = [&](Storage own) {
    return own.kind == Storage::Kind::numbers && own.type.bytes == shared.type.bytes &&
           (own.type.kind == DType::Kind::floating) == (shared.type.kind == DType::Kind::floating);
  };
  return shared.kind == Storage::Kind::numbers && is_like_shared(left) && is_like_shared(right);
}

std::vector<Run> plan_runs(const Schema& schema, std::span<const Column> columns) {
  std::vector<Run> runs;
  Traits run_traits = 0;
  for (Index column = 0; column < schema.size(); ++column) {
    const Traits traits = columns[column].traits;
    const Storage own = storage_for(schema.contents[column], traits);
    const Storage shared = narrowest_storage(run_traits | traits);
    if (!runs.empty() && can_share(runs.back().storage, own, shared)) {
      ++runs.back().count;
      runs.back().storage = shared;
      run_traits |= traits;
    } else {
      runs.push_back({column, 1, own});
      run_traits = traits;
    }
  }
  return runs;
}

void allocate(std::vector<Run>& runs, Index rows, std::span<Column> columns) {
  for (Run& run : runs) {
    const Index bytes = run.storage.kind == Storage::Kind::nothing ? 0 : run.storage.type.bytes;
    run.cells = host_queue().allocate(run.count * rows * bytes);
    for (Index column = 0; column < run.count; ++column) {
      columns[run.first + column].cells = run.cells.get() + column * rows * bytes;
      columns[run.first + column].storage = run.storage;
    }
  }
}

bool holds_every_cell(const Run& run, const Schema& schema, std::span<const Column> columns) {
  Traits traits = 0;
  for (const Column& column : columns.subspan(run.first, run.count)) {
    traits |= column.traits;
  }
  return run.storage == storage_for(schema.contents[run.first], traits);
}

Table::Part make_part(const Run& run, Index rows, const Schema& schema) {
  Tensor cells(run.cells.get(), run.storage.type, {rows, run.count}, Device::cpu(), run.cells);
  cells.strides = {1, rows};
  Table::Part part{.cells = std::move(cells), .first_number = run.first};
  part.categorical = run.storage.kind == Storage::Kind::labels;
  if (!schema.names.empty()) {
    const auto first = schema.names.begin() + run.first;
    part.names.assign(first, first + run.count);
  }
  return part;
}

Table assemble(Context& context, const ChunkedText& text, const Schema& schema,
               const std::vector<Run>& runs, const std::vector<Dictionary>& dictionaries) {
  std::vector<Table::Part> parts(runs.size());
  parallel_in_order(context, std::ssize(runs), [&](Index number) {
    const Run& run = runs[number];
    parts[number] = make_part(run, text.rows(), schema);
    if (parts[number].categorical) {
      const std::span labels(reinterpret_cast<std::int32_t*>(run.cells.get()), text.rows());
      parts[number].categories =
          merge_labels(context, text, schema, run.first, dictionaries, labels);
    }
  });
  Table table;
  for (std::size_t number = 0; number < runs.size(); ++number) {
    if (runs[number].storage.kind != Storage::Kind::nothing) {
      table.append(std::move(parts[number]));
    }
  }
  return table;
}

}  // namespace

Table read_columns(Context& context, const ChunkedText& text, const Schema& schema) {
  std::vector<Column> columns(schema.size());
  for (Index column = 0; column < schema.size(); ++column) {
    const Content content = schema.contents[column];
    columns[column].traits = content == Content::text      ? trait::text
                             : content == Content::numbers ? trait::real
                                                           : 0;
  }
  sample_traits(context, text, schema, columns);

  while (true) {
    std::vector<Run> runs = plan_runs(schema, columns);
    allocate(runs, text.rows(), columns);
    std::vector<Dictionary> dictionaries(text.chunks.size());
    text.for_each_chunk(context, [&](Index number) {
      dictionaries[number] = parse_chunk(text, text.chunks[number], schema, columns);
    });
    if (std::ranges::all_of(
            runs, [&](const Run& run) { return holds_every_cell(run, schema, columns); })) {
      return assemble(context, text, schema, runs, dictionaries);
    }
  }
}

void refuse_value(const InputFile& file, const char* where, const Schema& schema, Index column,
                  std::string_view value) {
  file.refuse(where, fmt::format("{} is not {} as column {} declares; correct it, or write ? if it "
                                 "is missing",
                                 excerpt(value),
                                 schema.is_declared(column) ? "among the values" : "a number",
                                 excerpt(schema.name(column))));
}

}  // namespace cupola::io
