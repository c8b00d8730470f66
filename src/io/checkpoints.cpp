#include "priorgraph/io/checkpoints.hpp"

#include <atomic>
#include <csignal>
#include <stdexcept>

#include "priorgraph/parallel/error.hpp"

namespace priorgraph::io {
namespace {

namespace fs = std::filesystem;

std::atomic<int> stop_requested = 0;

void handle_stop_signals(void (*handler)(int)) {
  std::signal(SIGUSR1, handler);
  std::signal(SIGTERM, handler);
}

}  // namespace

Checkpoints::Checkpoints(parallel::Comm comm, fs::path folder,
                         std::function<std::string()> fingerprint,
                         std::chrono::duration<double> interval)
    : comm_(std::move(comm)),
      folder_(std::move(folder)),
      fingerprint_(std::move(fingerprint)),
      interval_(interval) {
  stop_requested = 0;
  handle_stop_signals([](int) { stop_requested = 1; });
}

Checkpoints::~Checkpoints() {
  if (comm_) handle_stop_signals(SIG_DFL);
}

const fs::path& Checkpoints::own_folder() {
  if (own_folder_.empty()) own_folder_ = folder_ / fingerprint_();
  return own_folder_;
}

bool Checkpoints::exists(const fs::path& path) const {
  std::error_code unreadable;
  return comm_->max<int>(comm_->is_root() && fs::exists(path, unreadable)) != 0;
}

std::optional<SavedStage> Checkpoints::find(const std::string& stage) {
  if (!comm_ || !exists(folder_)) return std::nullopt;
  const fs::path index = own_folder() / (stage + ".h5");
  if (!exists(index)) return std::nullopt;
  return SavedStage(*comm_, own_folder() / stage, load_parts(*comm_, index));
}

void Checkpoints::offer(const std::string& stage, const std::function<void(SavedStage&)>& fill) {
  if (!comm_) return;
  enum Urge { kNone, kSave, kSaveAndStop };
  const bool due = Clock::now() - last_saved_ >= interval_;
  const int urge = comm_->max<int>(stop_requested != 0 ? kSaveAndStop : due ? kSave : kNone);
  if (urge == kNone) return;
  const fs::path stem = own_folder() / stage;
  comm_->agree([&] {
    std::error_code error;
    if (comm_->is_root()) fs::create_directories(own_folder_, error);
    if (error) throw InputError(folder_, "cannot hold checkpoints: " + error.message());
  });
  SavedStage saved(*comm_, stem, Parts("checkpoint"));
  fill(saved);
  // The index appears last and whole, so a stage is saved entirely or not at all.
  comm_->agree([&] {
    if (!comm_->is_root()) return;
    save_parts(stem.string() + ".new", saved.shared());
    fs::rename(stem.string() + ".new", stem.string() + ".h5");
  });
  last_saved_ = Clock::now();
  if (urge == kSaveAndStop) {
    throw std::runtime_error("stopped by a signal; the work so far is in " + folder_.string() +
                             ", and the same command goes on from there");
  }
}

void Checkpoints::clear() {
  if (own_folder_.empty() || !comm_->is_root()) return;
  std::error_code kept;
  fs::remove_all(own_folder_, kept);
  // Fails, as it should, where other runs have checkpoints too.
  fs::remove(folder_, kept);
}

}  // namespace priorgraph::io
