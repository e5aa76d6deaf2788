//===- NumPyTest.cpp - Tests of .npy files and .npz archives --------------===//

#include "tile/Support/Npz.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"

#include <gmock/gmock.h>

#include <fstream>
#include <numeric>
#include <random>

using namespace tile;
using testing::ElementsAre;
using testing::HasSubstr;

static std::string makeFile(const std::string &table, const std::string &data) {
  return std::string("\x93NUMPY\x01\x00", 8) + static_cast<char>(table.size()) +
         '\0' + table + data;
}

static std::string getError(llvm::Expected<NpyArray> array) {
  return llvm::toString(array.takeError());
}

static std::string makeTemporaryPath() {
  llvm::SmallString<64> path;
  llvm::sys::fs::createUniquePath("tile-%%%%%%%%", path, /*MakeAbsolute=*/true);
  return path.str().str();
}

TEST(Npy, RoundTrips) {
  std::string path = makeTemporaryPath();
  llvm::FileRemover remover(path);
  NpyHeader header{{NpyType::Float, 2}, {3}};
  std::vector<char> data = {1, 2, 3, 4, 5, 6};
  llvm::cantFail(writeNpy(path, header, data));
  NpyArray array = llvm::cantFail(readNpy(path));
  EXPECT_EQ(array.header.describe(), "float16[3]");
  EXPECT_EQ(array.data, data);
  EXPECT_EQ(header.encode().size() % 64, 0U);
}

TEST(Npy, NamesWhatIsWrong) {
  auto decode = [](const std::string &type, const std::string &shape) {
    return getError(decodeNpy(
        makeFile("{'descr': " + type +
                     ", 'fortran_order': False, 'shape': " + shape + "}",
                 "1234")));
  };
  EXPECT_EQ(decode("'<i4'", "()"), "");
  EXPECT_THAT(decode("'|O'", "(1,)"), HasSubstr("dtype '|O'"));
  EXPECT_THAT(decode("[('a', '<i4')]", "(1,)"), HasSubstr("records"));
  EXPECT_THAT(decode("'<i4'", "(2,)"), HasSubstr("array of int32[2]"));
  EXPECT_THAT(decode("'<i4'", "(4611686018427387905,)"), HasSubstr("4 bytes"));
  EXPECT_THAT(decode("'<i4'", "(-1,)"), HasSubstr("malformed"));
  EXPECT_THAT(getError(decodeNpy("1,2,3,4,5")), HasSubstr("not an .npy"));
}

TEST(Npz, ReadsEveryFormThatNumPyWrites) {
  std::vector<int32_t> expected(24);
  std::iota(expected.begin(), expected.end(), 0);
  for (const char *path :
       {TILE_TEST_INPUTS "/stored.npz", TILE_TEST_INPUTS "/zip64.npz"}) {
    NpzReader reader = llvm::cantFail(NpzReader::open(path));
    EXPECT_THAT(reader.getNames().vec(),
                ElementsAre("plain", "fortran", "big"));
    for (const std::string &name : reader.getNames()) {
      NpyArray array = llvm::cantFail(reader.read(name));
      EXPECT_EQ(array.header.describe(), "int32[2, 3, 4]");
      EXPECT_EQ(array.getValues<int32_t>().vec(), expected) << name;
    }
    EXPECT_THAT(getError(reader.read("other")), HasSubstr("no array 'other'"));
  }
}

TEST(Npz, RoundTripsAndNoticesDamage) {
  std::string path = makeTemporaryPath();
  llvm::FileRemover remover(path);
  std::vector<int32_t> large(700001);
  std::iota(large.begin(), large.end(), -5);
  NpzWriter writer;
  writer.add("large", large);
  writer.add("empty", std::vector<float>(), {0, 3});
  writer.addScalar<int64_t>("scalar", -7);
  llvm::cantFail(writer.write(path));

  NpzReader reader = llvm::cantFail(NpzReader::open(path));
  EXPECT_EQ(llvm::cantFail(reader.read("large")).getValues<int32_t>().vec(),
            large);
  EXPECT_EQ(llvm::cantFail(reader.read("empty")).header.describe(),
            "float32[0, 3]");
  NpyArray scalar = llvm::cantFail(reader.read("scalar"));
  EXPECT_EQ(scalar.header.describe(), "int64[]");
  EXPECT_EQ(scalar.getValues<int64_t>()[0], -7);

  std::fstream(path, std::ios::in | std::ios::out).seekp(5000) << "damage";
  EXPECT_THAT(getError(llvm::cantFail(NpzReader::open(path)).read("large")),
              HasSubstr("array 'large'"));
}

/// Bytes that are deflated with matches, without them, and both ways.
static std::vector<std::vector<uint8_t>> makeSamples() {
  std::mt19937 random(0);
  std::geometric_distribution<int> skewed(0.5);
  std::vector<std::function<int(int)>> kinds = {
      [&](int) { return random(); },
      [&](int) { return 2 + random() % 2; },
      [&](int) { return skewed(random); },
      [&](int i) { return i % 997; },
      [&](int i) { return i % 50'000 ? skewed(random) : random(); },
      [&](int i) { return i / 300'000 % 2 ? random() : 0; }};
  std::vector<std::vector<uint8_t>> samples;
  for (int size : {1, 129, 16'384, 16'385, 262'144, 700'003})
    for (const auto &kind : kinds) {
      std::vector<uint8_t> &sample = samples.emplace_back();
      for (int i = 0; i < size; ++i)
        sample.push_back(kind(i));
    }
  return samples;
}

static std::string makeArchive(ArrayRef<uint8_t> values) {
  NpzWriter writer;
  writer.add("a", values.vec());
  std::string bytes;
  llvm::raw_string_ostream stream(bytes);
  writer.write(stream);
  return bytes;
}

static llvm::Expected<NpyArray> readArchive(StringRef bytes) {
  return llvm::cantFail(
             NpzReader::open(llvm::MemoryBuffer::getMemBufferCopy(bytes)))
      .read("a");
}

TEST(Npz, InflatesInPiecesAndAsOneStream) {
  for (const std::vector<uint8_t> &sample : makeSamples()) {
    std::string bytes = makeArchive(sample);
    EXPECT_EQ(llvm::cantFail(readArchive(bytes)).getValues<uint8_t>().vec(),
              sample);
    // Without the index of its pieces, a member goes through zlib.
    size_t extra = bytes.rfind("a.npy") + 5;
    ASSERT_EQ(bytes.substr(extra, 2), sample.size() > 129 ? "TS" : "PK");
    bytes[extra + 1] = 'K';
    EXPECT_EQ(llvm::cantFail(readArchive(bytes)).getValues<uint8_t>().vec(),
              sample);
  }
}

TEST(Npz, ShrinksRandomAndRepeatedBytes) {
  std::mt19937 random(0);
  std::vector<uint8_t> bits(1 << 20), ramps(bits.size());
  for (auto [i, bit] : llvm::enumerate(bits))
    std::tie(bit, ramps[i]) = std::pair(random() % 2, i);
  EXPECT_LT(makeArchive(bits).size(), bits.size() / 5);
  EXPECT_LT(makeArchive(ramps).size(), ramps.size() / 20);
}
