#pragma once

#include <stdexcept>

namespace cupola {

/// The base of everything Cupola throws. The message is one line that names the argument or the
/// file and line, the value and the remedy.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An argument, or the contents of a file, cannot be used.
class InvalidInput : public Error {
 public:
  using Error::Error;
};

/// A file cannot be opened, read or written.
class FileError : public Error {
 public:
  using Error::Error;
};

/// An allocation failed or would pass the context's limit. The context stays usable.
class OutOfMemory : public Error {
 public:
  using Error::Error;
};

/// A GPU or one of its libraries is absent or has failed.
class DeviceError : public Error {
 public:
  using Error::Error;
};

/// `Context::cancel` stopped the work.
class Cancelled : public Error {
 public:
  Cancelled() : Error("interrupted") {}
};

}  // namespace cupola
