//===- Package.cpp - The invariants of a package --------------------------===//

#include "tile/Package/Package.h"

#include "VerifyCalls.h"

#include "tile/Support/Error.h"
#include "tile/Target/Layout/Limits.h"
#include "tile/Target/Supervisor/MemoryMap.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/MathExtras.h"

#include <bitset>

using namespace tile;
using llvm::AddressRange;
using llvm::AddressRanges;
using llvm::Error;

SharedBytes SharedBytes::fromWords(ArrayRef<uint32_t> words) {
  std::vector<uint8_t> bytes(4 * words.size());
  for (auto [index, word] : llvm::enumerate(words))
    llvm::support::endian::write32le(&bytes[4 * index], word);
  return bytes;
}

std::vector<uint32_t> SharedBytes::getWords() const {
  std::vector<uint32_t> words(size() / 4);
  for (auto [index, word] : llvm::enumerate(words))
    word = llvm::support::endian::read32le(data() + 4 * index);
  return words;
}

AddressRanges TileImage::getAddresses(SegmentKind kind) const {
  AddressRanges addresses;
  for (const Segment &segment : segments)
    if (segment.kind == kind)
      addresses.insert({segment.address, segment.address + segment.size});
  return addresses;
}

uint64_t Binding::getFileSize() const {
  uint64_t bytes = members * getByteSize(deviceType);
  for (const Partition &dim : layout.dims) {
    uint64_t padded = 0;
    for (int64_t extent : dim.extents)
      padded += llvm::alignTo(extent, dim.pad);
    bytes *= padded;
  }
  return bytes;
}

bool Package::takes(size_t entry, const Binding &input) const {
  return entries.empty() ||
         llvm::is_contained(entries[entry].arguments, input.position);
}

bool Package::gives(size_t entry, const Binding &output) const {
  return entries.empty() ||
         llvm::is_contained(entries[entry].results, output.position);
}

ArrayRef<Binding> Package::getBindings(FilePart::Kind kind) const {
  switch (kind) {
  case FilePart::Kind::Input:
    return inputs;
  case FilePart::Kind::Output:
    return outputs;
  case FilePart::Kind::Weight:
    return weights;
  case FilePart::Kind::State:
    return state;
  default:
    return {};
  }
}

bool BufferExtent::isOnCard() const {
  return firstTile >= 0 && numTiles > 0 && numTiles <= kNumTiles - firstTile &&
         address >= kSramBegin && uint64_t{address} + size <= kSramEnd;
}

static bool meetsHostWindow(uint32_t address, uint64_t size) {
  return AddressRange(address, address + size)
      .intersects({kHostWindowBegin, kHostWindowEnd});
}

//===----------------------------------------------------------------------===//
// Tile images
//===----------------------------------------------------------------------===//

/// Whether a tile may fetch instructions from `segment`.
static bool holdsInstructions(const Segment &segment) {
  return segment.kind == SegmentKind::Routine ||
         segment.kind == SegmentKind::Program ||
         segment.kind == SegmentKind::Rows || segment.kind == SegmentKind::Host;
}

static Error verifySegment(const Segment &segment, const DebugInfo &debug) {
  uint64_t end = uint64_t{segment.address} + segment.size;
  if (segment.address < kEntryPoint || end > kLoadableEnd)
    return makeError("lies outside {0:x} to {1:x}", kEntryPoint, kLoadableEnd);
  if (segment.data.size() > segment.size)
    return makeError("holds more data than its size");
  if (segment.kind == SegmentKind::Data && !segment.data.empty())
    return makeError("is initialized, but only bindings may fill data memory");
  if (holdsInstructions(segment) && end > kInterleavedBegin)
    return makeError("holds code outside executable memory");
  if (segment.kind != SegmentKind::Data &&
      meetsHostWindow(segment.address, segment.size))
    return makeError("lies in the host window");
  if (segment.kind != SegmentKind::Runtime &&
      AddressRange(segment.address, end)
          .intersects({kRuntimeStateBegin, kRuntimeStateEnd}))
    return makeError("overlaps the runtime's state");
  if (holdsInstructions(segment) &&
      AddressRange(segment.address, end)
          .intersects({kRuntimeStateBegin, kStacksEnd}))
    return makeError("holds code in the stacks' element");
  if (segment.routine && (segment.kind != SegmentKind::Routine ||
                          *segment.routine >= debug.routines.size()))
    return makeError("cannot hold routine {0}", *segment.routine);
  return Error::success();
}

static Error verifyImage(const TileImage &image, const DebugInfo &debug) {
  auto segments = llvm::to_vector(llvm::make_pointer_range(image.segments));
  llvm::sort(segments, [](const Segment *left, const Segment *right) {
    return left->address < right->address;
  });
  std::bitset<kNumElements> holdsCode, holdsData;
  uint32_t end = 0;
  for (const Segment *segment : segments) {
    if (Error error = verifySegment(*segment, debug))
      return makeError("the segment at {0:x} {1}", segment->address,
                       llvm::toString(std::move(error)));
    if (segment->size == 0)
      continue;
    if (segment->address < end)
      return makeError("segments overlap at {0:x}", segment->address);
    end = segment->address + segment->size;
    if (segment->kind != SegmentKind::Data && !holdsInstructions(*segment))
      continue;
    auto &holds = segment->kind == SegmentKind::Data ? holdsData : holdsCode;
    for (int e = getElement(segment->address); e <= getElement(end - 1); ++e)
      holds.set(e);
  }
  for (int element = 0; element < kNumExecutableElements; ++element)
    if (holdsCode[element] && holdsData[element])
      return makeError("the element at {0:x} holds both code and data",
                       getElementBegin(element));
  if (uint64_t status = image.statusAddress;
      status != 0 &&
      (status % 4 != 0 || !image.getAddresses(SegmentKind::Runtime)
                               .contains({status, status + 4 * kStatusWords})))
    return makeError("its status at {0:x} is not words of the runtime's state",
                     status);
  for (uint32_t step : image.callSteps)
    if (step >= debug.steps.size())
      return makeError("a call names step {0}, which does not exist", step);
  return Error::success();
}

//===----------------------------------------------------------------------===//
// Bindings
//===----------------------------------------------------------------------===//

static Error verifyPacking(const Binding &binding) {
  if (Error error = binding.layout.verify(kNumTiles))
    return error;
  Shape shape = binding.layout.getShape();
  if (binding.members != 1 || binding.view.getShape().size() > shape.size())
    shape.insert(shape.begin(), binding.members);
  bool isEmpty =
      binding.slices.empty() && getNumElements(binding.getHostShape()) == 0;
  if (!isEmpty && ArrayRef(shape) != binding.view.getShape())
    return makeError("its view and its layout have different shapes");
  if (binding.fp8Scale < -32 || binding.fp8Scale > 31)
    return makeError("its FP8 scale is outside -32 to 31");
  if (!canHold(binding.hostType, binding.getHostShape(), binding.numberKind))
    return makeError("its host tensor cannot hold {0} numbers",
                     stringifyNumberKind(binding.numberKind));
  size_t element = getByteSize(binding.hostType), size = binding.data.size();
  if (size != 0 && size != element &&
      size != element * getNumElements(binding.getHostShape()))
    return makeError("its {0} bytes of data do not match its shape", size);
  return Error::success();
}

/// `data` holds each physical tile's data memory.
static Error verifySlices(const Binding &binding,
                          ArrayRef<AddressRanges> data) {
  uint64_t fileSize = binding.getFileSize();
  if (!binding.slices.empty() &&
      fileSize > uint64_t{kNumTiles} * (kSramEnd - kSramBegin))
    return makeError("its {0} bytes are more than the card holds", fileSize);
  AddressRanges covered;
  for (const Slice &slice : binding.slices) {
    if (slice.size > fileSize || slice.fileOffset > fileSize - slice.size)
      return makeError("a slice lies outside its {0} bytes", fileSize);
    if (slice.physicalTile < 0 || slice.physicalTile >= kNumTiles)
      return makeError("a slice is on a tile that does not exist");
    if (!data[slice.physicalTile].contains(
            {slice.address, slice.address + slice.size}) ||
        meetsHostWindow(slice.address, slice.size))
      return makeError("its slice at {0:x} on tile {1} is outside data memory "
                       "or in the host window",
                       slice.address, toLogical(slice.physicalTile));
    covered.insert({slice.fileOffset, slice.fileOffset + slice.size});
  }
  if (!binding.slices.empty() && !covered.contains({0, fileSize}))
    return makeError("its slices do not cover its {0} bytes", fileSize);
  return Error::success();
}

static Error verifyBinding(const Binding &binding,
                           ArrayRef<AddressRanges> data) {
  Error error = verifyPacking(binding);
  if (!error)
    error = verifySlices(binding, data);
  return addContext(std::move(error), "binding '" + binding.name + "'");
}

/// Checks that no byte of a tile holds two things when `entry` starts.
static Error verifyDisjointSlices(const Package &package, size_t entry) {
  std::vector<std::vector<AddressRange>> written(kNumTiles);
  auto add = [&](const Binding &binding) {
    for (const Slice &slice : binding.slices)
      written[slice.physicalTile].emplace_back(slice.address,
                                               slice.address + slice.size);
  };
  llvm::for_each(llvm::concat<const Binding>(package.weights, package.state),
                 add);
  for (const Binding &binding : package.inputs)
    if (package.takes(entry, binding))
      add(binding);
  for (auto [tile, ranges] : llvm::enumerate(written)) {
    llvm::sort(ranges);
    for (size_t i = 1; i < ranges.size(); ++i)
      if (ranges[i].start() < ranges[i - 1].end())
        return makeError("tile {0}: inputs or parameters overlap at {1:x}",
                         toLogical(tile), ranges[i].start());
  }
  return Error::success();
}

/// Checks that the bindings of what the recipe provides have its type.
static Error verifyProvided(const Package &package) {
  llvm::StringMap<const RecipeStep *> provided;
  for (const RecipeStep &step : package.recipe)
    if (step.kind == RecipeStep::Kind::Provide)
      provided[step.text] = &step;
  for (const Binding &binding : package.weights)
    if (const RecipeStep *step = provided.lookup(binding.name);
        step && !binding.position &&
        (!binding.data.empty() || binding.hostType != step->type ||
         binding.getHostShape() != ArrayRef(step->shape)))
      return makeError("binding '{0}' is not what the recipe provides",
                       binding.name);
  return Error::success();
}

/// Checks that the tensors of a pass are parts of those of a call.
static Error verifyPasses(const Package &package) {
  const BatchPasses &passes = package.passes;
  if (passes.part < 1 || passes.whole < passes.part ||
      passes.whole > INT32_MAX || passes.getCount() > kMostPasses)
    return makeError("the batch cannot run in passes of {0} in {1}",
                     passes.part, passes.whole);
  auto check = [&](ArrayRef<Binding> bindings, ArrayRef<int32_t> dims,
                   bool mayBeCut) -> Error {
    for (const Binding &binding : bindings) {
      ArrayRef<int64_t> shape = binding.getHostShape();
      std::optional<size_t> dim = BatchPasses::findDim(dims, binding.position);
      if (dim && (!mayBeCut || *dim >= shape.size() || !isValidShape(shape) ||
                  shape[*dim] % passes.part != 0 || shape[*dim] > INT32_MAX ||
                  !isValidShape(passes.getWholeShape(shape, dim))))
        return makeError("'{0}' has no batch in dimension {1}", binding.name,
                         *dim);
    }
    return Error::success();
  };
  if (Error error = check(package.inputs, passes.arguments, true))
    return error;
  if (Error error = check(package.weights, passes.arguments, false))
    return error;
  return check(package.outputs, passes.results, true);
}

static Error verifyEntries(const Package &package) {
  llvm::StringSet<> names;
  for (const EntryPoint &entry : package.entries)
    if (!names.insert(entry.name).second)
      return makeError("two entry points are named '{0}'", entry.name);
  for (size_t entry = 0; entry < package.getNumEntries(); ++entry)
    if (Error error = verifyDisjointSlices(package, entry))
      return error;
  return Error::success();
}

static Error verifyDebugInfo(const DebugInfo &debug) {
  for (const BufferInfo &buffer : debug.buffers)
    if (!llvm::all_of(buffer.extents, std::mem_fn(&BufferExtent::isOnCard)))
      return makeError("buffer '{0}' is outside the card", buffer.name);
  for (const StepInfo &step : debug.steps)
    for (int64_t grid : step.grids)
      if (grid < 0 || grid >= std::ssize(debug.grids))
        return makeError("a step names grid {0}, which does not exist", grid);
  return Error::success();
}

Error Package::verify() const {
  if (tiles.empty())
    return makeError("the package has no tiles");
  std::bitset<kNumTiles> seen;
  std::vector<AddressRanges> data(kNumTiles);
  for (const TileImage &image : tiles) {
    int tile = image.physicalTile;
    if (tile < 0 || tile >= kNumTiles || seen[tile])
      return makeError("physical tile {0} does not exist or has two images",
                       tile);
    seen.set(tile);
    if (Error error = verifyImage(image, debug))
      return addContext(std::move(error),
                        "tile " + llvm::Twine(toLogical(tile)));
    data[tile] = image.getAddresses(SegmentKind::Data);
  }
  if (Error error = verifyImage({.segments = idleImage}, debug))
    return addContext(std::move(error), "idle tiles");
  for (const Binding &binding :
       llvm::concat<const Binding>(inputs, outputs, weights, state))
    if (Error error = verifyBinding(binding, data))
      return error;
  for (const Binding &binding : llvm::concat<const Binding>(inputs, outputs))
    if (!binding.position)
      return makeError("binding '{0}' has no position", binding.name);
  for (const Binding &binding : outputs)
    if (binding.slices.empty() && getNumElements(binding.getHostShape()) > 0)
      return makeError("result '{0}' is on no tile", binding.name);
  if (Error error = verifyDebugInfo(debug))
    return error;
  if (Error error = verifyRecipe(recipe))
    return error;
  if (Error error = verifyProvided(*this))
    return error;
  if (Error error = verifyPasses(*this))
    return error;
  if (Error error = ampFlags.verify())
    return error;
  if (Error error = verifyEntries(*this))
    return error;
  return verifyCalls(*this);
}
