//===- Writer.cpp - Writes .ipuexe files ----------------------------------===//

#include "Wire.h"
#include "tile/Package/Package.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/raw_ostream.h"

#include <map>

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

/// Gives out the names of bindings, which a loader wants nonempty and distinct.
class UniqueNames {
public:
  std::string claim(const std::string &wanted) {
    std::string name = wanted;
    while (name.empty() || !taken.insert(name).second)
      name = wanted + "#" + std::to_string(++lastSuffix[wanted]);
    return name;
  }

private:
  llvm::StringSet<> taken;
  llvm::StringMap<int> lastSuffix;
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
  case SegmentKind::Host:
    return 1 | 4;
  case SegmentKind::Rows:
    return 1 | 2 | 4;
  }
  llvm_unreachable("unknown segment kind");
}

/// Writes each of `values` to its element of a list of the same size.
template <typename List, typename Range, typename... Context>
static void writeAll(List list, const Range &values, Context &...context) {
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

static void toWire(wire::Segment::Builder out, const Segment &segment) {
  out.setAddress(segment.address);
  out.setMemorySize(segment.size);
  out.setData(toList(segment.data));
  if (segment.routine)
    out.setRoutine(*segment.routine);
  out.setFlags(getFlags(segment.kind));
  out.setKind(static_cast<wire::Segment::Kind>(segment.kind));
}

static void toWire(wire::TileImage::Builder out, const TileImage &image) {
  out.setEntryPoint(image.entryPoint);
  writeAll(out.initSegments(image.segments.size()), image.segments);
  if (!image.callSteps.empty())
    out.setCallSteps(toList(image.callSteps));
  out.setStatusAddress(image.statusAddress);
}

/// A loader takes an image for every tile, in physical order.
static void writeTiles(wire::Application::Builder out, const Package &package) {
  std::multimap<int, const TileImage *> images;
  for (const TileImage &image : package.tiles)
    images.emplace(image.physicalTile, &image);
  const TileImage idle{.segments = package.idleImage};
  for (int tile = 0; tile < kNumTiles && !idle.segments.empty(); ++tile)
    if (!images.contains(tile))
      images.emplace(tile, &idle);
  auto tiles = out.initTiles(images.size());
  unsigned next = 0;
  for (auto [number, image] : images) {
    wire::TileImage::Builder tile = tiles[next++];
    toWire(tile, *image);
    tile.setPhysicalTile(number);
    tile.setIsIdle(image == &idle);
  }
}

static void toWire(wire::Entry::Builder out, const EntryPoint &entry) {
  out.setName(toText(entry.name));
  out.setArguments(toList(entry.arguments));
  out.setResults(toList(entry.results));
}

static void toWire(wire::Page::Builder out, const HostPage &page) {
  out.setIndex(page.index);
  out.setSize(page.size);
}

static void toWire(wire::HostSlice::Builder out, const HostSlice &slice) {
  out.setPage(slice.page);
  out.setPageOffset(slice.pageOffset);
  out.setFileOffset(slice.fileOffset);
  out.setSize(slice.size);
}

static void toWire(wire::FilePart::Builder out, const FilePart &part) {
  out.setKind(static_cast<wire::FilePart::Kind>(part.kind));
  out.setIndex(part.index);
  out.setOffset(part.offset);
  out.setSize(part.size);
}

static void toWire(wire::HostCall::Builder out, const HostCall &call) {
  const HostFile &input = call.input, &output = call.output;
  out.setName(toText(call.name));
  out.setPhases(call.phases);
  writeAll(out.initInputs(input.slices.size()), input.slices);
  writeAll(out.initOutputs(output.slices.size()), output.slices);
  out.setInputBatchEnds(toList(input.batchEnds));
  out.setOutputBatchEnds(toList(output.batchEnds));
  out.setKind(static_cast<wire::HostCall::Kind>(call.kind));
  out.setNumber(call.number);
  writeAll(out.initInputParts(input.parts.size()), input.parts);
  writeAll(out.initOutputParts(output.parts.size()), output.parts);
}

static void toWire(wire::HostExchange::Builder out,
                   const HostExchange &exchange) {
  out.setStartupMark(exchange.startupMark);
  out.setCommandPage(exchange.commandPage);
  out.setCommandOffset(exchange.commandOffset);
  writeAll(out.initPages(exchange.pages.size()), exchange.pages);
  out.setAttachOrder(toList(exchange.attachOrder));
  writeAll(out.initCalls(exchange.calls.size()), exchange.calls);
}

static void toWire(wire::AmpFlags::Builder out, const ipu::AmpFlags &flags) {
  out.setF16(toList(flags.f16));
  out.setF8(toList(flags.f8));
  out.setF32(toList(flags.f32));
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

static void toWire(wire::Binding::Builder out, const Binding &binding,
                   UniqueNames &names) {
  std::string name = names.claim(binding.name);
  out.setName(toText(name));
  if (name != binding.name)
    out.setHostName(toText(binding.name));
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

static void writeTexts(capnp::List<capnp::Text>::Builder out,
                       ArrayRef<std::string> texts) {
  for (auto [index, text] : llvm::enumerate(texts))
    out.set(index, toText(text));
}

static void toWire(wire::StepInfo::Builder out, const StepInfo &step) {
  out.setOp(toText(step.op));
  out.setLocation(toText(step.location));
  if (!step.fault.empty())
    out.setFault(toText(step.fault));
  if (!step.tensors.empty())
    writeTexts(out.initTensors(step.tensors.size()), step.tensors);
  if (!step.grids.empty())
    out.setGrids(toList(step.grids));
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
  writeTexts(out.initGrids(debug.grids.size()), debug.grids);
}

} // namespace tile

void tile::writePackage(const Package &package, llvm::raw_ostream &os) {
  wire::MessageBuilder message;
  auto out = message.initRoot<wire::Application>();
  out.setSchemaVersion(wire::kSchemaVersion);
  out.setFormatVersion(kPackageVersion);
  out.setCompilerVersion("tilestack " TILE_VERSION);
  out.setTarget(toText(wire::kTarget.str()));
  out.setTileMemoryBase(kSramBegin);
  out.setTileMemorySize(kSramEnd - kSramBegin);
  writeTiles(out, package);
  UniqueNames names;
  writeAll(out.initInputs(package.inputs.size()), package.inputs, names);
  writeAll(out.initOutputs(package.outputs.size()), package.outputs, names);
  writeAll(out.initWeights(package.weights.size()), package.weights, names);
  writeAll(out.initState(package.state.size()), package.state, names);
  toWire(out.initHostExchange(), package.hostExchange);
  writeAll(out.initEntries(package.entries.size()), package.entries);
  toWire(out.initAmpFlags(), package.ampFlags);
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
