//===- HostProgram.cpp - What a tile runs around its program --------------===//

#include "tile/Target/Supervisor/HostProgram.h"

#include "tile/Target/Machine/CallingConvention.h"
#include "tile/Target/Machine/Instruction.h"
#include "tile/Target/Supervisor/MemoryMap.h"
#include "tile/Target/Supervisor/ProgramBuilder.h"
#include "tile/Target/Supervisor/Runtime.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace tile;
using namespace tile::host;
using ipu::Argument;
using ipu::m;
using supervisor::Emitter;
using supervisor::kZero;
using enum ipu::Opcode;

/// The words of a run, and of a piece.
enum : uint8_t { kCountWord, kPieceWord, kRequestWord, kRunWords = 4 };
enum : uint8_t { kRowWord, kLengthWord, kNumHeadersWord, kHeadersWord };

constexpr int kRangeAddressBits = 18;
constexpr uint32_t kMostRangeBytes = 4 * ((1 << (32 - kRangeAddressBits)) - 1);
constexpr uint32_t kTableRoomBytes = kRuntimeStateEnd - kHostTablesBegin;

/// What a transfer keeps while its rows run, which change m8 and m10.
constexpr Argument kPlace = m(3), kWordsInRange = m(4), kRun = m(5),
                   kRange = m(6), kPhases = m(7), kReturn = m(9);
constexpr Argument kLink = m(abi::kLinkRegister);

//===----------------------------------------------------------------------===//
// The routines
//===----------------------------------------------------------------------===//

/// Emits a branch whose target is still to come, and returns its address.
static uint32_t emitSkip(Emitter &code, ipu::Opcode branch, Argument value) {
  uint32_t address = code.getAddress();
  code.emit(branch, {value, 0});
  return address;
}

/// Copies as many words as m1 says, which must be some, and advances both
/// pointers.
static void emitCopy(Emitter &code, Argument from, Argument to) {
  code.emit(Add, {m(1), m(1), -1});
  uint32_t loop = code.getAddress();
  code.emit(Ld32step, {m(0), kZero, from, 1});
  code.emit(St32step, {m(0), kZero, to, 1});
  code.emit(Brnzdec, {m(1), loop});
}

static void emitRequestAndHeaders(Emitter &code) {
  constexpr Argument kTo = m(2), kFrom = m(8);
  code.emit(Setzi, {kTo, kRequestAddress});
  for (int word = kRequestWord; word < kRunWords; ++word) {
    code.emit(Ld32, {m(0), kRun, kZero, word});
    code.emit(St32step, {m(0), kZero, kTo, 1});
  }
  code.emit(Ld32, {kFrom, kRun, kZero, kPieceWord});
  code.emit(Ld32, {m(1), kFrom, kZero, kNumHeadersWord});
  uint32_t none = emitSkip(code, Brz, m(1));
  code.emit(Add, {kFrom, kFrom, 4 * kHeadersWord});
  emitCopy(code, kFrom, kTo);
  code.land(none);
}

/// `call` takes no register.
static void emitRowCall(Emitter &code) {
  code.emit(Ld32, {m(0), kRun, kZero, kPieceWord});
  code.emit(Ld32, {m(0), m(0), kZero, kRowWord});
  code.emit(Setzi, {kLink, code.getAddress() + 8});
  code.emit(Br, {m(0)});
}

/// Copies a piece between the staging area and the next words of the ranges.
static void emitStaging(Emitter &code, Direction direction) {
  constexpr Argument kStaged = m(2), kWordsInPiece = m(8);
  code.emit(Ld32, {m(0), kRun, kZero, kPieceWord});
  code.emit(Ld32, {kWordsInPiece, m(0), kZero, kLengthWord});
  uint32_t none = emitSkip(code, Brz, kWordsInPiece);
  code.emit(Setzi, {kStaged, kStagingAddress});

  uint32_t loop = code.getAddress();
  uint32_t inRange = emitSkip(code, Brnz, kWordsInRange);
  code.emit(Ld32step, {kPlace, kZero, kRange, 1});
  code.emit(Shr, {kWordsInRange, kPlace, kRangeAddressBits});
  code.emit(Shl, {kPlace, kPlace, 32 - kRangeAddressBits});
  code.emit(Shr, {kPlace, kPlace, 30 - kRangeAddressBits});
  code.land(inRange);

  code.emit(Min, {m(1), kWordsInRange, kWordsInPiece});
  code.emit(Sub, {kWordsInRange, kWordsInRange, m(1)});
  code.emit(Sub, {kWordsInPiece, kWordsInPiece, m(1)});
  if (direction == Direction::Read)
    emitCopy(code, kStaged, kPlace);
  else
    emitCopy(code, kPlace, kStaged);
  code.emit(Brnz, {kWordsInPiece, loop});
  code.land(none);
}

Emitter host::buildTransferRoutine(Direction direction, uint32_t address) {
  Emitter code(address);
  code.emit(Put, {ipu::csr::kIncomingBase, kZero});
  code.emit(Put, {ipu::csr::kOutgoingBase, kZero});
  code.emit(Setzi, {kWordsInRange, 0});
  code.emit(Ld32, {kPhases, kRun, kZero, kCountWord});

  uint32_t run = code.getAddress();
  emitRequestAndHeaders(code);
  uint32_t phase = code.getAddress();
  if (direction == Direction::Write)
    emitStaging(code, direction);
  emitRowCall(code);
  if (direction == Direction::Read)
    emitStaging(code, direction);
  code.emit(Add, {kPhases, kPhases, -1});
  code.emit(Brnz, {kPhases, phase});

  code.emit(Add, {kRun, kRun, 4 * kRunWords});
  code.emit(Ld32, {kPhases, kRun, kZero, kCountWord});
  code.emit(Brnz, {kPhases, run});
  code.emit(Br, {kReturn});
  return code;
}

//===----------------------------------------------------------------------===//
// ProgramBuilder
//===----------------------------------------------------------------------===//

uint32_t ProgramBuilder::addRow(const std::vector<uint32_t> &words) {
  auto [stored, isNew] =
      storedRows.try_emplace(words, addresses.rows + 4 * rows.size());
  if (isNew) {
    llvm::append_range(rows, words);
    rows.resize(llvm::alignTo(rows.size(), kRowAlignment / 4), kReturnWord);
  }
  return stored->second;
}

uint32_t ProgramBuilder::addTable(const std::vector<uint32_t> &words) {
  bool fits = 4 * (tables.size() + words.size()) <= kTableRoomBytes;
  std::vector<uint32_t> &home = fits ? tables : spilledTables;
  auto [stored, isNew] = storedTables.try_emplace(
      words,
      (fits ? kHostTablesBegin : addresses.spilledTables) + 4 * home.size());
  if (isNew)
    llvm::append_range(home, words);
  return stored->second;
}

uint32_t ProgramBuilder::addPiece(Direction direction, const Run &run) {
  Row row = buildRow(tile, direction,
                     {kStagingAddress, getHostOffset(slot), run.bytes},
                     /*requests=*/!run.targets.empty());
  std::vector<uint32_t> piece = {addRow(row.words), run.bytes / 4,
                                 uint32_t(row.headers.size())};
  llvm::append_range(piece, row.headers);
  return addTable(piece);
}

void ProgramBuilder::transfer(Direction direction, ArrayRef<Range> ranges,
                              ArrayRef<Run> runs) {
  std::vector<uint32_t> ofRuns, ofRanges;
  for (const Run &run : runs) {
    Header request = encodeRequest(run.targets);
    llvm::append_values(ofRuns, run.count, addPiece(direction, run), request[0],
                        request[1]);
  }
  ofRuns.push_back(0);
  for (Range range : ranges)
    for (uint32_t done = 0; done < range.bytes; done += kMostRangeBytes)
      ofRanges.push_back(std::min(range.bytes - done, kMostRangeBytes) / 4
                             << kRangeAddressBits |
                         (range.address + done) / 4);

  const supervisor::Runtime &runtime = supervisor::Runtime::get();
  code.emit(Setzi, {kRun, addTable(ofRuns)});
  if (!ofRanges.empty())
    code.emit(Setzi, {kRange, addTable(ofRanges)});
  code.emit(Call, {kReturn, direction == Direction::Read
                                ? runtime.hostRead.address
                                : runtime.hostWrite.address});
}

void ProgramBuilder::exchange(ArrayRef<uint32_t> row) {
  supervisor::ProgramBuilder entry(code.getAddress());
  if (row.empty())
    entry.sitOutPhase(addRow({kReturnWord}));
  else
    entry.enterPhase(addRow(row.vec()), /*movingBase=*/std::nullopt);
  code.append(entry.getWords());
}

void ProgramBuilder::merge(Range source, uint32_t destination) {
  code.emit(Setzi, {m(1), source.bytes / 4 - 1});
  code.emit(Setzi, {m(2), source.address});
  code.emit(Setzi, {m(3), 0});
  uint32_t loop = code.getAddress();
  code.emit(Ld32step, {m(0), kZero, m(2), 1});
  code.emit(Or, {m(3), m(3), m(0)});
  code.emit(Brnzdec, {m(1), loop});
  code.emit(Setzi, {m(2), destination});
  code.emit(St32, {m(3), m(2), kZero, 0});
}

void ProgramBuilder::run(Range status) {
  if (status.bytes != 0)
    code.emit(Setzi, {m(0), status.address});
  for (uint32_t word = 0; word < status.bytes / 4; ++word)
    code.emit(St32, {kZero, m(0), kZero, word});
  code.emit(Call, {kLink, addresses.program});
  resume = code.getAddress();
}

void ProgramBuilder::beginCase(uint32_t first, uint32_t last) {
  code.emit(Ld32, {m(0), m(abi::kStackRegister), kZero,
                   (abi::kCallNumberWord - abi::kArgumentsBegin) / 4});
  if (first != 0)
    code.emit(Add, {m(0), m(0), -int64_t{first}});
  if (first != last)
    code.emit(Cmpult, {m(0), m(0), last - first + 1});
  skips.push_back(emitSkip(code, first == last ? Brnz : Brz, m(0)));
}

void ProgramBuilder::endCase() {
  code.land(skips.back());
  skips.pop_back();
}

void ProgramBuilder::finish() {
  do
    code.emit(Bri, {addresses.code});
  while (4 * code.getWords().size() < kFetchAheadBytes);
}

//===----------------------------------------------------------------------===//
// Sizes before placement
//===----------------------------------------------------------------------===//

/// The longest row for a piece of up to `bytes`, with its padding.
static int64_t getMostRowBytes(Direction direction, int64_t bytes) {
  // A piece has the most packets just short of a multiple of this.
  constexpr uint32_t kStep = 256;
  Row row =
      buildRow(/*tile=*/0, direction,
               {kStagingAddress, getHostOffset(0),
                uint32_t(std::min<int64_t>(llvm::alignTo(bytes + 4, kStep),
                                           kPieceBytes) -
                         4)},
               /*requests=*/true);
  return llvm::alignTo(4 * row.words.size(), kRowAlignment);
}

int64_t host::getMostCodeBytes(const Needs &needs) {
  // A case with its transfer; clearing the status and the call; the rows of an
  // idle tile and of an owner alone.
  constexpr int64_t kCaseBytes = 24, kRunBytes = 48, kBareRowsBytes = 48;
  // The two phases, with the row that hears a whole group, and two merges.
  constexpr int64_t kRelayBytes = 384;
  static const int64_t read = getMostRowBytes(Direction::Read, kPieceBytes);
  static const int64_t write = getMostRowBytes(Direction::Write, kPieceBytes);
  int64_t outputBytes = needs.outputBytes + 64;

  // The opening, and the full pieces of all reads.
  int64_t bytes = kRunBytes + kBareRowsBytes + kCaseBytes + 2 * read;
  // The last piece of the weights, and of each entry's inputs and outputs.
  bytes += kCaseBytes + read;
  bytes += needs.entries * (2 * kCaseBytes + read +
                            getMostRowBytes(Direction::Write, outputBytes));
  if (outputBytes >= kPieceBytes || needs.hasState)
    bytes += write;
  if (needs.hasState)
    bytes += 2 * kCaseBytes + read + write;
  if (needs.hasState || needs.entries > 1)
    bytes += kRelayBytes + kCaseBytes + getMostRowBytes(Direction::Write, 0);
  return bytes;
}

int64_t host::estimateSpilledBytes(const Needs &needs) {
  // A few runs, and the headers of a last piece.
  constexpr int64_t kTransferBytes = 256;
  int64_t transfers = 2 + 2 * needs.entries + (needs.hasState ? 3 : 0);
  return std::max<int64_t>(
      transfers * kTransferBytes + 4 * needs.ranges - kTableRoomBytes, 0);
}
