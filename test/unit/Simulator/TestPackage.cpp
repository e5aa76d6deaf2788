//===- TestPackage.cpp - A small package written by hand ------------------===//

#include "TestPackage.h"

#include "tile/Target/Instruction.h"

using namespace tile;
using namespace tile::test;
using namespace tile::supervisor;

constexpr int kMemberBytes = 16, kPointer = 13;

static Segment makeSegment(SegmentKind kind, uint32_t address,
                           ArrayRef<uint32_t> words) {
  const auto *bytes = reinterpret_cast<const uint8_t *>(words.data());
  uint32_t size = 4 * words.size();
  return {kind, address, size, {bytes, bytes + size}};
}

static Program enterActive(int outgoingBase) {
  return {put(kIncomingBase, kZeroRegister),
          put(kOutgoingBase, outgoingBase),
          call(kBarrierLinkRegister, kWorkerBarrier),
          setzi(0, 1),
          put(kIncomingCount, 0),
          supervisor::sync(kExchangeZone),
          call(kLinkRegister, kRows)};
}

/// Runs `body` in a loop whose count is on the stack, with `pointer` in m13.
static TileImage makeImage(int tile, uint32_t pointer, ArrayRef<Program> body,
                           ArrayRef<uint32_t> rows) {
  Program program = {setzi(kPointer, pointer),
                     add(kStackRegister, kStackRegister, -8),
                     setzi(0, kIterations), st32(0, kStackRegister, 0)};
  uint32_t top = kEntryPoint + 4 * program.size();
  for (const Program &part : body)
    llvm::append_range(program, part);
  uint32_t end = kEntryPoint + 4 * (program.size() + 6);
  llvm::append_values(program, ld32(0, kStackRegister, 0), add(0, 0, -1),
                      st32(0, kStackRegister, 0), brz(0, end), setzi(0, top),
                      br(0), call(kLinkRegister, kExitRoutine));
  std::vector<uint32_t> words;
  for (const supervisor::Instruction &instruction : program)
    words.push_back(encode(instruction));
  return {toPhysical(tile),
          kEntryPoint,
          {makeSegment(SegmentKind::Program, kEntryPoint, words),
           {SegmentKind::Kernels, kKernelEntry, kKernelCodeBytes},
           makeSegment(SegmentKind::Rows, kRows, rows),
           {SegmentKind::Data, kData, 0x400}}};
}

static TileImage makeSender(bool patched) {
  constexpr uint32_t kDelay = 0x40A00016, kSend = 0x78400001;
  if (!patched)
    return makeImage(kSender, kData,
                     {{add(kMovingBaseRegister, kPointer, 0)},
                      enterActive(kMovingBaseRegister),
                      {add(kPointer, kPointer, kMemberBytes)}},
                     {kDelay, kSend, kReturnWord});
  std::vector<uint32_t> rows = {kDelay, kSend, kReturnWord, kRows + 4};
  for (int member = 0; member < kIterations; ++member)
    rows.push_back(kSend | 2 * (kData + member * kMemberBytes));
  return makeImage(kSender, kRows + 16,
                   {{setzi(2, kRows + 12), add(3, kPointer, 0), setzi(4, 1),
                     call(kLinkRegister, kPatchRoutine)},
                    enterActive(kZeroRegister),
                    {add(kPointer, kPointer, 4)}},
                   rows);
}

static Binding makeBinding(StringRef name, unsigned position, int tile,
                           uint32_t address, int members = 1) {
  Binding binding{name.str(), position, ScalarType::F16,
                  View(members > 1 ? Shape{members, 6} : Shape{6})};
  binding.layout.dims = {Partition::deal(6, 1)};
  binding.layout.first = tile;
  binding.members = members;
  for (int member = 0; member < members; ++member)
    binding.slices.push_back(
        {toPhysical(tile), address + member * kMemberBytes, member * 12U, 12});
  return binding;
}

Package test::makePackage(bool patched) {
  Package package;
  package.tiles = {
      makeSender(patched),
      makeImage(kReceiver, 0,
                {enterActive(kZeroRegister),
                 {setzi(2, kResult), setzi(3, kResult), setzi(4, kInbox),
                  call(kLinkRegister, kKernelEntry)}},
                {0x64000000, 0x64008640, 0x61800000 | kInbox / 4, 0x40A00007,
                 kReturnWord}),
      makeImage(
          kIdler, 0,
          {{sans(), supervisor::sync(kIdleZone), call(kLinkRegister, kRows)}},
          {kReturnWord})};
  package.kernels = {{kKernelEntry, Kernel::add(1, 6)}};
  package.inputs = {makeBinding("x", 0, kReceiver, kResult)};
  package.weights = {makeBinding("w", 1, kSender, kData, kIterations)};
  package.outputs = {makeBinding("y", 0, kReceiver, kResult)};
  package.debug.steps = {{"mid.relayout", "a.mlir:1:1"}, {"mid.add", ""}};
  package.debug.phases = {{"fetch", 0}};
  package.tiles[1].callSteps = {1};
  return package;
}

void test::replace(Package &package, int tile, supervisor::Instruction from,
                   supervisor::Instruction to) {
  auto image = llvm::find_if(package.tiles, [&](const TileImage &other) {
    return other.physicalTile == toPhysical(tile);
  });
  std::vector<uint8_t> &code = image->segments.front().data;
  MutableArrayRef words(reinterpret_cast<uint32_t *>(code.data()),
                        code.size() / 4);
  uint32_t *found = llvm::find(words, encode(from));
  assert(found != words.end() && "the program has no such instruction");
  *found = encode(to);
}
