//===- FromPackage.cpp - Translates a package to c600 IR ------------------===//

#include "tile/Conversion/C600ToPackage/C600ToPackage.h"
#include "tile/Dialect/C600/IR/C600Ops.h"
#include "tile/Dialect/Mid/IR/MidEntryOps.h"
#include "tile/Dialect/Mid/Transforms/Recipes.h"

#include "mlir/IR/Threading.h"

using namespace mlir;
using namespace tile;
using namespace tile::c600;

static void createBinding(ImplicitLocOpBuilder &builder, Role role,
                          const Binding &binding) {
  MLIRContext *context = builder.getContext();
  Type hostType = mid::getElementType(context, binding.hostType);
  auto op = BindingOp::create(
      builder, role, binding.name, hostType,
      mid::ViewAttr::get(context, binding.view),
      mid::getDeviceType(binding.layout,
                         mid::getElementType(context, binding.deviceType)),
      binding.slices);
  op.setPosition(binding.position);
  op.setIndexBound(binding.indexBound);
  op.setFinite(binding.mustBeFinite);
  op.setRounded(binding.isRoundedByModel);
  if (binding.members != 1)
    op.setMembers(binding.members);
  if (binding.fp8Scale != 0)
    op.setFp8Scale(binding.fp8Scale);
  if (binding.fanIn != 0)
    op.setFanIn(binding.fanIn);
  if (binding.numberKind != NumberKind::Plain)
    op.setNumbers(stringifyNumberKind(binding.numberKind));
  if (!binding.data.empty())
    op.setValueAttr(mid::getElementsAttr(
        RankedTensorType::get(binding.getHostShape(), hostType), binding.data));
}

static void createDebugOps(ImplicitLocOpBuilder &builder,
                           const DebugInfo &debug) {
  for (const std::string &grid : debug.grids)
    GridOp::create(builder, grid);
  for (auto [number, step] : llvm::enumerate(debug.steps))
    StepOp::create(builder, number, step);
  for (auto [number, phase] : llvm::enumerate(debug.phases))
    PhaseOp::create(builder, number, phase);
  for (const BufferInfo &buffer : debug.buffers)
    BufferOp::create(builder, buffer);
}

static LogicalResult createHostOps(ImplicitLocOpBuilder &builder,
                                   const Package &package) {
  const HostExchange &exchange = package.hostExchange;
  if (exchange != HostExchange()) {
    HostExchange described{.calls = exchange.calls};
    HostPagesOp::create(builder, exchange).describe(described);
    if (described != exchange)
      return builder.emitError("the host pages are not in their usual order");
  }
  for (const HostCall &call : exchange.calls)
    HostCallOp::create(builder, call);
  for (const Segment &segment : package.idleImage) {
    if (segment.kind != SegmentKind::Host || segment.address != kEntryPoint ||
        segment.size != segment.data.size() || segment.size % 4 != 0)
      return builder.emitError("the image of idle tiles is not all code");
    IdleCodeOp::create(builder, segment.data.getWords());
  }
  return success();
}

/// Gives a segment its most readable op.
static LogicalResult createSegment(ImplicitLocOpBuilder &builder,
                                   const Segment &segment,
                                   const DebugInfo &debug) {
  if (segment.data.size() % 4 != 0)
    return builder.emitError("a segment's data is not a whole number of words");
  Words words = segment.data.getWords();

  uint32_t address = segment.address;
  bool isCode = segment.size == segment.data.size() &&
                !errorToBool(CodeOp::check(address, words));
  if (segment.routine && !isCode)
    return builder.emitError("a routine's segment is not all code");
  if (segment.routine)
    CodeOp::create(
        builder,
        FlatSymbolRefAttr::get(builder.getContext(),
                               debug.routines[*segment.routine].symbol),
        address, std::move(words));
  else if (isCode && (segment.kind == SegmentKind::Program ||
                      segment.kind == SegmentKind::Host))
    CodeOp::create(builder, FlatSymbolRefAttr(), address, std::move(words),
                   /*host=*/segment.kind == SegmentKind::Host);
  else if (segment.kind == SegmentKind::Rows &&
           segment.size == RowOp::getSize(words.size()) &&
           !errorToBool(RowOp::check(address, words)))
    RowOp::create(builder, address, std::move(words));
  else
    SegmentOp::create(builder, SegmentUse(segment.kind), address, segment.size,
                      std::move(words));
  return success();
}

static LogicalResult fillTile(TileOp tile, const TileImage &image,
                              const DebugInfo &debug) {
  tile.setStatus(image.statusAddress);
  if (!image.callSteps.empty())
    tile.setSteps(llvm::to_vector_of<int32_t>(image.callSteps));
  auto builder =
      ImplicitLocOpBuilder::atBlockEnd(tile.getLoc(), tile.getBody());
  return success(llvm::all_of(image.segments, [&](const Segment &segment) {
    return succeeded(createSegment(builder, segment, debug));
  }));
}

OwningOpRef<ModuleOp> c600::translateFromPackage(const Package &package,
                                                 Location location) {
  MLIRContext *context = location.getContext();
  context->loadDialect<C600Dialect>();
  OwningOpRef<ModuleOp> module = ModuleOp::create(location);
  auto builder = ImplicitLocOpBuilder::atBlockEnd(location, module->getBody());
  if (!package.recipe.empty())
    mid::createRecipeOp(builder, package.recipe);
  mid::createPassesOp(builder, package.passes);
  mid::createEntryPointOps(builder, package.entries);
  for (const RoutineInfo &routine : package.debug.routines)
    RoutineOp::create(builder, routine);
  for (const Binding &binding : package.inputs)
    createBinding(builder, Role::Input, binding);
  for (const Binding &binding : package.weights)
    createBinding(builder, Role::Parameter, binding);
  for (const Binding &binding : package.state)
    createBinding(builder, Role::State, binding);
  for (const Binding &binding : package.outputs)
    createBinding(builder, Role::Output, binding);
  createDebugOps(builder, package.debug);
  recordAmpFlags(*module, package.ampFlags);
  if (failed(createHostOps(builder, package)))
    return nullptr;

  SmallVector<TileOp> tiles;
  for (const TileImage &image : package.tiles)
    tiles.push_back(
        TileOp::create(builder, image.physicalTile, image.entryPoint));
  if (failed(failableParallelForEachN(context, 0, tiles.size(), [&](size_t i) {
        return fillTile(tiles[i], package.tiles[i], package.debug);
      })))
    return nullptr;
  return module;
}
