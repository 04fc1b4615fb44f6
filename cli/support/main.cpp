#include <fmt/format.h>

#include "cupola/core/system.hpp"

int main() {
  fmt::print("cupola {}\n", cupola::version());
}
