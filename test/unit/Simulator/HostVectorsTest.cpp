//===- HostVectorsTest.cpp - The simulated host, on the peer's own words --===//

#include "Simulator/Host/Loader.h"

#include "tile/Support/Json.h"

#include "llvm/Support/MemoryBuffer.h"

#include <gmock/gmock.h>

using namespace tile;
using namespace tile::sim;
using testing::ElementsAre;

namespace {
class HostVectors : public testing::Test {
protected:
  void SetUp() override {
    const char *shared = std::getenv("TILE_SHARED_DIR");
    folder = (shared ? shared : "") + std::string("/c600/host-vectors/");
    if (!llvm::MemoryBuffer::getFile(folder + "index.json"))
      GTEST_SKIP() << "no shared folder";
  }

  Json read(StringRef name) const {
    auto file = llvm::MemoryBuffer::getFile(folder + name);
    return cantFail(parseJson((*file)->getBuffer()));
  }

  std::string folder;
};
} // namespace

static std::vector<uint32_t> getNumbers(const Json &list) { return list; }

static uint32_t getNumber(const Json &object, StringRef key) {
  return getInteger(getOptional(object, key)).value_or(0);
}

TEST_F(HostVectors, Headers) {
  for (const Json &entry : read("headers.json")) {
    if (entry.at("words").is_null())
      continue;
    std::vector<uint32_t> words = getNumbers(entry.at("words"));
    Expected<Packet> packet =
        decodePacket(getNumber(entry, "tile"), {words[0], words[1]});
    uint32_t offset = getNumber(entry, "host_offset");
    uint32_t bytes = getNumber(entry, "bytes");
    // The peer's encoder leaves this rule to its caller.
    if (offset % kSlotBytes + bytes > kSlotBytes) {
      EXPECT_NE(toString(packet.takeError()), "");
      continue;
    }
    ASSERT_EQ(toString(packet.takeError()), "");
    EXPECT_EQ(packet->isWrite, entry.at("kind") == "write");
    EXPECT_EQ(packet->hostOffset, offset);
    EXPECT_EQ(packet->bytes, bytes);
    EXPECT_TRUE(packet->isWrite ||
                packet->address == getNumber(entry, "address"));
  }
}

TEST_F(HostVectors, Owners) {
  for (const Json &fields : read("owners.json")) {
    int tile = fields[0];
    std::vector<uint32_t> request = getNumbers(fields[3]);
    EXPECT_EQ(getOwner(tile), fields[1].get<int64_t>());
    EXPECT_EQ(getHostMux(tile), fields[2].get<int64_t>());
    EXPECT_THAT(
        cantFail(decodeRequest(getOwner(tile), {request[0], request[1]})),
        ElementsAre(tile));
  }
}

/// Runs one of the peer's rows, from an element that no transfer touches.
static Expected<HostRow> runRow(const Json &row, const Sram &sram) {
  constexpr uint32_t kRow = 0x4D000;
  int tile = getNumber(row, "tile");
  llvm::copy(getNumbers(row.at("words")), sram.wordAt(tile, kRow));
  llvm::copy(getNumbers(row.at("table")),
             sram.wordAt(tile, getNumber(row, "table_address")));
  processor::Processor processor(sram.at(tile, kSramBegin),
                                 processor::Mode::Fast, /*onCard=*/true);
  processor.start(kRow, 0);
  EXPECT_EQ(processor.run({}, 100).kind, processor::Stop::Kind::Put);
  processor::Stop sync = processor.run({}, 100);
  return runHostRow({tile, kRow, sync.pc, sync.operand == 15, true}, sram,
                    processor);
}

TEST_F(HostVectors, RowsMoveTheirTransfers) {
  Sram sram = cantFail(Sram::allocate());
  std::vector<uint8_t> pages((1 + kNumTiles) * kSlotBytes);
  uint32_t counter = 0;
  for (StringRef name : {"transfers.json", "phases.json"})
    for (const Json &phase : read(name)) {
      SCOPED_TRACE(phase.at("name").get<std::string>());
      Batch batch{phase.at("direction") == "out", pages};
      std::vector<std::pair<ArrayRef<uint8_t>, ArrayRef<uint8_t>>> copies;
      for (const Json &transfer : phase.at("transfers")) {
        uint32_t offset = getNumber(transfer, "host_offset");
        uint32_t bytes = getNumber(transfer, "bytes");
        ASSERT_LE(offset + bytes, pages.size());
        uint8_t *onTile = sram.at(getNumber(transfer, "tile"),
                                  getNumber(transfer, "address"));
        std::generate_n(batch.isOutput ? onTile : &pages[offset], bytes,
                        [&] { return ++counter % 251; });
        batch.slices.emplace_back(offset, offset + bytes);
        copies.push_back({{onTile, bytes}, {&pages[offset], bytes}});
      }
      std::vector<HostRow> rows;
      for (const Json &row : phase.at("rows"))
        ASSERT_EQ(toString(runRow(row, sram).moveInto(rows.emplace_back())),
                  "");
      int64_t bytes = 0;
      ASSERT_EQ(toString(runHostPhase(rows, batch, sram).moveInto(bytes)), "");
      EXPECT_EQ(bytes, getTotalSize(batch.slices));
      for (auto [onTile, onHost] : copies)
        EXPECT_TRUE(onTile == onHost);
    }
}

static HostFile readFile(const Json &slices, const Json &batchEnds) {
  HostFile file{{{}}, {}, getNumbers(batchEnds)};
  for (const Json &slice : slices) {
    std::vector<uint32_t> fields = getNumbers(slice);
    file.slices.push_back({fields[0], fields[1], fields[2], fields[3]});
    file.parts[0].size =
        std::max<uint64_t>(file.parts[0].size, fields[2] + fields[3]);
  }
  return file;
}

namespace {
/// Notes, for each slice, the steps that had been taken when it was copied.
struct WatchedFile : InputFile {
  WatchedFile(ArrayRef<uint8_t> bytes, const HostFile &file)
      : InputFile(bytes), file(file) {}
  void prepare(size_t batch) override {
    copiedAfter.resize(file.batchEnds[batch], steps);
  }

  const HostFile &file;
  uint32_t steps = 0;
  std::vector<uint32_t> copiedAfter;
};
} // namespace

TEST_F(HostVectors, CopiesWhenThePeerDoes) {
  for (const Json &plan : read("plans.json")) {
    SCOPED_TRACE(plan.at("name").get<std::string>());
    const Json &given = plan.at("host_exchange");
    HostExchange exchange{.attachOrder = getNumbers(given.at("attachOrder"))};
    for (const Json &page : given.at("pages"))
      exchange.pages.push_back({getNumbers(page)[0], getNumbers(page)[1]});
    Loader loader(exchange);
    for (auto [each, trace] :
         llvm::zip_equal(given.at("calls"), plan.at("host_trace"))) {
      HostCall call{
          .input = readFile(each.at("inputs"), each.at("inputBatchEnds")),
          .output = readFile(each.at("outputs"), each.at("outputBatchEnds"))};
      std::vector<uint8_t> bytes(call.input.getSize());
      WatchedFile input(bytes, call.input);
      // So an output tells after which step it was copied.
      auto stamp = [&](const Batch &batch) {
        llvm::fill(batch.pages, input.steps += 2);
        return Error::success();
      };
      std::vector<uint8_t> output = cantFail(loader.call(call, input, stamp));
      std::vector<uint32_t> readAfter;
      readAfter.reserve(call.output.slices.size());
      for (const HostSlice &slice : call.output.slices)
        readAfter.push_back(output[slice.fileOffset]);
      EXPECT_EQ(input.steps, getNumber(trace, "steps"));
      EXPECT_EQ(input.copiedAfter,
                getNumbers(trace.at("inputs_written_after")));
      EXPECT_EQ(readAfter, getNumbers(trace.at("outputs_read_after")));
    }
  }
}
