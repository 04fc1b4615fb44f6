#include <fmt/format.h>

#include "cupola/io/output_file.hpp"
#include "support/job.hpp"

namespace cupola::cli {
namespace {

namespace fs = std::filesystem;

struct ExampleArguments {
  std::string name;

  static constexpr auto fields() {
    return std::tuple{
        Field{"name", &ExampleArguments::name, "A command; leave it out for the list."}};
  }
};

void list_examples() {
  for (const Command& command : commands()) {
    if (command.example != nullptr) {
      print(fmt::format("{}\t{}\n", command.name, command.summary));
    }
  }
}

void run(Job& job) {
  if (!job.given("name")) {
    list_examples();
    return;
  }
  const std::string name = job.options<ExampleArguments>().name;
  const auto command = std::ranges::find(commands(), name, &Command::name);
  if (command == commands().end() || command->example == nullptr) {
    throw UsageError(fmt::format("there is no example '{}'; cupola example lists them", name));
  }
  const Example example = command->example();
  for (const Example::File& file : example.files) {
    if (std::error_code ignored; fs::exists(fs::symlink_status(file.name, ignored))) {
      throw FileError(fmt::format("{} is here already; move it, or use another folder", file.name));
    }
  }
  for (const Example::File& file : example.files) {
    io::write_file(file.name, file.contents, io::Overwrite::no);
    tell(fmt::format("wrote {}", file.name));
  }
  print(fmt::format("cupola {} {}\n", name, example.arguments));
}

const Registration registration{
    {.name = "example",
     .group = "General",
     .summary = "Write a small ready case into this folder, and print the command to run on it.",
     .abilities = Abilities::none,
     .options = options_of<ExampleArguments>(),
     .positionals = {"name"},
     .optional_positionals = 1,
     .run = run}};

}  // namespace
}  // namespace cupola::cli
