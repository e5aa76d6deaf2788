//===- PackageTest.cpp - Writing, reading and verifying packages ----------===//

#include "TestPackage.h"

#include <gmock/gmock.h>

using namespace tile;
using namespace tile::test;
using testing::HasSubstr;

static std::string write(const Package &package) {
  std::string bytes;
  llvm::raw_string_ostream os(bytes);
  writePackage(package, os);
  return bytes;
}

static std::string getReadError(StringRef bytes) {
  return llvm::toString(readPackage(bytes).takeError());
}

static std::string verifyWith(function_ref<void(Package &)> change) {
  Package package = makePackage();
  change(package);
  return llvm::toString(package.verify());
}

TEST(Package, SurvivesARoundTrip) {
  Package package = makePackage();
  Binding &constant = package.weights[0];
  constant.position.reset();
  constant.view = View({2, 18}).transpose({1, 0}).reshape({3, 12});
  constant.data.assign(3 * kBytes, 7);
  constant.fp8Scale = -4;
  constant.fanIn = 6;
  package.inputs[0].indexBound = 10;
  package.debug.buffers = {{"x", "a.mlir:2:3", "!x", 0, 1, {{4, 2, kData, 8}}}};
  package.debug.grids = {"4x92x4/4x1"};
  package.debug.steps[1].tensors = {"x", "w"};
  package.debug.steps[1].grids = {0};
  package.entries = {{"only", {1, 0}, {0}}};
  package.state = {package.inputs[0]};
  package.state[0].position.reset();
  package.state[0].slices.clear();
  package.outputs[0].name = "";

  std::string bytes = write(package);
  Package read = cantFail(readPackage(bytes));
  EXPECT_TRUE(read == package);
  EXPECT_TRUE(write(read) == bytes);
}

TEST(Package, HoldsEqualDataOnce) {
  Package package = makePackage();
  constexpr uint32_t kTableBytes = 4096;
  for (TileImage &image : package.tiles)
    image.segments.push_back({SegmentKind::Tables, 0x70000, kTableBytes,
                              std::vector<uint8_t>(kTableBytes, 7)});
  Package read = cantFail(readPackage(write(package)));
  EXPECT_TRUE(read == package);
  EXPECT_EQ(read.tiles[0].segments.back().data.data(),
            read.tiles[1].segments.back().data.data());
}

TEST(Package, TellsItsVersion) {
  EXPECT_EQ(getPackageVersion(write(makePackage())), kPackageVersion);
  EXPECT_FALSE(getPackageVersion("func.func @main()"));
}

TEST(Package, RefusesEveryTruncationAndDamagedByte) {
  Package small = makePackage();
  small.idleImage.clear();
  std::string bytes = write(small);
  EXPECT_EQ(getReadError(""), "not a package");
  EXPECT_EQ(getReadError("func.func @main()"), "not a package");
  EXPECT_THAT(getReadError(bytes + "\n"), HasSubstr("bytes follow its end"));
  for (size_t size = 1; size < bytes.size(); ++size)
    ASSERT_THAT(getReadError(bytes.substr(0, size)), HasSubstr("truncated"));
  for (size_t offset = 0; offset < bytes.size(); ++offset) {
    std::string damaged = bytes;
    damaged[offset] ^= 1 << offset % 8;
    ASSERT_NE(getReadError(damaged), "") << "byte " << offset;
  }
}

TEST(Package, NamesAnotherTarget) {
  std::string bytes = write(makePackage());
  bytes.replace(bytes.find("ipu21"), 5, "ipu99");
  EXPECT_THAT(getReadError(bytes), HasSubstr("has target 'ipu99'"));
}

static size_t findVersion(StringRef bytes) {
  return bytes.find(
      std::string{char(kPackageVersion), char(kPackageVersion >> 8), 0, 0});
}

TEST(Package, RefusesThatOfAnotherCompiler) {
  std::string bytes = write(makePackage());
  bytes.replace(findVersion(bytes), 4, 4, 0);
  EXPECT_FALSE(getPackageVersion(bytes));
  EXPECT_THAT(getReadError(bytes), HasSubstr("comes from another compiler"));
}

TEST(Package, NamesWhatReadsAnEarlierVersion) {
  std::string bytes = write(makePackage());
  --bytes.at(findVersion(bytes));
  EXPECT_THAT(getReadError(bytes), HasSubstr("with readUpgradedPackageFile"));
}

TEST(Package, VerifiesTheMemoryMap) {
  auto withData = [](uint32_t address) {
    return verifyWith([&](Package &package) {
      package.tiles[0].segments.push_back({SegmentKind::Data, address, 16});
    });
  };
  EXPECT_EQ(withData(0x70000), "");
  EXPECT_THAT(withData(kData + 8), HasSubstr("segments overlap"));
  EXPECT_THAT(withData(kRows + 0x1000), HasSubstr("both code and data"));
  EXPECT_THAT(withData(kLoadableEnd - 8), HasSubstr("lies outside"));
  EXPECT_THAT(withData(kRuntimeStateBegin), HasSubstr("runtime's state"));
  EXPECT_THAT(verifyWith([](Package &p) { p.debug.steps[0].grids = {1}; }),
              HasSubstr("a step names grid 1, which does not exist"));
  EXPECT_THAT(verifyWith([](Package &p) { p.debug.routines.pop_back(); }),
              HasSubstr("cannot hold routine 3"));
  EXPECT_THAT(
      verifyWith([](Package &p) { p.tiles[0].segments[0].address = 0x59000; }),
      HasSubstr("code in the stacks' element"));
  EXPECT_THAT(verifyWith([](Package &p) { p.tiles.push_back(p.tiles[0]); }),
              HasSubstr("two images"));
}

TEST(Package, VerifiesTheCalls) {
  auto withExchange = [](function_ref<void(HostExchange &)> change) {
    return verifyWith([&](Package &package) { change(package.hostExchange); });
  };
  auto withInput = [&](function_ref<void(HostFile &)> change) {
    return withExchange([&](HostExchange &e) { change(e.calls.back().input); });
  };
  EXPECT_THAT(withExchange([](HostExchange &e) { e.pages[1].index = 0; }),
              HasSubstr("two host pages have the index 0"));
  EXPECT_THAT(withExchange([](HostExchange &e) { e.pages[1].size = -1; }),
              HasSubstr("the host pages have more than"));
  EXPECT_THAT(withExchange([](HostExchange &e) { e.attachOrder = {7}; }),
              HasSubstr("host page 7 is attached but does not exist"));
  EXPECT_THAT(withExchange([](HostExchange &e) { e.commandOffset = 4093; }),
              HasSubstr("the command word lies outside"));
  EXPECT_THAT(
      withExchange([](HostExchange &e) { e.calls.push_back(e.calls[0]); }),
      HasSubstr("two calls are named"));
  EXPECT_THAT(withExchange([](HostExchange &e) {
                e.calls.push_back({.name = "other", .number = 1});
              }),
              HasSubstr("it runs entry 1, which does not exist"));
  EXPECT_THAT(withInput([](HostFile &f) { f.parts.back().index = 9; }),
              HasSubstr("is not what it names"));
  EXPECT_THAT(withInput([](HostFile &f) {
                f.parts.back().kind = FilePart::Kind::Status;
              }),
              HasSubstr("holds what only tiles give"));
  EXPECT_THAT(withInput([](HostFile &f) { f.slices[0].pageOffset = -1; }),
              HasSubstr("outside its page or its file"));
  EXPECT_THAT(withInput([](HostFile &f) { f.slices.clear(); }),
              HasSubstr("its slices end at 0"));
  EXPECT_THAT(withInput([](HostFile &f) {
                f.batchEnds.insert(f.batchEnds.begin(), 0);
              }),
              HasSubstr("a batch has no slice"));
  EXPECT_THAT(withInput([](HostFile &f) { f.batchEnds.clear(); }),
              HasSubstr("its batches have 0"));
}

/// Provides the weights as the roots of a source.
static void addRecipe(Package &package) {
  using Kind = RecipeStep::Kind;
  Binding &weights = package.weights[0];
  weights.position.reset();
  RecipeStep step{.type = weights.hostType,
                  .shape = Shape(weights.getHostShape()),
                  .text = "squares"};
  package.recipe.assign(3, step);
  package.recipe[1].kind = Kind::Body;
  package.recipe[1].operands = {0};
  package.recipe[1].body = {.steps = {{"math.sqrt", step.type, {0}}},
                            .results = {1}};
  package.recipe[2].kind = Kind::Provide;
  package.recipe[2].operands = {1};
  package.recipe[2].text = weights.name;
}

TEST(Package, KeepsItsRecipeAndPasses) {
  Package package = makePackage();
  addRecipe(package);
  package.passes = {5, 2, {0}, {0}};
  EXPECT_TRUE(cantFail(readPackage(write(package))) == package);
}

TEST(Package, VerifiesItsRecipe) {
  auto withRecipe = [](function_ref<void(Recipe &)> change) {
    return verifyWith([&](Package &package) {
      addRecipe(package);
      change(package.recipe);
    });
  };
  EXPECT_EQ(withRecipe([](Recipe &) {}), "");
  using Kind = RecipeStep::Kind;
  for (auto damage : std::initializer_list<void (*)(Recipe &)>{
           [](Recipe &r) { r[1].operands = {1}; },
           [](Recipe &r) { r[1].operands = {7}; },
           [](Recipe &r) { r[1].shape.back() += 1; },
           [](Recipe &r) { r[1].shape.back() = -1; },
           [](Recipe &r) { r[1].type = ScalarType::I32; },
           [](Recipe &r) { r[1].body.steps[0].op = "func.call"; },
           [](Recipe &r) { r[1].body.steps[0].op = "math.ctlz"; },
           [](Recipe &r) { r[1].body.steps[0].operands = {1}; },
           [](Recipe &r) { r[1].body.steps[0].operands = {0, 0}; },
           [](Recipe &r) { r[1].body.results = {2}; },
           [](Recipe &r) { r[1].body.extents = {4}; },
           [](Recipe &r) { r[1].kind = Kind::Constant; },
           [](Recipe &r) { r[1].kind = Kind::Iota; },
           [](Recipe &r) { r[1].kind = Kind::View; },
           [](Recipe &r) { r[1].kind = Kind::Contract; },
           [](Recipe &r) { r[1].kind = Kind::Gather; },
           [](Recipe &r) { r[1].kind = Kind::Assert; }})
    EXPECT_EQ(withRecipe(damage),
              "step 1 of the recipe does not suit its operands");
  EXPECT_THAT(withRecipe([](Recipe &r) { r.push_back(r[2]); }),
              HasSubstr("provides 'w' twice"));
  EXPECT_THAT(withRecipe([](Recipe &r) {
                for (RecipeStep &step : r)
                  step.shape.back() += 1;
              }),
              HasSubstr("is not what the recipe provides"));
}

TEST(Package, VerifiesItsPasses) {
  auto withPasses = [](const BatchPasses &passes) {
    return verifyWith([&](Package &package) { package.passes = passes; });
  };
  for (const BatchPasses &passes :
       {BatchPasses{2, 0}, BatchPasses{2, 3}, BatchPasses{kMostPasses + 1, 1}})
    EXPECT_THAT(withPasses(passes), HasSubstr("cannot run in passes"));
  // No such dimension, no whole slices, and a parameter.
  for (const BatchPasses &passes :
       {BatchPasses{2, 1, {9}}, BatchPasses{11, 7, {}, {0}},
        BatchPasses{2, 1, {0, 0}}})
    EXPECT_THAT(withPasses(passes), HasSubstr("has no batch in dimension"));
}

TEST(Package, VerifiesBindings) {
  EXPECT_THAT(verifyWith([](Package &p) { p.weights[0].members = 2; }),
              HasSubstr("different shapes"));
  EXPECT_THAT(verifyWith([](Package &p) { p.weights[0].slices.pop_back(); }),
              HasSubstr("do not cover"));
  EXPECT_THAT(verifyWith([](Package &p) { p.weights[0].data.resize(3); }),
              HasSubstr("do not match its shape"));
  EXPECT_THAT(
      verifyWith([](Package &p) { p.inputs[0].slices[0].address = kRows; }),
      HasSubstr("outside data memory"));
  EXPECT_THAT(verifyWith([](Package &p) { p.inputs.push_back(p.inputs[0]); }),
              HasSubstr("overlap"));
  EXPECT_THAT(verifyWith([](Package &p) { p.outputs[0].slices.clear(); }),
              HasSubstr("is on no tile"));
  EXPECT_THAT(
      verifyWith([](Package &p) { p.outputs[0].layout.dims[0].pad = 1 << 29; }),
      HasSubstr("more than the card holds"));
}

TEST(Package, VerifiesWhatProfilesIndexBy) {
  EXPECT_THAT(verifyWith([](Package &p) {
                p.debug.buffers = {{.extents = {{4, INT_MAX, kData, 8}}}};
              }),
              HasSubstr("outside the card"));
}
