#include "priorgraph/parallel/log.hpp"

#include <algorithm>
#include <cstdio>

#include <fmt/core.h>

namespace priorgraph::parallel {

void Log::say(const std::string& text) const {
  if (speaks_) std::fprintf(stderr, "priorgraph: %s\n", text.c_str());
}

void Log::note(const std::string& text) {
  notes_.push_back(text);
  say(text);
}

void Log::warn(const std::string& text) {
  warnings_.push_back(text);
  say("warning: " + text);
}

void Log::progress(Index done, Index total) {
  constexpr std::chrono::seconds kInterval{3};
  if (total <= 0 || Clock::now() - last_progress_ < kInterval) return;
  last_progress_ = Clock::now();
  say(fmt::format("{}: {} %", stage_, 100 * done / total));
}

std::string Log::switch_stage(std::string name) {
  const Clock::time_point now = Clock::now();
  if (!stage_.empty()) {
    auto entry = std::ranges::find(seconds_, stage_, &std::pair<std::string, double>::first);
    if (entry == seconds_.end()) entry = seconds_.emplace(entry, stage_, 0.0);
    entry->second += std::chrono::duration<double>(now - stage_start_).count();
  }
  stage_start_ = now;
  return std::exchange(stage_, std::move(name));
}

Log::Stage::Stage(Log& log, std::string name)
    : log_(log), outer_(log.switch_stage(std::move(name))) {}

Log::Stage::~Stage() { log_.switch_stage(std::move(outer_)); }

}  // namespace priorgraph::parallel
