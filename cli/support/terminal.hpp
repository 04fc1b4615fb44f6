#pragma once

// Standard output, standard error and the keyboard.

#include <string_view>

#include "cupola/core/context.hpp"

namespace cupola::cli {

/// Writes to standard output. Throws `FileError`, unless the reader has only closed its pipe.
void print(std::string_view text);

/// Writes one line to standard error, in place of the progress bar.
void tell(std::string_view message);

/// While it lives, Ctrl-C and SIGTERM cancel the context, and a second one ends the process. Work
/// that passes half a second gets a progress bar, if standard error is a terminal.
class Watch {
 public:
  explicit Watch(Context& context);
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch();
};

/// The signal that cancelled the work, or 0.
int caught_signal();

}  // namespace cupola::cli
