#include "scratch.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

namespace cupola::io {
namespace {

std::string show_cell(const Table::Part& part, const Tensor& values, Index offset) {
  std::string text;
  visit_real(values.type, [&]<class T>(T) {
    if constexpr (std::is_arithmetic_v<T>) {
      text = fmt::format("{}", static_cast<const T*>(values.data)[offset]);
    }
  });
  if (!part.categorical) {
    return text;
  }
  return fmt::format("[{}]", text == "-1" ? "" : part.categories.at(std::stoi(text)));
}

std::vector<std::string> show_column(const Table::Part& part, Index column) {
  std::vector<std::string> cells;
  if (const auto* dense = std::get_if<Tensor>(&part.cells)) {
    for (Index row = 0; row < part.rows(); ++row) {
      cells.push_back(
          show_cell(part, *dense, row * dense->strides[0] + column * dense->strides[1]));
    }
    return cells;
  }
  const auto& sparse = std::get<SparseMatrix>(part.cells);
  const auto offsets = sparse.offsets.view<Index>();
  cells.assign(part.rows(), "_");
  for (Index entry = offsets[column]; entry < offsets[column + 1]; ++entry) {
    cells.at(sparse.indices.view<std::int32_t>()[entry]) = show_cell(part, sparse.values, entry);
  }
  return cells;
}

std::string pack(const std::vector<std::pair<std::string, std::string>>& members,
                 const char* format, const char* filter) {
  std::string packed(1 << 20, '\0');
  std::size_t used = 0;
  archive* writer = archive_write_new();
  archive_write_set_format_by_name(writer, format);
  if (filter != nullptr) {
    archive_write_add_filter_by_name(writer, filter);
  }
  archive_write_open_memory(writer, packed.data(), packed.size(), &used);
  for (const auto& [name, contents] : members) {
    archive_entry* entry = archive_entry_new();
    archive_entry_set_pathname(entry, name.c_str());
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_write_header(writer, entry);
    archive_write_data(writer, contents.data(), contents.size());
    archive_entry_free(entry);
  }
  archive_write_free(writer);
  return packed.substr(0, used);
}

}  // namespace

std::string show(const Table& table) {
  std::vector<std::string> columns;
  for (const Table::Part& part : table.parts()) {
    for (Index column = 0; column < part.columns(); ++column) {
      columns.push_back(fmt::format("{}: {}", table.name(std::ssize(columns)),
                                    fmt::join(show_column(part, column), " ")));
    }
  }
  return fmt::format("{}", fmt::join(columns, " | "));
}

std::string compress(std::string_view contents, const char* filter) {
  return pack({{"data", std::string(contents)}}, "raw", filter);
}

std::string zip(const std::vector<std::pair<std::string, std::string>>& members) {
  return pack(members, "zip", nullptr);
}

}  // namespace cupola::io
