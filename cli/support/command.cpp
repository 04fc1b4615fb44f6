#include "support/command.hpp"

#include <algorithm>

namespace cupola::cli {
namespace {

std::vector<Command>& registered() {
  static std::vector<Command> all;
  return all;
}

}  // namespace

Registration::Registration(Command command) {
  registered().push_back(std::move(command));
  std::ranges::sort(registered(), {}, [](const Command& each) {
    return std::tuple(each.group == "General", each.group, each.name);
  });
}

const std::vector<Command>& commands() {
  return registered();
}

}  // namespace cupola::cli
