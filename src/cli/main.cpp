#include <algorithm>
#include <cstdio>

#include <fmt/core.h>
#include <malloc.h>

#include "commands.hpp"
#include "priorgraph/io/text.hpp"
#include "priorgraph/parallel/error.hpp"
#include "priorgraph/parallel/session.hpp"

namespace priorgraph::cli {
namespace {

using Words = std::span<const std::string>;

std::string overview() {
  std::string text = "Usage: priorgraph COMMAND [OPTIONS]\n\n";
  for (const CommandEntry& entry : kCommands)
    text += fmt::format("  {:15}{}\n", entry.name, entry.summary);
  return text + "\nEach command has --help, and runs alone, under mpirun or under srun.\n";
}

bool asks_for_help(Words words) {
  return std::ranges::any_of(words,
                             [](const auto& word) { return word == "--help" || word == "-h"; });
}

std::set<std::string> flags_of_all_commands() {
  Flags flags;
  CommonOptions common;
  common.declare(flags);
  for (const CommandEntry& entry : kCommands) entry.make()->declare(flags);
  return flags.names();
}

int print(const parallel::Comm& world, const std::string& text) {
  if (world.is_root()) std::fputs(text.c_str(), stdout);
  return 0;
}

int run_command(const parallel::Comm& world, const CommandEntry& entry, Words arguments) {
  const std::unique_ptr<Command> command = entry.make();
  Flags flags;
  CommonOptions common;
  command->declare(flags);
  common.declare(flags);
  if (asks_for_help(arguments)) {
    return print(world, fmt::format("Usage: priorgraph {} {}\n\n{}\n{}", entry.name, entry.usage,
                                    entry.summary, flags.help()));
  }
  world.agree([&] { flags.parse(arguments, flags_of_all_commands()); });
  Run run(world, std::string(entry.name), flags, common);
  command->execute(run);
  return 0;
}

int dispatch(const parallel::Comm& world, Words words) {
  if (words.empty()) throw InputError("no command\n" + overview());
  if (words[0] == "--version") return print(world, "priorgraph " PRIORGRAPH_VERSION "\n");
  for (const CommandEntry& entry : kCommands) {
    if (entry.name == words[0]) return run_command(world, entry, words.subspan(1));
    if (words.size() > 1 && entry.name == words[0] + ' ' + words[1]) {
      return run_command(world, entry, words.subspan(2));
    }
  }
  if (asks_for_help(words) || words[0] == "help") return print(world, overview());
  throw InputError(io::in_quotes(words[0]) + " is not a command\n" + overview());
}

}  // namespace
}  // namespace priorgraph::cli

int main(int argc, char** argv) {
  // Blocks of cells are freed and allocated all the time, and fresh pages would each fault.
  mallopt(M_MMAP_THRESHOLD, 16 << 20);
  mallopt(M_TRIM_THRESHOLD, 32 << 20);
  const std::vector<std::string> words(argv + 1, argv + argc);
  return priorgraph::parallel::run_session(
      [&](const auto& world) { return priorgraph::cli::dispatch(world, words); });
}
