//===- UniverseTest.cpp - Tests of generators, geometry and the library ---===//

#include "tile/Universe/Universe.h"

#include "tile/Universe/Geometry.h"
#include "tile/Universe/Json.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"

#include <gmock/gmock.h>

using namespace tile;
using namespace tile::universe;
using testing::ElementsAre;

TEST(Pcg64, DrawsAsNumPyDoes) {
  Pcg64 generator = Pcg64::fromSeed(914100);
  EXPECT_EQ(static_cast<uint64_t>(generator.state), 0xb7aeb99802cf2a96U);
  std::vector<uint32_t> values(4);
  generator.drawBelow(645120, values);
  EXPECT_THAT(values, ElementsAre(68884, 644685, 241822, 556315));
}

TEST(Pcg64, DoesNotDependOnHowDrawsAreBatched) {
  for (size_t count : {1, 2, 5, 8, 128, 129, 193, 9001, 9002}) {
    // A quarter of the draws below the first are rejected, and 1% below the
    // second.
    uint32_t bound = count % 2 ? 3U << 30 : 425'000'000;
    Pcg64 batched = Pcg64::fromSeed(count), single = batched, skipped = batched;
    std::vector<uint32_t> together(count), apart(count);
    batched.drawBelow(bound, together);
    for (uint32_t &value : apart)
      single.drawBelow(bound, value);
    skipped.skipBelow(bound, count);
    EXPECT_EQ(together, apart);
    EXPECT_TRUE(batched == single && batched == skipped) << count;
  }
}

TEST(Pcg64, SkipsAsItDraws) {
  Pcg64 drawn = Pcg64::fromSeed(5), skipped = drawn;
  for (int64_t count : {0, 1, 0, 1, 2, 3, 3, 4, 1000, 4097, 2}) {
    std::vector<uint32_t> values(count);
    drawn.draw(values);
    skipped.skip(count);
    EXPECT_TRUE(drawn == skipped) << count;
  }
}

TEST(BoundedDraws, SlabsMakeUpOneCall) {
  // Level 10's bound rejects 7.7% of the draws.
  constexpr uint32_t bound = 660602880;
  for (int64_t slabSize : {1, 2, 7, 1000, 5000}) {
    Pcg64 generator = Pcg64::fromSeed(slabSize);
    std::vector<uint32_t> whole(3001), inSlabs(whole.size());
    BoundedDraws draws(generator, bound, std::ssize(whole), slabSize);
    generator.drawBelow(bound, whole);
    ArrayRef<int64_t> starts = draws.getStarts();
    for (int64_t slab = 0; slab < draws.getNumSlabs(); ++slab)
      draws.getGenerator(slab).drawBelow(
          bound, MutableArrayRef(inSlabs).slice(
                     starts[slab], starts[slab + 1] - starts[slab]));
    EXPECT_EQ(inSlabs, whole) << slabSize;
    EXPECT_TRUE(draws.getEnd() == generator) << slabSize;
  }
}

TEST(PythonRandom, DrawsAsCPythonDoes) {
  PythonRandom generator(7);
  std::vector<uint32_t> values;
  for (uint32_t bound = 240; bound > 234; --bound)
    values.push_back(generator.drawBelow(bound));
  EXPECT_THAT(values, ElementsAre(82, 38, 101, 166, 12, 18));
}

TEST(Geometry, GluesTheExpectedPorts) {
  Geometry geometry(1);
  std::vector<int> usage(oph::kPortsPerCarrier);
  for (const oph::SeamSites &seam : geometry.glue)
    for (int32_t port : {seam.a, seam.b})
      ++usage[port % oph::kPortsPerCarrier];
  EXPECT_THAT(usage, ElementsAre(52, 36, 52, 36, 0, 0, 0, 0, 32, 0, 32, 0));
  EXPECT_NEAR(geometry.spacing, 0.3493201435085742, 1e-14);
}

TEST(Json, KeepsWideIntegersExact) {
  Pcg64 written = Pcg64::fromSeed(3), read;
  std::string text = printJson(written);
  EXPECT_THAT(text, testing::ContainsRegex("\"inc\": [0-9]{30,},"));
  llvm::cantFail(parseJson(text)).get_to(read);
  EXPECT_TRUE(read == written);

  StringRef quoted = R"("\" 123456789012345678901234567890")";
  EXPECT_EQ(printJson(llvm::cantFail(parseJson(quoted))), quoted.str() + "\n");
}

// The digests in stored runs are taken over this spelling.
TEST(Json, KeepsItsSpelling) {
  StringRef text = R"({
 "a": [
  1.1000000000000001,
  2,
  -0,
  1e+100,
  -340282366920938463463374607431768211455
 ],
 "b": {},
 "c": "\u0008\u000c\t\n\r\"\\/é",
 "d": []
}
)";
  EXPECT_EQ(printJson(llvm::cantFail(parseJson(text))), text);
  EXPECT_EQ(printJson({2.0, NAN, "\xFF"}), "[\n 2,\n null,\n \"\uFFFD\"\n]\n");
}

TEST(Json, CrossesARequest) {
  Json options = {{"level", int64_t{1} << 62},
                  {"vary", {{"x", {0.5, true, "a", nullptr}}}}};
  RunRequest request;
  request.setOptions(options);
  EXPECT_EQ(dumpJson(request.getOptions()), dumpJson(options));
}

TEST(Universe, StopsAndResumesAsALibrary) {
  llvm::SmallString<64> path;
  ASSERT_FALSE(llvm::sys::fs::createUniqueDirectory("tile-universe", path));
  llvm::scope_exit clean(
      [&] { EXPECT_FALSE(llvm::sys::fs::remove_directories(path)); });
  std::atomic<bool> stop = true;
  RunRequest request{llvm::json::Object{{"level", 0}, {"sweeps", 6}},
                     path.str().str()};
  request.stop = &stop;
  EXPECT_FALSE(llvm::cantFail(run(request)).isFinished());

  RunResult result = llvm::cantFail(run({.resume = request.out}));
  EXPECT_TRUE(result.isFinished());
  EXPECT_EQ(result.attempts, 6 * 630);
  EXPECT_THAT(llvm::cantFail(verify(path)).failures, testing::IsEmpty());

  request.options["colour"] = "red";
  EXPECT_EQ(llvm::toString(run(request).takeError()),
            "there is no option 'colour'");
}
