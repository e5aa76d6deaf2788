//===- HostRowsTest.cpp - Packets, rows and batches of host phases --------===//
//
// The vectors were computed by the library of osmarks/ipu-stack.
//
//===----------------------------------------------------------------------===//

#include "tile/Target/Supervisor/HostRows.h"

#include "tile/Package/HostBatches.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MemoryBuffer.h"
#include "gmock/gmock.h"

#include <map>
#include <nlohmann/json.hpp>

using namespace tile;
using namespace tile::host;
using nlohmann::json;
using testing::ElementsAre;

TEST(HostRows, ATileReadsThroughItsOwner) {
  Row target = buildRow(260, Direction::Read,
                        {kStagingAddress, getHostOffset(0), 64}, false);
  EXPECT_THAT(target.headers, ElementsAre(0xEC82020C, 0x00000401));
  EXPECT_THAT(target.words,
              ElementsAre(0x19800604, 0x438080A0, 0x41800007, 0x19800010,
                          0x438080A6, 0x782A0013, 0x41800000, 0x41800007,
                          0x19800640, 0x438080A0, 0x43A00000));
  EXPECT_EQ(getOwner(260), 4);
  EXPECT_THAT(encodeRequest({260}), ElementsAre(0x100, 0));
  EXPECT_THAT(buildRow(4, Direction::Read, {}, true).words,
              ElementsAre(0x19800604, 0x438080A0, 0x4180000F, 0x782A0003,
                          0x41800007, 0x19800640, 0x438080A0, 0x43A00000));
}

namespace {
class HostVectors : public testing::Test {
protected:
  void SetUp() override {
    const char *shared = std::getenv("TILE_SHARED_DIR");
    folder = std::string(shared ? shared : "") + "/c600/host-vectors/";
    auto file = llvm::MemoryBuffer::getFile(folder + "index.json");
    if (!file)
      GTEST_SKIP() << "there is no " << folder;
    index = json::parse((*file)->getBuffer());
  }

  /// The cases of a file, which must be as many as the index says.
  json read(const std::string &name) {
    json cases = json::parse(
        llvm::MemoryBuffer::getFile(folder + name).get()->getBuffer());
    EXPECT_EQ(cases.size(), index["files"][name]["cases"]);
    return cases;
  }

  std::string folder;
  json index;
};
} // namespace

/// The rows of a phase in which each of some tiles moves a piece, in the
/// vectors' form.
static json getRows(Direction direction, const std::map<int, Span> &pieces) {
  std::map<int, std::vector<int>> targets;
  for (int tile : llvm::make_first_range(pieces)) {
    targets[tile];
    targets[getOwner(tile)].push_back(tile);
  }
  json rows = json::array();
  for (const auto &[tile, owned] : targets) {
    Row row = buildRow(tile, direction,
                       pieces.contains(tile) ? pieces.at(tile) : Span(),
                       !owned.empty());
    if (Header request = encodeRequest(owned); !owned.empty())
      row.headers.insert(row.headers.begin(), request.begin(), request.end());
    rows.push_back(
        {{"tile", tile},
         {"table_address", owned.empty() ? kHeadersAddress : kRequestAddress},
         {"table", row.headers},
         {"words", row.words}});
  }
  return rows;
}

static json without(json objects, std::initializer_list<const char *> keys) {
  for (json &object : objects)
    for (const char *key : keys)
      object.erase(key);
  return objects;
}

TEST_F(HostVectors, Headers) {
  for (json &each : read("headers.json")) {
    std::optional<Header> header =
        each["kind"] == "close"
            ? encodeClose(each["tile"], each["address"])
            : encodeHeader(each["kind"] == "read" ? PacketKind::LastRead
                                                  : PacketKind::Write,
                           each["tile"],
                           {each.value("address", 0U), each["host_offset"],
                            each["bytes"]});
    EXPECT_EQ(header ? json(*header) : json(), each["words"]) << each;
  }
}

TEST_F(HostVectors, Owners) {
  for (json &each : read("owners.json")) {
    int tile = each[0];
    EXPECT_EQ(json({tile, getOwner(tile), kHostMux + getOwner(tile),
                    encodeRequest(tile)}),
              each);
  }
}

TEST_F(HostVectors, Rows) {
  EXPECT_EQ(json(buildRow(0, Direction::Read, {}, false).words),
            index["idle_row"]);
  for (const char *name : {"transfers.json", "phases.json"}) {
    for (json &each : read(name)) {
      SCOPED_TRACE(each["name"].dump());
      Direction direction =
          each["direction"] == "in" ? Direction::Read : Direction::Write;
      std::map<int, Span> pieces;
      for (json &piece : each["transfers"])
        pieces[piece["tile"]] = {piece["address"], piece["host_offset"],
                                 piece["bytes"]};
      EXPECT_EQ(getRows(direction, pieces), without(each["rows"], {"role"}));
      if (!each.contains("packets"))
        continue;
      json sizes;
      for (Span packet : cutPackets(direction, pieces.begin()->second))
        sizes.push_back(packet.bytes);
      EXPECT_EQ(sizes, each["packets"]);
    }
  }
}

namespace {
/// A file of the vectors, in which each slice is a stream of its own.
struct Streams {
  explicit Streams(const json &bindings) {
    uint64_t begin = 0, end = 0;
    for (const json &slices : bindings) {
      for (const json &slice : slices) {
        uint64_t offset = begin + uint64_t(slice[2]), size = slice[3];
        streams.push_back({slice[0], size, {{0, offset, size}}});
        addresses.push_back(slice[1]);
        end = std::max(end, offset + size);
      }
      begin = end;
    }
  }

  /// Appends the rows of each phase, with the copy that follows a read.
  void addPhases(Direction direction, const Slots &slots, json &phases) const {
    bool reads = direction == Direction::Read;
    for (const Batch &batch : cutBatches(streams)) {
      std::map<int, Span> pieces, places;
      for (const Piece &piece : batch) {
        places[piece.tile] = pieces[piece.tile] = {
            uint32_t(addresses[piece.stream] + piece.offset),
            getHostOffset(slots.lookup(piece.tile)), piece.size};
        if (reads)
          pieces[piece.tile].address = kStagingAddress;
      }
      phases.push_back(getRows(direction, pieces));
      for (json &row : phases.back())
        if (auto place = places.find(int(row["tile"]));
            reads && place != places.end())
          row.update(json{{"copy_to", place->second.address},
                          {"copy_bytes", place->second.bytes}});
    }
  }

  std::vector<Stream> streams;
  std::vector<uint32_t> addresses;
};
} // namespace

static json getCall(const Slots &slots, const char *name,
                    ArrayRef<Stream> inputs, ArrayRef<Stream> outputs) {
  json call = {{"name", name}};
  for (const auto &[key, streams] :
       {std::pair(std::string("input"), inputs),
        std::pair(std::string("output"), outputs)}) {
    HostFile file;
    slots.addBatches(streams, file);
    call[key + "BatchEnds"] = file.batchEnds;
    json &slices = call[key + "s"] = json::array();
    for (auto [page, pageOffset, fileOffset, size] : file.slices)
      slices.push_back({page, pageOffset, fileOffset, size});
  }
  return call;
}

TEST_F(HostVectors, Batches) {
  for (json &plan : read("plans.json")) {
    SCOPED_TRACE(plan["name"].dump());
    Streams weights(plan["weights"]), inputs(plan["inputs"]),
        outputs(plan["outputs"]);
    std::vector<int> tiles;
    for (const Streams *file : {&weights, &inputs, &outputs})
      for (const Stream &stream : file->streams)
        tiles.push_back(stream.tile);
    Slots slots(tiles);

    json phases, calls, pages;
    weights.addPhases(Direction::Read, slots, phases);
    inputs.addPhases(Direction::Read, slots, phases);
    outputs.addPhases(Direction::Write, slots, phases);
    EXPECT_EQ(phases, plan["phases"]);

    if (!weights.streams.empty())
      calls.push_back(getCall(slots, "initialize", weights.streams, {}));
    calls.push_back(getCall(slots, "run", inputs.streams, outputs.streams));
    HostExchange exchange = slots.createExchange();
    for (HostPage page : exchange.pages)
      pages.push_back({page.index, page.size});
    json &expected = plan["host_exchange"];
    expected["calls"] =
        without(expected["calls"], {"command", "invocations", "phases"});
    EXPECT_EQ(json({{"attachOrder", exchange.attachOrder},
                    {"calls", calls},
                    {"commandOffset", exchange.commandOffset},
                    {"commandPage", exchange.commandPage},
                    {"pages", pages},
                    {"startupMark", exchange.startupMark}}),
              expected);
  }
}
