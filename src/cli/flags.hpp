#pragma once

#include <cstdint>
#include <limits>
#include <set>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include <nlohmann/json_fwd.hpp>

namespace priorgraph::cli {

/// What a flag accepts, beyond its type.
struct Accepts {
  double least = 0;
  double most = std::numeric_limits<double>::max();
  /// For text. Letter case is ignored, and the spelling here is what the variable gets.
  std::vector<std::string> choices;
  bool required = false;
  /// A path that the run reads. In a config file it is relative to that file.
  bool input = false;
  /// Given without the flag's name.
  bool positional = false;
};

/// A command's flags. Each is tied to a variable, whose value beforehand is its default.
class Flags {
 public:
  using Variable = std::variant<bool*, int*, std::int64_t*, std::uint64_t*, float*, double*,
                                std::string*, std::vector<std::string>*>;

  /// Flags added from now on appear under this heading.
  Flags& group(std::string heading);
  /// `name` may end in a placeholder for the help: "output DIR".
  Flags& add(const std::string& name, Variable variable, std::string help, Accepts accepts = {});

  /// Applies the files of --config in order, then the arguments, and checks the result. A config
  /// file may also hold flags of other commands, those in `known`. Throws InputError.
  void parse(std::span<const std::string> arguments, const std::set<std::string>& known);

  /// Whether the user set it, by argument or config file.
  bool given(const std::string& name) const { return given_.contains(name); }
  std::set<std::string> names() const;
  std::string help() const;
  /// Every flag's value.
  nlohmann::ordered_json values() const;
  /// What parse() would take to give the flags of single values the ones that they have.
  std::vector<std::string> arguments() const;
  /// The paths given to the flags marked `input`.
  std::vector<std::string> inputs() const;

 private:
  struct Flag {
    std::string name;
    std::string placeholder;
    std::string heading;
    std::string help;
    Variable variable;
    Accepts accepts;
  };
  class Parser;

  std::string heading_ = "Options";
  std::vector<Flag> flags_;
  std::set<std::string> given_;
};

}  // namespace priorgraph::cli
