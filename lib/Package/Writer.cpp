//===- Writer.cpp - Writes .ipuexe files ----------------------------------===//

#include "Wire.h"
#include "tile/Package/Package.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/raw_ostream.h"

using namespace tile;

namespace {
class StreamAdapter final : public kj::OutputStream {
public:
  explicit StreamAdapter(llvm::raw_ostream &os) : os(os) {}
  void write(const void *buffer, size_t size) override {
    os.write(static_cast<const char *>(buffer), size);
  }

private:
  llvm::raw_ostream &os;
};

/// Numbers the data that several segments have, in the order of first use.
class SharedDataTable {
public:
  explicit SharedDataTable(const Package &package) {
    llvm::MapVector<ArrayRef<uint8_t>, int> uses;
    for (const TileImage &image : package.tiles)
      for (const Segment &segment : image.segments)
        if (!segment.data.empty())
          ++uses[segment.data];
    for (auto [data, count] : uses)
      if (count > 1)
        numbers.try_emplace(data, numbers.size());
  }

  /// The number of `data`, or -1 if it is not shared.
  int lookup(ArrayRef<uint8_t> data) const {
    const auto *found = numbers.find(data);
    return found == numbers.end() ? -1 : found->second;
  }
  ArrayRef<std::pair<ArrayRef<uint8_t>, int>> getEntries() const {
    return numbers.getArrayRef();
  }

private:
  llvm::MapVector<ArrayRef<uint8_t>, int> numbers;
};
} // namespace

static capnp::Text::Reader toText(const std::string &text) {
  return {text.c_str(), text.size()};
}

template <typename Range>
static auto toList(const Range &values) {
  return kj::arrayPtr(values.data(), values.size());
}

/// The peer's permissions: read 1, write 2 and execute 4.
static uint32_t getFlags(SegmentKind kind) {
  switch (kind) {
  case SegmentKind::Data:
  case SegmentKind::Runtime:
    return 1 | 2;
  case SegmentKind::Tables:
    return 1;
  case SegmentKind::Routine:
  case SegmentKind::Program:
    return 1 | 4;
  case SegmentKind::Rows:
    return 1 | 2 | 4;
  }
  llvm_unreachable("unknown segment kind");
}

/// Writes each of `values` to its element of a list of the same size.
template <typename List, typename Range, typename... Context>
static void writeAll(List list, const Range &values,
                     const Context &...context) {
  for (unsigned i = 0; i < values.size(); ++i)
    toWire(list[i], values[i], context...);
}

template <typename Builder>
static void writeData(Builder out, ArrayRef<uint8_t> data) {
  constexpr size_t kPartBytes = size_t{1} << 28;
  auto parts = out.initData(llvm::divideCeil(data.size(), kPartBytes));
  for (unsigned i = 0; i < parts.size(); ++i)
    parts.set(i,
              toList(data.drop_front(i * kPartBytes).take_front(kPartBytes)));
}

// These are in the namespace of their arguments so that writeAll finds them.
namespace tile {

static void toWire(wire::Segment::Builder out, const Segment &segment,
                   const SharedDataTable &sharedData) {
  out.setAddress(segment.address);
  out.setMemorySize(segment.size);
  if (int number = sharedData.lookup(segment.data); number >= 0)
    out.setSharedData(number);
  else
    out.setData(toList(segment.data));
  if (segment.routine)
    out.setRoutine(*segment.routine);
  out.setFlags(getFlags(segment.kind));
  out.setKind(static_cast<wire::Segment::Kind>(segment.kind));
}

static void toWire(wire::TileImage::Builder out, const TileImage &image,
                   const SharedDataTable &sharedData) {
  out.setPhysicalTile(image.physicalTile);
  out.setEntryPoint(image.entryPoint);
  writeAll(out.initSegments(image.segments.size()), image.segments, sharedData);
  out.setCallSteps(toList(image.callSteps));
  out.setStatusAddress(image.statusAddress);
}

static void toWire(wire::Slice::Builder out, const Slice &slice) {
  out.setTile(slice.physicalTile);
  out.setTileAddress(slice.address);
  out.setFileOffset(slice.fileOffset);
  out.setSize(slice.size);
}

static void toWire(wire::LinearIndex::Builder out, const LinearIndex &index) {
  out.setOffset(index.offset);
  out.setCoefficients(toList(index.coefficients));
}

static void toWire(wire::ViewStep::Builder out, const ViewStep &step) {
  out.setShape(toList(step.shape));
  if (step.kind == ViewStep::Kind::Linear)
    writeAll(out.initLinear(step.indices.size()), step.indices);
}

static void toWire(wire::Partition::Builder out, const Partition &partition) {
  out.setExtents(toList(partition.extents));
  out.setTiles(toList(partition.tiles));
  out.setPad(partition.pad);
}

static void toWire(wire::Layout::Builder out, const Layout &layout) {
  writeAll(out.initDims(layout.dims.size()), layout.dims);
  out.setOrder(static_cast<wire::Layout::Order>(layout.order.kind));
  out.setGrain(layout.order.grain);
  out.setTransposed(layout.order.transposed);
  out.setZeroPadding(layout.zeroPadding);
  out.setFirst(layout.first);
  out.setReplicas(toList(layout.replicas));
  out.setSpread(layout.spread);
}

static void toWire(wire::Binding::Builder out, const Binding &binding) {
  out.setName(toText(binding.name));
  out.setDtype(toText(stringifyScalarType(binding.deviceType).str()));
  ArrayRef<int64_t> shape = binding.view.getShape();
  out.setShape(toList(SmallVector<uint32_t>(shape.begin(), shape.end())));
  writeAll(out.initSlices(binding.slices.size()), binding.slices);
  if (binding.position)
    out.setPosition(*binding.position);
  out.setHostDtype(toText(stringifyScalarType(binding.hostType).str()));
  if (binding.numberKind != tile::NumberKind::Plain)
    out.setNumberKind(toText(stringifyNumberKind(binding.numberKind).str()));
  out.setHostShape(toList(binding.getHostShape()));
  ArrayRef<ViewStep> steps = binding.view.getSteps();
  writeAll(out.initView(steps.size()), steps);
  out.setFp8Scale(binding.fp8Scale);
  toWire(out.initLayout(), binding.layout);
  out.setMembers(binding.members);
  if (binding.indexBound)
    out.setIndexBound(*binding.indexBound);
  out.setMustBeFinite(binding.mustBeFinite);
  out.setIsRoundedByModel(binding.isRoundedByModel);
  out.setFanIn(binding.fanIn);
  writeData(out, binding.data);
}

static void toWire(wire::ScalarStep::Builder out, const ScalarStep &step) {
  out.setOp(toText(step.op));
  out.setDtype(toText(stringifyScalarType(step.type).str()));
  out.setOperands(toList(step.operands));
  out.setNumber(step.number);
}

static void toWire(wire::ElementBody::Builder out, const ElementBody &body) {
  out.setExtents(toList(body.extents));
  writeAll(out.initInitial(body.initial.size()), body.initial);
  writeAll(out.initSteps(body.steps.size()), body.steps);
  out.setResults(toList(body.results));
}

static void toWire(wire::RecipeStep::Builder out, const RecipeStep &step) {
  out.setKind(static_cast<wire::RecipeStep::Kind>(step.kind));
  out.setDtype(toText(stringifyScalarType(step.type).str()));
  out.setShape(toList(step.shape));
  out.setOperands(toList(step.operands));
  out.setText(toText(step.text));
  if (step.position)
    out.setPosition(*step.position);
  if (step.numberKind != tile::NumberKind::Plain)
    out.setNumberKind(toText(stringifyNumberKind(step.numberKind).str()));
  if (step.indexBound)
    out.setIndexBound(*step.indexBound);
  writeData(out, step.data);
  out.setIotaExtents(toList(step.iota.extents));
  toWire(out.initIota(), step.iota.getIndex());
  out.setViewSource(toList(step.view.getSourceShape()));
  writeAll(out.initView(step.view.getSteps().size()), step.view.getSteps());
  toWire(out.initBody(), step.body);
}

static void toWire(wire::BatchPasses::Builder out, const BatchPasses &passes) {
  out.setWhole(passes.whole);
  out.setPart(passes.part);
  out.setArguments(toList(passes.arguments));
  out.setResults(toList(passes.results));
}

static void toWire(wire::StepInfo::Builder out, const StepInfo &step) {
  out.setOp(toText(step.op));
  out.setLocation(toText(step.location));
  if (!step.fault.empty())
    out.setFault(toText(step.fault));
}

static void toWire(wire::RoutineInfo::Builder out, const RoutineInfo &routine) {
  out.setSymbol(toText(routine.symbol));
  out.setLabel(toText(routine.label));
}

static void toWire(wire::PhaseInfo::Builder out, const PhaseInfo &phase) {
  out.setName(toText(phase.name));
  out.setStep(phase.step);
}

static void toWire(wire::BufferExtent::Builder out,
                   const BufferExtent &extent) {
  out.setFirstTile(extent.firstTile);
  out.setNumTiles(extent.numTiles);
  out.setAddress(extent.address);
  out.setSize(extent.size);
}

static void toWire(wire::BufferInfo::Builder out, const BufferInfo &buffer) {
  out.setName(toText(buffer.name));
  out.setLocation(toText(buffer.location));
  out.setLayout(toText(buffer.layout));
  out.setFirstStep(buffer.firstStep);
  out.setLastStep(buffer.lastStep);
  writeAll(out.initExtents(buffer.extents.size()), buffer.extents);
}

static void toWire(wire::DebugInfo::Builder out, const DebugInfo &debug) {
  writeAll(out.initSteps(debug.steps.size()), debug.steps);
  writeAll(out.initPhases(debug.phases.size()), debug.phases);
  writeAll(out.initBuffers(debug.buffers.size()), debug.buffers);
  writeAll(out.initRoutines(debug.routines.size()), debug.routines);
  auto grids = out.initGrids(debug.grids.size());
  for (unsigned i = 0; i < grids.size(); ++i)
    grids.set(i, toText(debug.grids[i]));
}

} // namespace tile

void tile::writePackage(const Package &package, llvm::raw_ostream &os) {
  capnp::MallocMessageBuilder message;
  auto out = message.initRoot<wire::Application>();
  out.setSchemaVersion(kPackageVersion);
  out.setCompilerVersion("tilestack " TILE_VERSION);
  out.setTarget(toText(wire::kTarget.str()));
  out.setTileMemoryBase(kSramBegin);
  out.setTileMemorySize(kSramEnd - kSramBegin);
  SharedDataTable sharedData(package);
  writeAll(out.initTiles(package.tiles.size()), package.tiles, sharedData);
  auto shared = out.initSharedData(sharedData.getEntries().size());
  for (auto [data, number] : sharedData.getEntries())
    shared.set(number, toList(data));
  writeAll(out.initInputs(package.inputs.size()), package.inputs);
  writeAll(out.initOutputs(package.outputs.size()), package.outputs);
  writeAll(out.initWeights(package.weights.size()), package.weights);
  out.initEntryPoints(1)[0].setName("run");
  toWire(out.initDebug(), package.debug);
  writeAll(out.initRecipe(package.recipe.size()), package.recipe);
  toWire(out.initPasses(), package.passes);

  uint64_t checksum = 0;
  for (kj::ArrayPtr<const capnp::word> segment : message.getSegmentsForOutput())
    checksum = wire::addToChecksum(checksum, segment);
  out.setChecksum(checksum);

  StreamAdapter stream(os);
  capnp::writeMessage(stream, message);
}
