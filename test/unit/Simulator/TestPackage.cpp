//===- TestPackage.cpp - A small package written by hand ------------------===//

#include "TestPackage.h"

#include "tile/Target/ISA/InstructionSet.h"
#include "tile/Target/Machine/Instruction.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace std::string_literals;
using namespace tile;
using namespace tile::test;

constexpr int kMemberBytes = 32;

constexpr char kStartUp[] = R"(
  sync 3
  sync 2
  setzi $m0, 0x640
  put 0xA0, $m0
  put 32, $m15
  setzi $m11, 0x586E0
  setzi $m0, 0x600
  put 0xA0, $m0
  sync 7
  setzi $m0, 0x640
  put 0xA0, $m0)";
constexpr char kIdleLoop[] = R"(
  sans 0
  sync 1
  bri 0x4C03C)";

/// Reads the call's number, and then the weights, or the input and the output.
constexpr uint32_t kHostProgram = 0x4D000;
constexpr char kHostProgramCode[] = R"(
  call $m9, 0x4D100
  setzi $m0, 0x50180
  ld32 $m0, $m0, $m15, 0
  brnz $m0, 0x4D020
  call $m9, 0x4D300
  call $m10, 0x4C800
  call $m9, 0x4D400
  bri 0x4D000
  call $m9, 0x4D200
  bri 0x4D000)";

/// Copies m4 + 1 words from m2 to m3.
constexpr uint32_t kCopier = 0x4D080;
constexpr char kCopierCode[] = R"(
  ld32step $m0, $m15, $m2+=, 1
  st32step $m0, $m15, $m3+=, 1
  brnzdec $m4, 0x4D080
  br $m10)";

constexpr uint32_t kWorkerBarrier = 0x4C100;
constexpr char kWorkerBarrierCode[] = R"(
  setzi $m0, 0x4C110
  runall $m0, $m15, 0
  sync 2
  br $m7
  exitz $m15)";

/// Copies the word at m3 to m2.
constexpr uint32_t kPatcher = 0x4C200;
constexpr char kPatcherCode[] = R"(
  ld32 $m0, $m3, $m15, 0
  st32 $m0, $m2, $m15, 0
  br $m10)";

/// Adds the words at m3 to those at m2. The table at m1 gives each worker one.
constexpr char kKernelCode[] = R"(
  st32 $m2, $m11, $m15, 0
  st32 $m3, $m11, $m15, 1
  setzi $m0, 0x4C318
  runall $m0, $m1, 1
  sync 2
  br $m10
  ld32 $m0, $m13, $m15, 0
  setzi $m1, 0x586E0
  ld32 $m2, $m1, $m15, 0
  ld32 $m3, $m1, $m15, 1
  ld32 $a0, $m2, $m15, $m0
  ld32 $a1, $m3, $m15, $m0
  f16v2add $a0, $a0, $a1
  st32 $a0, $m2, $m15, $m0
  exitz $m15)";

static uint32_t assemble(StringRef line) {
  if (uint32_t word; !line.trim().getAsInteger(0, word))
    return word;
  return ipu::encode(cantFail(ipu::parse(line)));
}

static Segment makeSegment(SegmentKind kind, uint32_t address,
                           ArrayRef<uint32_t> words) {
  return {kind, address, uint32_t(4 * words.size()),
          SharedBytes::fromWords(words)};
}

static Segment makeCode(uint32_t address, StringRef text,
                        std::optional<uint32_t> routine) {
  std::vector<uint32_t> words;
  for (StringRef line : llvm::split(text.trim(), '\n'))
    words.push_back(assemble(line));
  Segment segment = makeSegment(
      routine ? SegmentKind::Routine : SegmentKind::Program, address, words);
  segment.routine = routine;
  return segment;
}

static Segment makeHostCode(uint32_t address, StringRef text) {
  Segment segment = makeCode(address, text, std::nullopt);
  segment.kind = SegmentKind::Host;
  return segment;
}

static std::string copy(uint32_t from, uint32_t to, size_t words) {
  return llvm::formatv(R"(
    setzi $m2, {0}
    setzi $m3, {1}
    setzi $m4, {2}
    call $m10, 0x4D080)",
                       from, to, words - 1);
}

/// Adds a subroutine at `address` for one host phase. `sends` go between its
/// barriers, and `table` starts with an XREQ, or with zeros in its place.
static void addHostPhase(TileImage &image, uint32_t address,
                         ArrayRef<uint32_t> table, int replyWords,
                         StringRef sends, StringRef after = "") {
  bool isOwner = table[0] != 0;
  uint32_t rowAddress = address + 0x40, tableAddress = address + 0xC0;
  std::string code = "put 0xA4, $m15\nput 0xA7, $m15" +
                     copy(tableAddress, 0x50000, table.size()) +
                     "\ncall $m10, " + std::to_string(rowAddress) +
                     after.str() + "\nbr $m9";
  std::string row =
      llvm::formatv(R"(
    setzi $m8, {0}
    put 0xA0, $m8
    sync {1}
    setzi $m8, {2}
    put 0xA6, $m8{3}
    {4}
    sync 0
    sync 7
    setzi $m8, 0x640
    put 0xA0, $m8
    br $m10)",
                    0x600 + (image.physicalTile & 0x3D), isOwner ? 15 : 7,
                    replyWords, isOwner ? "\n0x782A0003" : "", sends);
  llvm::append_values(image.segments, makeHostCode(address, code),
                      makeHostCode(rowAddress, row),
                      makeSegment(SegmentKind::Host, tableAddress, table));
}

/// The words are worked out from docs/machine.md. The sender is physical tile
/// 0, the receiver 9 and the idler 130, and they have slots 0, 1 and 2.
static void addHostProgram(TileImage &image) {
  constexpr uint32_t kOpening = 0x4D100, kWeights = 0x4D200, kInput = 0x4D300,
                     kOutput = 0x4D400, kStaging = 0x50180;
  constexpr char kSendHeader[] = "0x782A0013";
  llvm::append_values(image.segments,
                      makeHostCode(kHostProgram, kHostProgramCode),
                      makeHostCode(kCopier, kCopierCode));
  std::vector<uint32_t> waived;
  switch (toLogical(image.physicalTile)) {
  case kSender:
    addHostPhase(image, kOpening, {0x21, 0, 0xCC00020C, 0x4001}, 1,
                 kSendHeader);
    addHostPhase(image, kWeights,
                 {0x01, 0, 0xE000020C, 0x401, 0xCC00020E, 0x4108}, 24,
                 "0x782A0013\n0x70200003", copy(kStaging, kData, 24));
    waived = {kInput, kOutput};
    break;
  case kReceiver:
    addHostPhase(image, kOpening, {0x01, 0, 0xCC04820C, 0x80008001}, 1,
                 kSendHeader);
    addHostPhase(image, kInput, {0x01, 0, 0xCC04820C, 0x80008006}, 6,
                 kSendHeader, copy(kStaging, kResult, 6));
    addHostPhase(image, kOutput,
                 {0x01, 0, 0x80048000, 0x80008006, 0xCC04820B, 0x80000000}, 1,
                 "0x782A0013\n0x78B00403\n0x40A0000B\n0x782A0023");
    waived = {kWeights};
    break;
  default:
    addHostPhase(image, kOpening, {0, 0, 0xCC41020C, 0xC001}, 1, kSendHeader);
    waived = {kWeights, kInput, kOutput};
  }
  for (uint32_t address : waived)
    image.segments.push_back(makeHostCode(address, "sans 1\nsync 1\nbr $m9"));
}

static HostExchange makeHostExchange() {
  using enum FilePart::Kind;
  auto open = [](FilePart part, ArrayRef<HostSlice> slices) {
    HostFile file{{{Number, 0, 0, 4}, part},
                  {{1, 0, 0, 4}, {1, 4096, 0, 4}, {1, 8192, 0, 4}},
                  {3, uint32_t(3 + slices.size())}};
    llvm::append_range(file.slices, slices);
    return file;
  };
  std::array<HostSlice, kIterations> members;
  for (uint64_t member = 0; member < kIterations; ++member)
    members[member] = {1, member * kMemberBytes, 4 + member * kBytes, kBytes};
  HostCall run{"run",
               HostCall::Kind::Run,
               kRun,
               6,
               open({Input, 0, 4, kBytes}, {{1, 4096, 4, kBytes}}),
               {{{Output, 0, 0, kBytes}}, {{1, 4096, 0, kBytes}}, {1}}};
  HostCall initialize{"initialize", HostCall::Kind::Initialize, kInitialize, 4,
                      open({Weight, 0, 4, kIterations * kBytes}, members)};
  return {23, 0, 0, {{0, 4096}, {1, 3 * 4096}}, {0, 1}, {run, initialize}};
}

static std::string enterActive(StringRef outgoingBase) {
  return R"(
    put 0xA4, $m15
    put 0xA7, )" +
         outgoingBase.str() + R"(
    call $m7, 0x4C100
    setzi $m0, 1
    put 0xA6, $m0
    sync 3
    call $m10, 0x6C000)";
}

/// Runs `body` in a loop whose count is in m9, with `pointer` in m8.
static TileImage makeImage(int tile, uint32_t pointer, const std::string &body,
                           ArrayRef<uint32_t> rows) {
  std::string program = "setzi $m8, " + std::to_string(pointer) + R"(
    setzi $m9, 2)" + body +
                        R"(
    brnzdec $m9, 0x4C808
    bri 0x4D018)";
  return {toPhysical(tile),
          kEntryPoint,
          {makeCode(kProgram, program, std::nullopt),
           makeCode(kEntryPoint, kStartUp + "\nbri 0x4D000"s, 0),
           makeCode(kWorkerBarrier, kWorkerBarrierCode, 1),
           makeCode(kPatcher, kPatcherCode, 2),
           makeCode(kKernel, kKernelCode, 3),
           {SegmentKind::Runtime, kRuntimeStateBegin, 0x800},
           makeSegment(SegmentKind::Tables, kTable, {0, 1, 2, 3, 4, 5}),
           makeSegment(SegmentKind::Rows, kRows, rows),
           {SegmentKind::Data, kData, 0x400}}};
}

static TileImage makeSender(bool patched) {
  constexpr uint32_t kDelay = 0x40A00016, kSend = 0x78A00001;
  if (!patched)
    return makeImage(kSender, kData,
                     "\n add $m6, $m8, 0" + enterActive("$m6") +
                         "\n add $m8, $m8, 32",
                     {kDelay, kSend, kReturnWord});
  std::vector<uint32_t> rows = {kDelay, kSend, kReturnWord};
  for (int member = 0; member < kIterations; ++member)
    rows.push_back(kSend | 2 * (kData + member * kMemberBytes));
  std::string patch = R"(
    setzi $m2, 0x6C004
    add $m3, $m8, 0
    call $m10, 0x4C200)";
  return makeImage(kSender, kRows + 12,
                   patch + enterActive("$m15") + "\n add $m8, $m8, 4", rows);
}

static TileImage makeReceiver() {
  std::string add = R"(
    setzi $m1, 0x58800
    setzi $m2, 0x80200
    setzi $m3, 0x80100
    call $m10, 0x4C300)";
  return makeImage(kReceiver, 0, enterActive("$m15") + add,
                   {0x64000000, 0x64014640, 0x61680000 | kInbox / 4, 0x40A0000A,
                    kReturnWord});
}

static TileImage makeIdler() {
  std::string enter = R"(
    sans 0
    sync 1
    call $m10, 0x6C000)";
  return makeImage(kIdler, 0, enter, {kReturnWord});
}

static Binding makeBinding(StringRef name, unsigned position, int tile,
                           uint32_t address, int members = 1) {
  Binding binding{name.str(), position, ScalarType::F16, NumberKind::Plain,
                  View(members > 1 ? Shape{members, kValues} : Shape{kValues})};
  binding.layout.dims = {Partition::deal(kValues, 1)};
  binding.layout.first = tile;
  binding.members = members;
  for (int member = 0; member < members; ++member)
    binding.slices.push_back({toPhysical(tile), address + member * kMemberBytes,
                              uint64_t(member) * kBytes, kBytes});
  return binding;
}

Package test::makePackage(bool patched) {
  Package package;
  package.tiles = {makeSender(patched), makeReceiver(), makeIdler()};
  llvm::for_each(package.tiles, addHostProgram);
  package.idleImage = {
      makeHostCode(kEntryPoint, kStartUp + std::string(kIdleLoop))};
  package.hostExchange = makeHostExchange();
  package.inputs = {makeBinding("x", 0, kReceiver, kResult)};
  package.weights = {makeBinding("w", 1, kSender, kData, kIterations)};
  package.outputs = {makeBinding("y", 0, kReceiver, kResult)};
  package.debug.steps = {{"mid.relayout", "a.mlir:1:1"}, {"mid.add", ""}};
  package.debug.phases = {{"fetch", 0}};
  package.debug.routines = {
      {"start"}, {"worker_barrier"}, {"patch"}, {"add_0", "add_f16"}};
  package.tiles[1].callSteps = {1};
  return package;
}

void test::replace(Package &package, int tile, StringRef from, StringRef to) {
  auto image = llvm::find_if(package.tiles, [&](const TileImage &other) {
    return other.physicalTile == toPhysical(tile);
  });
  for (Segment &segment : image->segments) {
    std::vector<uint32_t> words = segment.data.getWords();
    auto found = llvm::find(words, assemble(from));
    if (found == words.end())
      continue;
    *found = assemble(to);
    segment.data = SharedBytes::fromWords(words);
    return;
  }
  llvm::reportFatalInternalError("the code has no instruction " + from);
}
