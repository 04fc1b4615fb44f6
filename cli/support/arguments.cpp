// The only file that includes CLI11, which is slow to compile.

#include "support/arguments.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <list>

#include "cupola/core/context.hpp"
#include "cupola/core/system.hpp"
#include "support/terminal.hpp"
#include "support/values.hpp"

namespace cupola::cli {
namespace {

std::string flag_of(const Entry& entry) {
  std::string flag = (entry.name.size() == 1 ? "-" : "--") + entry.name;
  std::ranges::replace(flag, '_', '-');
  return flag;
}

CLI::Option* add_switch(CLI::App& app, Entry& entry, Arguments& arguments) {
  const std::string flag = flag_of(entry);
  const bool is_on = std::get<bool>(entry.value);
  return app.add_flag_callback(
      is_on ? "--no-" + flag.substr(flag.find_first_not_of('-')) : flag,
      [&entry, &arguments, is_on] {
        entry.value = !is_on;
        arguments.given.insert(entry.name);
      },
      (is_on ? "Turns this off: " : "") + entry.help);
}

CLI::Option* add_value(CLI::App& app, const std::string& name, Entry& entry, Arguments& arguments) {
  const auto read = [&entry, &arguments, name](const CLI::results_t& words) {
    entry.value = parse_value(entry, name, words);
    arguments.given.insert(entry.name);
    return true;
  };
  CLI::Option* option = app.add_option(name, CLI::callback_t(read), entry.help);
  if (std::holds_alternative<std::vector<std::string>>(entry.value)) {
    option->expected(1, -1)->allow_extra_args();
  }
  return option;
}

void add_path(CLI::App& app, const char* flag, std::optional<std::string>& path, const char* help) {
  const auto read = [&path](const std::string& word) { path = word; };
  app.add_option_function<std::string>(flag, read, help)->type_name("FILE");
}

void add_options(CLI::App& app, Arguments& arguments) {
  const Command& command = *arguments.command;
  for (const std::string& name : command.positionals) {
    Entry& entry = *std::ranges::find(arguments.options, name, &Entry::name);
    const auto left = static_cast<std::size_t>(&command.positionals.back() - &name);
    add_value(app, name, entry, arguments)->required(left >= command.optional_positionals);
  }
  for (Entry& entry : arguments.options) {
    if (std::holds_alternative<bool>(entry.value)) {
      add_switch(app, entry, arguments);
    } else if (std::ranges::count(command.positionals, entry.name) == 0) {
      add_value(app, flag_of(entry), entry, arguments)
          ->type_name(placeholder(entry))
          ->default_str(to_text(entry.value));
    }
  }
}

void add_command(CLI::App& parent, Arguments& arguments) {
  const Command& command = *arguments.command;
  CLI::App& app = *parent.add_subcommand(command.name, command.summary)->group(command.group);
  arguments.options = command.options;
  if (command.abilities >= Abilities::compute) {
    const Record context = to_record(ContextOptions{});
    arguments.options.insert(arguments.options.end(), context.begin(), context.end());
  }
  add_options(app, arguments);
  if (command.abilities >= Abilities::json) {
    app.add_flag("--json", arguments.json, "Print the whole result as JSON.");
  }
  if (command.abilities >= Abilities::compute) {
    add_path(app, "-o,--output", arguments.output, "Also save the whole result, as .npz.");
  }
  if (command.abilities >= Abilities::plot) {
    add_path(app, "--plot", arguments.plot, "Also draw the result, as .png, .pdf or .svg.");
  }
}

void require_known_command(const std::string& word) {
  if (!word.starts_with('-') && std::ranges::count(commands(), word, &Command::name) == 0) {
    throw UsageError(fmt::format("there is no command '{}'; see cupola --help", word));
  }
}

}  // namespace

std::optional<Arguments> parse_arguments(int count, const char* const* words) {
  CLI::App app("Published GPU methods under one roof, for the CPU and CUDA.", "cupola");
  app.set_version_flag("--version", "cupola " + version());
  app.require_subcommand(0, 1);
  std::list<Arguments> candidates;  // The parser keeps their addresses.
  for (const Command& command : commands()) {
    candidates.emplace_back().command = &command;
    add_command(app, candidates.back());
  }
  app.footer("cupola COMMAND --help lists its options; cupola example COMMAND writes a case.");
  if (count > 1) {
    require_known_command(words[1]);
  }
  try {
    app.parse(count, words);
  } catch (const CLI::CallForVersion& request) {
    print(fmt::format("{}\n", request.what()));
    return {};
  } catch (const CLI::CallForHelp&) {
    print(app.help());
    return {};
  } catch (const CLI::ParseError& error) {
    const auto chosen = app.get_subcommands();
    throw UsageError(fmt::format("{}; see cupola {}--help", error.what(),
                                 chosen.empty() ? "" : chosen.front()->get_name() + " "));
  }
  for (const Arguments& candidate : candidates) {
    if (app.got_subcommand(candidate.command->name)) {
      return candidate;
    }
  }
  print(app.help());
  return {};
}

}  // namespace cupola::cli
