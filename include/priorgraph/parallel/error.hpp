#pragma once

#include <stdexcept>
#include <string>

namespace priorgraph {

/// A fault in what the user gave: a file, a column, an option. The program exits with status 2.
/// The message names the file and the cause.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
  InputError(const std::string& path, const std::string& cause)
      : std::runtime_error(path + ": " + cause) {}
};

}  // namespace priorgraph
