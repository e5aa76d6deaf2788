//===- ExchangeJsonTest.cpp - The PROBLEM and ROWS files ------------------===//

#include "tile/Target/Machine/ExchangeJson.h"

#include "llvm/Support/FileSystem.h"
#include "gmock/gmock.h"

#include <filesystem>

using namespace tile;
using testing::HasSubstr;

static std::string getProblemFailure(const std::string &transfer) {
  return llvm::toString(
      parseProblem(R"({"tiles": 4, "phases": [{"name": "p", "transfers": [
        {"source": 0, "source_addresses": [393216, 393224],
         "destinations": [[1, 524288]], "words": 1}, {)" +
                   transfer + "}]}]}")
          .takeError());
}

static std::string getRowsFailure(const std::string &rows) {
  return llvm::toString(
      parseRows(R"({"phases": [{"rows": {)" + rows + "}}]}").takeError());
}

TEST(ExchangeJson, FilesRoundTrip) {
  ExchangeProblem problem{
      8,
      {{"a \"quoted\" name",
        3,
        {{0, 4, {0x60000, 64}, {{1, 0x80000}, {2, 0x80010}}},
         {1,
          2,
          AddressSequence::get({0x60000, 0x70000, 0x68000}),
          {{0, 0x90000}}},
         {2, 1, {0x60000}, {{3, 0x80000}}}}},
       {}}};
  std::vector<PhaseRows> rows = {
      {{3, 0x5C000, {1, 0xFFFFFFFF}, {8, 16}, 0x80000, {{1, {5, 6}}}},
       {10, 0x5C008, {7}}},
      {}};
  for (StringRef suffix : {"json", "json.gz"}) {
    llvm::SmallString<64> path;
    ASSERT_FALSE(llvm::sys::fs::createTemporaryFile("exchange", suffix, path));
    llvm::cantFail(writeProblem(problem, path));
    EXPECT_EQ(llvm::cantFail(readProblem(path)), problem);
    llvm::cantFail(writeRows(rows, path));
    EXPECT_EQ(llvm::cantFail(readRows(path)), rows);
    std::filesystem::resize_file(path.c_str(), 40);
    EXPECT_THAT(llvm::toString(readRows(path).takeError()),
                HasSubstr(suffix == "json" ? "parse error" : "ends too soon"));
    std::filesystem::remove(path.c_str());
  }
}

TEST(ExchangeJson, SkipsUnknownMembers) {
  EXPECT_EQ(llvm::cantFail(parseProblem(
                R"({"note": {"tiles": [-1.5, null, {}]}, "phases": [],
                    "tiles": 2})")),
            ExchangeProblem{2});
}

TEST(ExchangeJson, NamesTheBadTransfer) {
  std::string place = "phase 0 \"p\": transfer 1: ";
  std::string from = R"("source": 0, "source_addresses": [393216], )";
  for (const auto &[transfer, message] :
       std::vector<std::array<std::string, 2>>{
           {from + R"("destinations": [[1, 524288]])", "\"words\" is missing"},
           {from + R"("source": 1)", "\"source\" is given twice"},
           {from + R"("words": -1)", "expected an integer"},
           {from + R"("destinations": [1])",
            "expected a list in \"destinations\", but found 1"},
           {from + R"("destinations": [[1]])", "a destination must be"},
           {from + R"("destinations": [], "words": 1)", "it has no destin"},
           {from + R"("destinations": [[1, 524288]], "words": 0)",
            "it has no w"},
           {from + R"("destinations": [[4, 524288]], "words": 1)",
            "destination tile 4 does not exist"},
           {from + R"("destinations": [[1, 524290]], "words": 1)",
            "destination address 0x80002 is not a multiple of 4"},
           {from + R"("destinations": [[1, 950268]], "words": 2)",
            "2 words at destination address 0xe7ffc leave SRAM"},
           {R"("source_addresses": [1, 2, 3])", "it has 3 source addresses"}})
    EXPECT_THAT(getProblemFailure(transfer), HasSubstr(place + message));
}

TEST(ExchangeJson, NamesTheBadRow) {
  std::string row = R"("7": {"address": 0, "words": [1])";
  EXPECT_EQ(getRowsFailure(row + "}, " + row + "}"),
            "phase 0: tile 7 has two rows");
  EXPECT_EQ(getRowsFailure(
                row + R"(, "patches": [{"word_offset": 1, "values": [0]}]})"),
            "phase 0: tile 7: a patch names word 1 of 1");
  EXPECT_EQ(getRowsFailure(R"("x": {})"),
            "phase 0: \"x\" is not a tile number");
}
