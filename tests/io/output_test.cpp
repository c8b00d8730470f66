#include "priorgraph/io/output.hpp"

#include <fstream>
#include <set>
#include <sstream>

#include <gmock/gmock.h>

#include "priorgraph/io/parts.hpp"
#include "support/refusal.hpp"
#include "support/support.hpp"

namespace priorgraph::io {
namespace {

using ::testing::HasSubstr;
using testing::refusal;
using testing::ScratchFolder;
using testing::world;
using Names = std::set<std::string>;

std::string content_of(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

Names names_in(const std::string& folder) {
  world().barrier();
  Names names;
  for (const auto& entry : std::filesystem::directory_iterator(folder))
    names.insert(entry.path().filename());
  world().barrier();
  return names;
}

TEST(OutputFolder, AppearsOnlyOnCommit) {
  const ScratchFolder scratch;
  {
    const OutputFolder abandoned(world(), scratch.path("deep/out/"), {"a"}, {});
    write_in_rank_order(world(), abandoned.file("a"), "x");
  }
  EXPECT_EQ(names_in(scratch.path("")), Names{});

  OutputFolder folder(world(), scratch.path("deep/out/"), {"a"}, {});
  write_in_rank_order(world(), folder.file("a"), std::to_string(world().rank()));
  folder.commit();
  EXPECT_EQ(names_in(scratch.path("")), Names{"deep"});
  EXPECT_EQ(content_of(scratch.path("deep/out/a")), std::string("012").substr(0, world().size()));
}

TEST(OutputFolder, ReplacesOnlyResultsAndOnlyByForce) {
  const ScratchFolder scratch;
  const std::string path = scratch.path("out");
  scratch.write("out/notes", "mine");
  EXPECT_EQ(refusal([&] { OutputFolder(world(), path, {"a", "b"}, {}); }), "accepted");
  const std::string earlier = scratch.write("out/b", "old");
  EXPECT_THAT(refusal([&] { OutputFolder(world(), path, {"a", "b"}, {}); }), HasSubstr("--force"));
  EXPECT_THAT(refusal([&] {
                OutputFile(world(), earlier, {true, {path + "/../out/b"}});
              }),
              HasSubstr("is an input"));
  EXPECT_THAT(refusal([&] { OutputFile(world(), path, {true}); }), HasSubstr("not a regular file"));
  EXPECT_THAT(refusal([&] { OutputFolder(world(), earlier + "/below", {"a"}, {true}); }),
              HasSubstr("cannot write"));

  OutputFolder folder(world(), path, {"a", "b"}, {true});
  write_in_rank_order(world(), folder.file("a"), "new");
  EXPECT_EQ(content_of(earlier), "old");
  folder.commit();
  EXPECT_EQ(names_in(path), (Names{"a", "notes"}));
}

TEST(Output, ReportsAFullDiskOnEveryRank) {
  EXPECT_THROW(
      write_in_rank_order(world(), "/dev/full", world().rank() == world().size() - 1 ? "x" : ""),
      std::runtime_error);
}

Parts example_parts() {
  Parts parts("graph");
  parts.put("layer/1/weights", compute::Matrix(2, 3, 0.5F));
  parts.put("layer/none", std::vector<Index>{});
  parts.put("types", std::vector<std::string>{"β cell", "", "T"});
  parts.put("note", "text");
  parts.put("rate", 0.1);
  parts.put("seed", ~std::uint64_t{0});
  parts.put("sample", compute::SparseRows{4, {0, 1, 1}, {3}, {2.F}});
  return parts;
}

std::string saved(const ScratchFolder& scratch, const Parts& parts) {
  const std::string path = scratch.path("rank" + std::to_string(world().rank()));
  save_parts(path, parts);
  return content_of(path);
}

TEST(Parts, ComeBackAsTheyWerePut) {
  const ScratchFolder scratch;
  const std::string bytes = saved(scratch, example_parts());
  const Parts parts = load_parts(world(), scratch.write("model.h5", bytes));
  EXPECT_EQ(parts.kind(), "graph");
  EXPECT_TRUE(parts.arrays() == example_parts().arrays());
  EXPECT_EQ(saved(scratch, parts), bytes);
  EXPECT_EQ(parts.get<compute::Matrix>("layer/1/weights"), compute::Matrix(2, 3, 0.5F));
  EXPECT_EQ(parts.get<std::uint64_t>("seed"), ~std::uint64_t{0});
  EXPECT_EQ(parts.get<compute::SparseRows>("sample").row_indices(0)[0], 3);
  EXPECT_TRUE(parts.has("layer") && !parts.has("lay"));
  EXPECT_THAT(refusal([&] { parts.get<int>("absent"); }), HasSubstr("model.h5: lacks the part"));
  EXPECT_THAT(refusal([&] { parts.get<int>("note"); }), HasSubstr("inconsistent in 'note'"));
}

TEST(Parts, AreNeverReadWronglyFromADamagedFile) {
  const ScratchFolder scratch;
  const std::string bytes = saved(scratch, example_parts());
  const std::string path = scratch.path("damaged" + std::to_string(world().rank()));
  int refused = 0;
  for (std::size_t at = world().rank(); at < bytes.size(); at += 37) {
    std::string damaged = bytes;
    damaged[at] ^= 0x10;
    write_file(path, damaged);
    const auto load = [&] {
      EXPECT_TRUE(load_parts(parallel::Comm::self(), path).arrays() == example_parts().arrays());
    };
    refused += refusal(load) == "accepted" ? 0 : 1;
  }
  EXPECT_GT(refused, 50);
  EXPECT_THAT(refusal([&] { load_parts(world(), scratch.write("cut", bytes.substr(0, 900))); }),
              HasSubstr("truncated"));
  EXPECT_THAT(refusal([&] { load_parts(world(), scratch.write("text", "a,b\n")); }),
              HasSubstr("not an HDF5 file"));
}

}  // namespace
}  // namespace priorgraph::io
