//===- ToPackage.cpp - Translates encoded c600 IR to a package ------------===//

#include "tile/Conversion/C600ToPackage/C600ToPackage.h"
#include "tile/Dialect/C600/IR/C600Ops.h"
#include "tile/Dialect/Mid/IR/MidEntryOps.h"
#include "tile/Dialect/Mid/Transforms/Partition.h"
#include "tile/Dialect/Mid/Transforms/Recipes.h"
#include "tile/HostData/Packing.h"

using namespace mlir;
using namespace tile;
using namespace tile::c600;

static_assert(SegmentKind(SegmentUse::Data) == SegmentKind::Data &&
              SegmentKind(SegmentUse::Runtime) == SegmentKind::Runtime &&
              SegmentKind(SegmentUse::Routine) == SegmentKind::Routine &&
              SegmentKind(SegmentUse::Program) == SegmentKind::Program &&
              SegmentKind(SegmentUse::Rows) == SegmentKind::Rows &&
              SegmentKind(SegmentUse::Tables) == SegmentKind::Tables &&
              SegmentKind(SegmentUse::Host) == SegmentKind::Host);

namespace {
class TileTranslator {
public:
  explicit TileTranslator(ModuleOp module) {
    for (RoutineOp routine : module.getOps<RoutineOp>())
      routines.try_emplace(routine.getSymNameAttr(), routines.size());
  }

  LogicalResult addTile(TileOp op, Package &package);

private:
  Segment getSegment(CodeOp op);

  DenseMap<StringAttr, uint32_t> routines;
  /// What tiles share in the IR they share in the package.
  DenseMap<const Words *, SharedBytes> bytesOfCode;
};
} // namespace

Segment TileTranslator::getSegment(CodeOp op) {
  SharedBytes &bytes = bytesOfCode[&*op.getWords()];
  if (bytes.empty())
    bytes = SharedBytes::fromWords(*op.getWords());
  Segment segment{op.getHost() ? SegmentKind::Host : SegmentKind::Program,
                  uint32_t(op.getAddress()), uint32_t(bytes.size()), bytes};
  if (FlatSymbolRefAttr routine = op.getRoutineAttr()) {
    segment.kind = SegmentKind::Routine;
    segment.routine = routines.at(routine.getAttr());
  }
  return segment;
}

LogicalResult TileTranslator::addTile(TileOp op, Package &package) {
  TileImage &image = package.tiles.emplace_back(op.getNumber(), op.getEntry());
  image.statusAddress = op.getStatus();
  if (std::optional<ArrayRef<int32_t>> steps = op.getSteps())
    image.callSteps.assign(steps->begin(), steps->end());
  for (Operation &content : *op.getBody()) {
    if (auto segment = dyn_cast<SegmentOp>(content))
      image.segments.emplace_back(SegmentKind(segment.getUse()),
                                  segment.getAddress(), segment.getSize(),
                                  SharedBytes::fromWords(*segment.getWords()));
    else if (auto code = dyn_cast<CodeOp>(content))
      image.segments.push_back(getSegment(code));
    else if (auto row = dyn_cast<RowOp>(content))
      image.segments.emplace_back(SegmentKind::Rows, row.getAddress(),
                                  RowOp::getSize(row.getWords()->size()),
                                  SharedBytes::fromWords(*row.getWords()));
    else
      return content.emitOpError(
          "is not linked; run c600-plan-host, c600-encode and c600-link first");
  }
  return success();
}

static void addBinding(BindingOp op, Package &package) {
  auto deviceType = cast<RankedTensorType>(op.getDeviceType());
  Binding &binding = (op.getRole() == Role::Input       ? package.inputs
                      : op.getRole() == Role::Parameter ? package.weights
                      : op.getRole() == Role::State     ? package.state
                                                        : package.outputs)
                         .emplace_back();
  binding.name = op.getName();
  binding.position = op.getPosition();
  binding.hostType = *mid::getScalarType(op.getHostType());
  if (std::optional<StringRef> numbers = op.getNumbers())
    binding.numberKind = *symbolizeNumberKind(*numbers);
  binding.view = op.getView().getValue();
  binding.deviceType = *mid::getScalarType(deviceType.getElementType());
  binding.fp8Scale = op.getFp8Scale().value_or(0);
  binding.layout = mid::getLayout(deviceType);
  binding.members = op.getMembers().value_or(1);
  binding.indexBound = op.getIndexBound();
  binding.mustBeFinite = op.getFinite();
  binding.isRoundedByModel = op.getRounded();
  binding.fanIn = op.getFanIn().value_or(0);
  if (ElementsAttr value = op.getValueAttr())
    binding.data = mid::getBytes(value);
  binding.slices = *op.getSlices();
}

static Segment getIdleSegment(IdleCodeOp op) {
  SharedBytes bytes = SharedBytes::fromWords(*op.getWords());
  return {SegmentKind::Host, kEntryPoint, uint32_t(bytes.size()), bytes};
}

static LogicalResult addOp(Operation *op, TileTranslator &tiles,
                           Package &package) {
  DebugInfo &debug = package.debug;
  if (auto tile = dyn_cast<TileOp>(op))
    return tiles.addTile(tile, package);
  if (auto binding = dyn_cast<BindingOp>(op))
    addBinding(binding, package);
  else if (auto recipe = dyn_cast<mid::RecipeOp>(op))
    package.recipe = mid::getRecipe(recipe);
  else if (isa<mid::PassesOp>(op))
    package.passes = mid::getBatchPasses(op->getParentOfType<ModuleOp>());
  else if (auto pages = dyn_cast<HostPagesOp>(op))
    pages.describe(package.hostExchange);
  else if (auto call = dyn_cast<HostCallOp>(op))
    package.hostExchange.calls.push_back(call.getCall());
  else if (auto idle = dyn_cast<IdleCodeOp>(op))
    package.idleImage.push_back(getIdleSegment(idle));
  else if (auto routine = dyn_cast<RoutineOp>(op))
    debug.routines.push_back(
        {routine.getSymName().str(), routine.getLabel().value_or("").str()});
  else if (auto step = dyn_cast<StepOp>(op))
    debug.steps.push_back(step.getInfo());
  else if (auto phase = dyn_cast<PhaseOp>(op))
    debug.phases.push_back({phase.getTitle().str(), phase.getStep()});
  else if (auto buffer = dyn_cast<BufferOp>(op))
    debug.buffers.push_back(
        {buffer.getName().str(), buffer.getSourceLocation().str(),
         buffer.getLayout().value_or("").str(), buffer.getFirstStep(),
         buffer.getLastStep(), *buffer.getExtents()});
  else if (isa<AmpFlagsOp>(op))
    package.ampFlags = getAmpFlags(op->getParentOfType<ModuleOp>());
  else if (auto grid = dyn_cast<GridOp>(op))
    debug.grids.push_back(grid.getGrid().str());
  else if (!isa<mid::EntryPointOp>(op))
    return emitError(op->getLoc())
           << "'" << op->getName() << "' cannot be part of a package";
  return success();
}

FailureOr<Package> c600::translateToPackage(ModuleOp module) {
  Package package;
  package.entries = mid::getEntryPoints(module);
  TileTranslator tiles(module);
  for (Operation &op : *module.getBody())
    if (failed(addOp(&op, tiles, package)))
      return failure();
  if (llvm::Error error = package.verify())
    return emitError(module.getLoc(), toString(std::move(error)));
  if (llvm::Error error = checkConstants(package))
    return emitError(module.getLoc(), toString(std::move(error)));
  return package;
}

FailureOr<Pipeline> c600::translateToPipeline(ModuleOp module) {
  Pipeline pipeline;
  SmallVector<ModuleOp> cards = mid::getCardModules(module);
  for (ModuleOp card : cards) {
    FailureOr<Package> package = translateToPackage(card);
    if (failed(package))
      return failure();
    pipeline.packages.push_back(std::move(*package));
    if (card == module)
      return pipeline;
    if (llvm::Error error =
            mid::getWiring(card).moveInto(pipeline.wirings.emplace_back()))
      return emitError(card.getLoc(), toString(std::move(error)));
  }
  pipeline.entries = mid::getEntryPoints(module);
  return pipeline;
}
