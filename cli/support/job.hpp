#pragma once

#include <optional>

#include "cupola/core/context.hpp"
#include "support/arguments.hpp"
#include "support/terminal.hpp"

namespace cupola::cli {

/// A column of the table that a command prints.
struct Column {
  const char* heading;
  const char* field;  ///< Of the result.
};

/// One run of a command: its options, its context, and where its result goes.
class Job {
 public:
  /// Refuses output paths that cannot work, so that no long work is lost to them.
  explicit Job(Arguments arguments);

  template <Described Options>
  Options options() const {
    return as_usage([&] { return from_record<Options>(arguments_.options); });
  }

  /// Whether the user set that option.
  bool given(const std::string& name) const { return arguments_.given.contains(name); }

  bool wants_json() const { return arguments_.json; }

  /// For a command that computes. It shows progress and answers Ctrl-C.
  Context& context();

  /// Prints those columns of the result, or all of it for --json; then saves and draws it.
  template <Described Result>
  void finish(const Result& result, const std::vector<Column>& columns) const {
    finish(Result::title, to_record(result), columns);
  }

 private:
  void finish(const char* title, const Record& result, const std::vector<Column>& columns) const;

  Arguments arguments_;
  std::unique_ptr<Context> context_;
  std::optional<Watch> watch_;
};

}  // namespace cupola::cli
