//===- HostPlan.cpp - The calls of a package, and what they move ----------===//

#include "HostPlan.h"

#include "tile/Target/Machine/CallingConvention.h"
#include "tile/Target/Supervisor/MemoryMap.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/Support/MathExtras.h"

using namespace tile;
using namespace tile::c600;
using llvm::AddressRange;
using llvm::AddressRanges;
using Part = FilePart::Kind;

/// Padding between buffers is read with them, which keeps the tables short.
constexpr uint64_t kMostPaddingBytes = 28;
/// Every call pays for the opening, so of several entries it takes no more.
constexpr uint64_t kMostSharedInputBytes = 2048;
/// All of a group's words meet the mux before the first is stored, so no two
/// controls of the row that hears them coincide.
constexpr size_t kFaultGroupTiles = 46;

namespace {
/// For each tile of the card.
using Ranges = std::vector<AddressRanges>;

/// One direction of a call, before it is cut into batches.
struct File {
  /// The offsets of `more` count from the start of the part.
  void add(Part kind, uint32_t index, ArrayRef<Slice> more);

  std::vector<FilePart> parts;
  std::vector<Slice> slices;
};

struct Draft {
  std::string name;
  HostCall::Kind kind;
  File input, output;
};

/// Lists the calls and their files.
class Drafter {
public:
  Drafter(const HostProblem &problem, const HostPlan &plan)
      : problem(problem), plan(plan) {}

  std::vector<Draft> run() &&;

private:
  Draft &addCall(std::string name, HostCall::Kind kind);
  /// `positions` selects among the bindings of that kind, if it is given.
  void addBindings(File &file, Part kind,
                   const std::vector<unsigned> *positions = nullptr) const;
  void addStatus(File &file) const;
  void addRun(const EntryPoint *entry);

  const HostProblem &problem;
  const HostPlan &plan;
  std::vector<Draft> drafts;
};
} // namespace

//===----------------------------------------------------------------------===//
// Files
//===----------------------------------------------------------------------===//

void File::add(Part kind, uint32_t index, ArrayRef<Slice> more) {
  FilePart part{kind, index,
                parts.empty() ? 0 : parts.back().offset + parts.back().size};
  for (Slice slice : more) {
    part.size = std::max(part.size, slice.fileOffset + slice.size);
    slice.fileOffset += part.offset;
    if (slice.size != 0)
      slices.push_back(slice);
  }
  if (part.size != 0)
    parts.push_back(part);
}

/// A slice of `bytes` for each of `tiles`, one after the other.
template <typename Tiles, typename GetPlace>
static std::vector<Slice> getSlices(Tiles &&tiles, uint32_t bytes,
                                    GetPlace getPlace) {
  std::vector<Slice> slices;
  for (const auto &each : tiles) {
    auto [tile, address] = getPlace(each);
    slices.emplace_back(tile, address, bytes * slices.size(), bytes);
  }
  return slices;
}

static bool hasBinding(const HostProblem &problem, Part kind) {
  return llvm::any_of(problem.bindings, [&](const auto &binding) {
    return binding.kind == kind && !binding.slices.empty();
  });
}

static bool hasStatus(const HostProblem::Tile &tile) {
  return tile.status != 0;
}

Draft &Drafter::addCall(std::string name, HostCall::Kind kind) {
  std::vector<Slice> readers;
  for (const HostProblem::Tile &tile : problem.tiles)
    if (readers.empty() || !plan.isRelayed)
      readers.emplace_back(tile.number, tile::abi::kCallNumberWord, 0, 4);
  Draft &draft = drafts.emplace_back(std::move(name), kind);
  draft.input.add(Part::Number, 0, readers);
  return draft;
}

void Drafter::addBindings(File &file, Part kind,
                          const std::vector<unsigned> *positions) const {
  for (const HostProblem::Binding &binding : problem.bindings)
    if (binding.kind == kind &&
        (!positions || llvm::is_contained(*positions, binding.position)))
      file.add(kind, binding.index, binding.slices);
}

void Drafter::addStatus(File &file) const {
  file.add(Part::Status, 0,
           getSlices(llvm::make_filter_range(problem.tiles, hasStatus),
                     4 * kStatusWords, std::identity()));
}

/// Command lines give calls as NAME=FILE, and in lists with commas.
static std::string getRunName(const EntryPoint &entry, size_t number) {
  if (StringRef(entry.name).find_first_of("=,") != StringRef::npos)
    return "run" + std::to_string(number);
  return "run_" + entry.name;
}

void Drafter::addRun(const EntryPoint *entry) {
  Draft &draft =
      addCall(plan.numEntries > 1 ? getRunName(*entry, drafts.size()) : "run",
              HostCall::Kind::Run);
  addBindings(draft.input, Part::Input, entry ? &entry->arguments : nullptr);
  addBindings(draft.output, Part::Output, entry ? &entry->results : nullptr);
  if (!plan.isRelayed)
    return addStatus(draft.output);
  draft.output.add(Part::FaultFlags, 0,
                   getSlices(plan.faultGroups, 4, [](ArrayRef<int> group) {
                     return std::pair(group.front(), kFaultFlagAddress);
                   }));
}

/// The host reads one copy of what several tiles hold.
static void dropReplicas(File &file) {
  llvm::DenseSet<std::pair<uint64_t, uint64_t>> seen;
  llvm::erase_if(file.slices, [&](const Slice &slice) {
    return !seen.insert({slice.fileOffset, slice.size}).second;
  });
}

std::vector<Draft> Drafter::run() && {
  using enum HostCall::Kind;
  if (problem.entries.empty())
    addRun(nullptr);
  for (const EntryPoint &entry : problem.entries)
    addRun(&entry);
  if (hasBinding(problem, Part::Weight))
    addBindings(addCall("initialize", Initialize).input, Part::Weight);
  if (hasBinding(problem, Part::State)) {
    addBindings(addCall("write_state", WriteState).input, Part::State);
    addBindings(addCall("read_state", ReadState).output, Part::State);
  }
  if (!plan.faultGroups.empty())
    addStatus(addCall("read_status", ReadStatus).output);
  for (Draft &draft : drafts)
    dropReplicas(draft.output);
  return std::move(drafts);
}

//===----------------------------------------------------------------------===//
// Ranges
//===----------------------------------------------------------------------===//

static AddressRange getWords(const Slice &slice) {
  return {slice.address, llvm::alignTo(slice.address + slice.size, 4)};
}

static void insert(Ranges &ranges, ArrayRef<Slice> slices) {
  for (const Slice &slice : slices)
    ranges[slice.physicalTile].insert(getWords(slice));
}

static uint64_t countBytes(const AddressRanges &ranges) {
  uint64_t bytes = 0;
  for (AddressRange range : ranges)
    bytes += range.size();
  return bytes;
}

static uint64_t countBytes(const Ranges &ranges) {
  uint64_t bytes = 0;
  for (const AddressRanges &ofTile : ranges)
    bytes += countBytes(ofTile);
  return bytes;
}

/// Adds the short gaps between buffers in which nothing is `bound`.
static void addPadding(Ranges &ranges, const Ranges &bound) {
  for (auto [ofTile, taken] : llvm::zip_equal(ranges, bound)) {
    SmallVector<AddressRange> gaps;
    for (auto [before, after] :
         llvm::zip(ofTile, llvm::drop_begin(ofTile, !ofTile.empty())))
      if (AddressRange gap(before.end(), after.start());
          gap.size() <= kMostPaddingBytes &&
          gap.start() > tile::abi::kFramesBegin &&
          getGaps(gap, taken) == SmallVector{gap})
        gaps.push_back(gap);
    for (AddressRange gap : gaps)
      ofTile.insert(gap);
  }
}

static AddressRanges takeFirstPiece(const AddressRanges &ranges) {
  AddressRanges piece;
  uint64_t room = host::kPieceBytes;
  for (AddressRange range : ranges) {
    uint64_t bytes = std::min(range.size(), room);
    piece.insert({range.start(), range.start() + bytes});
    room -= bytes;
  }
  return piece;
}

/// The number, and as much of the runs' inputs as saves them a batch at little
/// cost to the others. The number lies below every buffer, so it comes first.
static Ranges findOpening(ArrayRef<Draft> runs, const Ranges &bound) {
  auto countInputs = [](const Draft *run) {
    uint64_t bytes = 0;
    for (const Slice &slice : run->input.slices)
      bytes += slice.size;
    return bytes;
  };
  auto bySize = llvm::to_vector(llvm::make_pointer_range(runs));
  std::ranges::stable_sort(bySize, {}, countInputs);

  Ranges opening(kNumTiles);
  for (const Slice &slice : runs.front().input.slices)
    if (slice.fileOffset == 0)
      insert(opening, slice);
  for (const Draft *run : bySize) {
    Ranges more = opening;
    insert(more, run->input.slices);
    addPadding(more, bound);
    if (runs.size() > 1 && countBytes(more) > kMostSharedInputBytes)
      break;
    opening = std::move(more);
  }
  llvm::transform(opening, opening.begin(), takeFirstPiece);
  return opening;
}

/// The words of `slices` that are not `moved` already.
static Ranges findRest(ArrayRef<Slice> slices, const Ranges &moved,
                       const Ranges &bound) {
  Ranges rest(kNumTiles);
  for (const Slice &slice : slices)
    for (AddressRange range :
         getGaps(getWords(slice), moved[slice.physicalTile]))
      rest[slice.physicalTile].insert(range);
  addPadding(rest, bound);
  return rest;
}

//===----------------------------------------------------------------------===//
// Batches
//===----------------------------------------------------------------------===//

/// One stream for each tile, with what of `slices` lies in its ranges.
static std::vector<host::Stream> getStreams(const Ranges &ranges,
                                            std::vector<Slice> slices) {
  std::ranges::sort(slices, {}, [](const Slice &slice) {
    return std::tuple(slice.physicalTile, slice.address, slice.fileOffset);
  });
  std::vector<host::Stream> streams;
  auto next = slices.begin();
  for (auto [tile, ofTile] : llvm::enumerate(ranges)) {
    host::Stream &stream = streams.emplace_back(tile);
    auto isBefore = [&](const Slice &slice, uint64_t address) {
      return std::pair<size_t, uint64_t>(slice.physicalTile,
                                         slice.address + slice.size) <=
             std::pair(tile, address);
    };
    for (AddressRange range : ofTile) {
      while (next != slices.end() && isBefore(*next, range.start()))
        ++next;
      for (auto slice = next;
           slice != slices.end() && slice->physicalTile == stream.tile &&
           slice->address < range.end();
           ++slice) {
        uint64_t begin = std::max<uint64_t>(slice->address, range.start());
        uint64_t end = std::min(slice->address + slice->size, range.end());
        if (begin < end)
          stream.parts.emplace_back(stream.size + begin - range.start(),
                                    slice->fileOffset + begin - slice->address,
                                    end - begin);
      }
      stream.size += range.size();
    }
  }
  return streams;
}

static HostTransfer createTransfer(Ranges ranges) {
  std::vector<host::Batch> batches =
      host::cutBatches(getStreams(ranges, /*slices=*/{}));
  return {std::move(ranges), std::move(batches)};
}

static std::vector<int> findMovers(const HostPlan &plan) {
  std::vector<int> tiles;
  auto add = [&](const HostTransfer &transfer) {
    if (!transfer.batches.empty())
      for (const host::Piece &piece : transfer.batches.front())
        tiles.push_back(piece.tile);
  };
  add(plan.opening);
  for (const HostPlan::Call &call : plan.calls) {
    add(call.input);
    add(call.output);
  }
  return tiles;
}

static HostCall createCall(const Draft &draft, uint32_t number,
                           const HostPlan &plan) {
  HostCall call{.name = draft.name,
                .kind = draft.kind,
                .number = number,
                .input = {.parts = draft.input.parts},
                .output = {.parts = draft.output.parts}};
  auto add = [&](const HostTransfer &transfer, const File &from, HostFile &to) {
    plan.slots.addBatches(getStreams(transfer.ranges, from.slices), to);
  };
  add(plan.opening, draft.input, call.input);
  add(plan.calls[number].input, draft.input, call.input);
  add(plan.calls[number].output, draft.output, call.output);
  call.phases =
      2 * (call.input.batchEnds.size() + call.output.batchEnds.size());
  return call;
}

HostPlan::HostPlan(const HostProblem &problem)
    : numEntries(std::max<size_t>(problem.entries.size(), 1)), slots({}) {
  isRelayed = numEntries > 1 || hasBinding(problem, Part::State);
  for (const HostProblem::Tile &tile : problem.tiles) {
    if (!isRelayed || !hasStatus(tile))
      continue;
    if (faultGroups.empty() || faultGroups.back().size() == kFaultGroupTiles)
      faultGroups.emplace_back();
    faultGroups.back().push_back(tile.number);
  }
  std::vector<Draft> drafts = Drafter(problem, *this).run();

  Ranges bound(kNumTiles);
  for (const HostProblem::Binding &binding : problem.bindings)
    insert(bound, binding.slices);
  opening = createTransfer(
      findOpening(ArrayRef(drafts).take_front(numEntries), bound));
  for (const Draft &draft : drafts) {
    // A loader copies outputs last if no slices overlap. Padding could then
    // overwrite an earlier batch, so only reads have any.
    Ranges written(kNumTiles);
    insert(written, draft.output.slices);
    calls.push_back(
        {createTransfer(findRest(draft.input.slices, opening.ranges, bound)),
         createTransfer(std::move(written))});
  }

  slots = host::Slots(findMovers(*this));
  exchange = slots.createExchange();
  for (auto [number, draft] : llvm::enumerate(drafts))
    exchange.calls.push_back(createCall(draft, number, *this));
}
