#include "support/support.hpp"

#include <cstdlib>
#include <fstream>

#include <gtest/gtest.h>

#include "priorgraph/parallel/session.hpp"

namespace priorgraph::testing {
namespace {
const parallel::Comm* all_ranks = nullptr;
}

const parallel::Comm& world() { return *all_ranks; }

ScratchFolder::ScratchFolder() {
  std::string name = std::filesystem::temp_directory_path() / "priorgraph-test-XXXXXX";
  world().agree([&] {
    if (world().is_root() && mkdtemp(name.data()) == nullptr) throw std::runtime_error(name);
  });
  world().broadcast(name);
  folder_ = name;
}

ScratchFolder::~ScratchFolder() {
  world().barrier();
  std::error_code ignored;
  if (world().is_root()) std::filesystem::remove_all(folder_, ignored);
}

std::string ScratchFolder::write(const std::string& name, const std::string& content) const {
  world().barrier();
  if (world().is_root()) {
    std::filesystem::create_directories((folder_ / name).parent_path());
    std::ofstream(path(name), std::ios::binary) << content;
  }
  world().barrier();
  return path(name);
}

std::string shared_data(const std::string& name) {
  const auto path = std::filesystem::path(PRIORGRAPH_SHARED_DATA) / name;
  return std::filesystem::exists(path) ? path.string() : "";
}

}  // namespace priorgraph::testing

int main(int argc, char** argv) {
  ::testing::InitGoogleTest(&argc, argv);
  return priorgraph::parallel::run_session([](const priorgraph::parallel::Comm& comm) {
    priorgraph::testing::all_ranks = &comm;
    return comm.max(RUN_ALL_TESTS());
  });
}
