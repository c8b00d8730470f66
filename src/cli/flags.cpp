#include "flags.hpp"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <boost/program_options/positional_options.hpp>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "priorgraph/io/text.hpp"
#include "priorgraph/parallel/error.hpp"

namespace priorgraph::cli {
namespace {

namespace po = boost::program_options;
using Texts = std::vector<std::string>;
using Settings = std::map<std::string, Texts>;

template <class T>
constexpr bool kIsList = std::is_same_v<T, Texts*>;

void assign(Texts* variable, const Texts& texts, const Accepts&) { *variable = texts; }

void assign(std::string* variable, const Texts& texts, const Accepts& accepts) {
  *variable = texts[0];
  if (accepts.choices.empty()) return;
  const auto choice = std::ranges::find(accepts.choices, io::upper_case(texts[0]), io::upper_case);
  if (choice == accepts.choices.end()) {
    throw InputError(fmt::format("one of {}", fmt::join(accepts.choices, ", ")));
  }
  *variable = *choice;
}

void assign(bool* variable, const Texts& texts, const Accepts&) {
  const Texts words{"true", "yes", "on", "1", "false", "no", "off", "0"};
  std::string word;
  assign(&word, texts, {.choices = words});
  *variable = std::ranges::find(words, word) < words.begin() + 4;
}

template <class Number>
void assign(Number* variable, const Texts& texts, const Accepts& accepts) {
  const char* end = texts[0].data() + texts[0].size();
  const auto [stop, error] = std::from_chars(texts[0].data(), end, *variable);
  const auto value = static_cast<double>(*variable);
  if (error == std::errc() && stop == end && value >= accepts.least && value <= accepts.most)
    return;
  const bool has_least = accepts.least > -Accepts().most;
  const bool has_most = accepts.most < Accepts().most;
  throw InputError(fmt::format("a {}number{}{}", std::is_integral_v<Number> ? "whole " : "",
                               has_least ? fmt::format(" from {:g}", accepts.least) : "",
                               has_most ? fmt::format(" to {:g}", accepts.most) : ""));
}

// Empty for a switch.
std::string text_of(const Flags::Variable& any) {
  return std::visit(
      [](auto* variable) -> std::string {
        if constexpr (kIsList<decltype(variable)>) {
          return fmt::format("{}", fmt::join(*variable, " "));
        } else {
          return std::is_same_v<decltype(variable), bool*> ? "" : fmt::format("{}", *variable);
        }
      },
      any);
}

}  // namespace

class Flags::Parser {
 public:
  explicit Parser(const std::vector<Flag>& flags) : flags_(flags) {}

  po::options_description describe(const std::string* heading = nullptr) const {
    po::options_description options(heading != nullptr ? *heading : "", 100, 60);
    for (const Flag& flag : flags_) {
      if (heading == nullptr || flag.heading == *heading) {
        options.add_options()(flag.name.c_str(), semantic(flag), help_of(flag).c_str());
      }
    }
    return options;
  }

  Settings from_arguments(std::span<const std::string> arguments) const {
    po::positional_options_description positional;
    for (const Flag& flag : flags_) {
      if (flag.accepts.positional) positional.add(flag.name.c_str(), 1);
    }
    const po::options_description options = describe();
    constexpr int kStyle = po::command_line_style::allow_long |
                           po::command_line_style::long_allow_next |
                           po::command_line_style::long_allow_adjacent;
    Settings settings;
    try {
      const Texts texts(arguments.begin(), arguments.end());
      po::command_line_parser parser(texts);
      for (const auto& option :
           parser.options(options).positional(positional).style(kStyle).run().options) {
        std::ranges::copy(option.value.empty() ? Texts{"true"} : option.value,
                          std::back_inserter(settings[option.string_key]));
      }
    } catch (const po::error& error) {
      throw InputError(std::string(error.what()) + "; see --help");
    }
    return settings;
  }

  Settings from_file(const std::string& path, const std::set<std::string>& known) const {
    Settings settings;
    for (const auto& option : read_ini(path)) {
      std::string name = option.string_key.substr(option.string_key.rfind('.') + 1);
      std::ranges::transform(name, name.begin(),
                             [](unsigned char c) { return c == '_' ? '-' : std::tolower(c); });
      if (!known.contains(name) || name == "config") {
        throw InputError(path, io::in_quotes(name) + " is not an option");
      }
      const auto flag = std::ranges::find(flags_, name, &Flag::name);
      if (flag == flags_.end()) continue;
      std::string value = option.value.at(0);
      if (value.size() > 1 && (value[0] == '"' || value[0] == '\'') && value.back() == value[0]) {
        value = value.substr(1, value.size() - 2);
      }
      if (flag->accepts.input && !value.empty()) {
        // A bare word that is no file there, such as a column's name or "loo", stays as it is.
        const auto beside = (std::filesystem::path(path).parent_path() / value).lexically_normal();
        std::error_code absent;
        if (value.find_first_of("./") != std::string::npos ||
            std::filesystem::exists(beside, absent))
          value = beside;
      }
      settings[name].push_back(value);
    }
    return settings;
  }

  void apply(const Settings& settings, const std::string& origin) const {
    for (const auto& setting : settings) {
      const Flag& flag = *std::ranges::find(flags_, setting.first, &Flag::name);
      const Texts& texts = setting.second;
      if (texts.size() > 1 && !std::holds_alternative<Texts*>(flag.variable)) {
        throw InputError(origin + flag.name + " is given more than once");
      }
      try {
        std::visit([&](auto* variable) { assign(variable, texts, flag.accepts); }, flag.variable);
      } catch (const InputError& wanted) {
        throw InputError(fmt::format("{}{} must be {}, not {}", origin, flag.name, wanted.what(),
                                     io::in_quotes(texts[0])));
      }
    }
  }

 private:
  static std::vector<po::option> read_ini(const std::string& path) {
    std::ifstream file(path);
    if (!file || std::filesystem::is_directory(path)) throw InputError(path, "cannot be opened");
    constexpr std::size_t kMostBytes = 1 << 20;
    std::string text(kMostBytes + 1, '\0');
    text.resize(file.read(text.data(), std::ssize(text)).gcount());
    if (text.size() > kMostBytes)
      throw InputError(path, "is over 1 MiB, too large for a config file");
    std::istringstream lines(text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0));
    try {
      return po::parse_config_file(lines, po::options_description(), true).options;
    } catch (const po::error& error) {
      throw InputError(path, error.what());
    }
  }

  static const po::value_semantic* semantic(const Flag& flag) {
    if (std::holds_alternative<bool*>(flag.variable)) return new po::untyped_value(true);
    auto* value = po::value<Texts>()->value_name(flag.placeholder);
    return std::holds_alternative<Texts*>(flag.variable) ? value->multitoken() : value;
  }

  static std::string help_of(const Flag& flag) {
    const std::string preset = text_of(flag.variable);
    if (flag.accepts.required) return flag.help + " (required)";
    return preset.empty() ? flag.help : fmt::format("{} (default: {})", flag.help, preset);
  }

  const std::vector<Flag>& flags_;
};

Flags& Flags::group(std::string heading) {
  heading_ = std::move(heading);
  return *this;
}

Flags& Flags::add(const std::string& name, Variable variable, std::string help, Accepts accepts) {
  const std::size_t space = name.find(' ');
  const std::string placeholder = space != std::string::npos ? name.substr(space + 1)
                                  : accepts.choices.empty()
                                      ? "N"
                                      : fmt::format("{}", fmt::join(accepts.choices, "|"));
  flags_.push_back({name.substr(0, space), placeholder, heading_, std::move(help), variable,
                    std::move(accepts)});
  return *this;
}

void Flags::parse(std::span<const std::string> arguments, const std::set<std::string>& known) {
  const Parser parser(flags_);
  const auto apply = [&](const Settings& settings, const std::string& origin) {
    parser.apply(settings, origin);
    for (const auto& setting : settings) given_.insert(setting.first);
  };
  const Settings typed = parser.from_arguments(arguments);
  for (const std::string& path : typed.contains("config") ? typed.at("config") : Texts()) {
    apply(parser.from_file(path, known), path + ": ");
  }
  apply(typed, "--");
  for (const Flag& flag : flags_) {
    if (!flag.accepts.required || given(flag.name)) continue;
    throw InputError(fmt::format("{} is required; see --help",
                                 flag.accepts.positional ? flag.placeholder : "--" + flag.name));
  }
}

std::set<std::string> Flags::names() const {
  std::set<std::string> names;
  for (const Flag& flag : flags_) names.insert(flag.name);
  return names;
}

std::string Flags::help() const {
  std::ostringstream text;
  std::set<std::string> printed;
  for (const Flag& flag : flags_) {
    if (printed.insert(flag.heading).second) text << '\n' << Parser(flags_).describe(&flag.heading);
  }
  return text.str();
}

nlohmann::ordered_json Flags::values() const {
  nlohmann::ordered_json values;
  for (const Flag& flag : flags_) {
    std::visit([&](auto* variable) { values[flag.name] = *variable; }, flag.variable);
    // As typed, not with the digits that widening a float adds.
    if (auto* const* real = std::get_if<float*>(&flag.variable)) {
      values[flag.name] = std::stod(fmt::format("{}", **real));
    }
  }
  return values;
}

std::vector<std::string> Flags::arguments() const {
  Texts arguments;
  for (const Flag& flag : flags_) {
    const auto* const* is_switch = std::get_if<bool*>(&flag.variable);
    if (is_switch == nullptr) arguments.push_back("--" + flag.name + '=' + text_of(flag.variable));
    if (is_switch != nullptr && **is_switch) arguments.push_back("--" + flag.name);
  }
  return arguments;
}

std::vector<std::string> Flags::inputs() const {
  Texts paths;
  for (const Flag& flag : flags_) {
    if (!flag.accepts.input) continue;
    if (auto* const* one = std::get_if<std::string*>(&flag.variable)) paths.push_back(**one);
    if (auto* const* many = std::get_if<Texts*>(&flag.variable)) {
      paths.insert(paths.end(), (*many)->begin(), (*many)->end());
    }
  }
  std::erase(paths, "");
  return paths;
}

}  // namespace priorgraph::cli
