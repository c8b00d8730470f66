#pragma once

#include <chrono>
#include <string>
#include <utility>
#include <vector>

#include "priorgraph/parallel/range.hpp"

namespace priorgraph::parallel {

/// What a run tells its user on standard error, and keeps for run.json. One thread at a time.
class Log {
 public:
  using Clock = std::chrono::steady_clock;

  /// Only one rank's log should speak.
  explicit Log(bool speaks = false) : speaks_(speaks) {}

  /// Something detected or decided.
  void note(const std::string& text);
  /// Something that should lower the user's trust in the result.
  void warn(const std::string& text);
  /// Reports how far the current stage is, once it has run for a few seconds.
  void progress(Index done, Index total);

  /// Times a stage until it goes out of scope. An inner stage's time is not counted twice.
  class Stage {
   public:
    Stage(Log& log, std::string name);
    ~Stage();
    Stage(const Stage&) = delete;
    Stage& operator=(const Stage&) = delete;

   private:
    Log& log_;
    std::string outer_;
  };

  const std::vector<std::string>& notes() const { return notes_; }
  const std::vector<std::string>& warnings() const { return warnings_; }
  /// In order of first use.
  const std::vector<std::pair<std::string, double>>& stage_seconds() const { return seconds_; }

 private:
  void say(const std::string& text) const;
  /// Books the time so far to the current stage, and returns that stage's name.
  std::string switch_stage(std::string name);

  bool speaks_;
  std::vector<std::string> notes_;
  std::vector<std::string> warnings_;
  std::vector<std::pair<std::string, double>> seconds_;
  std::string stage_;
  Clock::time_point stage_start_ = Clock::now();
  Clock::time_point last_progress_ = Clock::now();
};

}  // namespace priorgraph::parallel
