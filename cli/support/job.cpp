#include "support/job.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <strings.h>

#include "cupola/io/output_file.hpp"
#include "cupola/io/records.hpp"
#include "support/python.hpp"
#include "support/values.hpp"

namespace cupola::cli {
namespace {

namespace fs = std::filesystem;

/// Whether any argument names this file, under whatever path or link. "-" is standard input.
bool is_input(const fs::path& path, const Record& options) {
  const auto is_same = [&](const std::string& word) {
    std::error_code ignored;
    return fs::equivalent(path, word == "-" ? "/dev/stdin" : word, ignored);
  };
  return std::ranges::any_of(options, [&](const Entry& option) {
    const auto* words = std::get_if<std::vector<std::string>>(&option.value);
    return words != nullptr ? std::ranges::any_of(*words, is_same) : is_same(to_text(option.value));
  });
}

void check_output(const Arguments& arguments, const char* flag, const fs::path& path,
                  const std::vector<const char*>& extensions) {
  if (is_input(path, arguments.options)) {
    throw UsageError(
        fmt::format("{} {} would replace an input; choose another name", flag, path.string()));
  }
  if (std::ranges::none_of(extensions, [&](const char* extension) {
        return strcasecmp(path.extension().c_str(), extension) == 0;
      })) {
    throw UsageError(fmt::format("{} must name a file that ends in {}, not '{}'", flag,
                                 fmt::join(extensions, " or "), path.string()));
  }
  if (std::error_code ignored; !fs::is_fifo(path, ignored)) {  // Its reader would see the end.
    const io::OutputFile trial(path);
  }
}

std::string to_table(const Record& result, const std::vector<Column>& columns) {
  std::vector<std::string> lines(1);
  for (const Column& column : columns) {
    const char* separator = &column == columns.data() ? "" : "\t";
    std::vector<std::string> cells = to_cells(find_entry(result, column.field).value);
    cells.insert(cells.begin(), column.heading);
    lines.resize(std::max(lines.size(), cells.size()));
    for (std::size_t row = 0; row < cells.size(); ++row) {
      lines[row].append(separator).append(cells[row]);
    }
  }
  return fmt::format("{}\n", fmt::join(lines, "\n"));
}

}  // namespace

Job::Job(Arguments arguments) : arguments_(std::move(arguments)) {
  if (arguments_.output) {
    check_output(arguments_, "--output", *arguments_.output, {".npz"});
  }
  if (arguments_.plot) {
    check_output(arguments_, "--plot", *arguments_.plot, {".png", ".pdf", ".svg", ".eps", ".jpg"});
  }
}

Context& Job::context() {
  if (!context_) {
    context_ = as_usage([&] { return std::make_unique<Context>(options<ContextOptions>()); });
    watch_.emplace(*context_);
  }
  return *context_;
}

void Job::finish(const char* title, const Record& result,
                 const std::vector<Column>& columns) const {
  if (const auto warning = std::ranges::find(result, "warning", &Entry::name);
      warning != result.end() && !std::get<std::string>(warning->value).empty()) {
    tell(std::get<std::string>(warning->value));
  }
  print(wants_json() ? io::to_json(result) + '\n' : to_table(result, columns));
  if (arguments_.output) {
    io::write_npz(*arguments_.output, title, result);
  }
  if (arguments_.plot) {
    plot(*arguments_.plot, title, result);
  }
}

}  // namespace cupola::cli
