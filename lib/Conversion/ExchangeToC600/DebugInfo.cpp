//===- DebugInfo.cpp - What a package keeps for profiles and errors -------===//

#include "Lowering.h"

#include "mlir/Support/DebugStringHelper.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace tile;
using namespace tile::c600;

constexpr size_t kMostFrames = 16;

/// Appends the first place that `location` names, and then its callers.
static void appendFrames(Location location,
                         SmallVectorImpl<std::string> &frames) {
  if (frames.size() == kMostFrames)
    return;
  location->walk([&](Location part) {
    if (auto call = dyn_cast<CallSiteLoc>(part)) {
      appendFrames(call.getCallee(), frames);
      appendFrames(call.getCaller(), frames);
      return WalkResult::interrupt();
    }
    auto file = dyn_cast<FileLineColLoc>(part);
    if (!file)
      return WalkResult::advance();
    frames.push_back(llvm::formatv("{0}:{1}:{2}", file.getFilename().getValue(),
                                   file.getLine(), file.getColumn()));
    return WalkResult::interrupt();
  });
}

/// Profiles group steps by this. Only its callers tell one use of a library's
/// layer from another.
static std::string describeLocation(Location location) {
  SmallVector<std::string> frames;
  appendFrames(location, frames);
  return llvm::join(frames, " from ");
}

/// The name of the op that `op` was lowered from, or else its own.
static StringRef getSourceName(Operation *op) {
  auto name = op->getLoc()->findInstanceOf<NameLoc>();
  return name ? name.getName().getValue() : op->getName().getStringRef();
}

bool c600::mayFault(Operation *op, SymbolTableCollection &symbols) {
  auto call = dyn_cast<exchange::CallOp>(op);
  return call &&
         llvm::any_of(call.getKernelOps(symbols), [](worker::KernelOp kernel) {
           return kernel.getCheck() != worker::Check::None;
         });
}

/// The distinct places that were fused into `location`: ops that one kernel
/// computes, and layers that one repeat runs.
static SmallVector<std::string> describePlaces(Location location) {
  SmallVector<std::string> places;
  llvm::StringSet<> known = {""};
  location->walk([&](Location part) {
    if (!isa<CallSiteLoc, FileLineColLoc>(part))
      return WalkResult::advance();
    if (std::string place = describeLocation(part); known.insert(place).second)
      places.push_back(std::move(place));
    return WalkResult::skip();
  });
  return places;
}

static std::string describeFault(exchange::CallOp call,
                                 SymbolTableCollection &symbols) {
  std::string text = call.getAssertion()
                         ? call.getAssertion()->str()
                         : ("F16 overflow in " + getSourceName(call)).str();
  if (llvm::any_of(call.getKernelOps(symbols), [](worker::KernelOp kernel) {
        return kernel.getCheck() == worker::Check::OverflowOrInfinity;
      }))
    text += ", or an infinity on its way into an F16 matrix product or GELU";
  SmallVector<std::string> places = describePlaces(call.getLoc());
  if (places.empty())
    return text;
  text = places.front() + ": " + text;
  if (places.size() == 1)
    return text;

  // There may be hundreds, and most lie in one file.
  StringRef file = StringRef(places.front()).split(':').first;
  text += "\nnote: the same step also runs";
  for (StringRef place : llvm::drop_begin(places)) {
    if (place.starts_with(file.str() + ":"))
      place = place.drop_front(file.size());
    text += " " + place.str();
  }
  return text;
}

static std::vector<BufferExtent> getExtents(exchange::BufferOp buffer,
                                            const TileMapping &mapping) {
  const AllocationTable &allocations = *buffer.getAllocations();
  std::vector<Allocation> byTile(kNumTiles);
  for (int tile : llvm::seq(allocations.getTileLimit()))
    byTile[mapping[tile]] = allocations.lookup(tile);

  std::vector<BufferExtent> extents;
  for (auto run = byTile.begin(), end = run; run != byTile.end(); run = end) {
    end = std::find_if(run, byTile.end(),
                       [&](Allocation other) { return other != *run; });
    if (run->bytes == 0)
      continue;
    for (uint32_t member : llvm::seq(buffer.getMembers().value_or(1)))
      extents.push_back({int(run - byTile.begin()), int(end - run),
                         run->address + member * run->stride, run->bytes});
  }
  return extents;
}

static BufferInfo describeBuffer(exchange::BufferOp buffer,
                                 const TileMapping &mapping) {
  BufferInfo info{.name = getSourceName(buffer).str(),
                  .location = describeLocation(buffer.getLoc()),
                  .extents = getExtents(buffer, mapping)};
  if (TypeAttr type = buffer.getTensorTypeAttr())
    info.layout = debugString(type);
  // The order of a use list is not kept by printing, so take the earliest.
  exchange::BindOp first;
  for (Operation *user : buffer->getUsers())
    if (isa<exchange::BindOp>(user) && user->getBlock() == buffer->getBlock() &&
        (!first || user->isBeforeInBlock(first)))
      first = cast<exchange::BindOp>(user);
  if (first) {
    info.name = first.getName();
    info.layout = debugString(first.getDeviceTypeAttr());
  }
  return info;
}

static void createBuffers(OpBuilder &builder, const FunctionProgram &source) {
  for (auto [buffer, lifetime] :
       llvm::zip(source.bufferOps, source.getLifetimes())) {
    if (lifetime.empty())
      continue;
    BufferInfo info = describeBuffer(buffer, source.mapping);
    info.firstStep = lifetime.first;
    info.lastStep = lifetime.last;
    BufferOp::create(builder, buffer->getLoc(), info);
  }
}

SmallVector<PhaseOp> c600::createDebugInfo(OpBuilder &builder,
                                           const FunctionProgram &source) {
  func::FuncOp function = source.function;
  auto plan = function->getAttrOfType<mid::PlanAttr>(
      mid::MidDialect::PlanAttrHelper::getNameStr());
  if (plan)
    for (auto grid : plan.getGrids().getAsRange<StringAttr>())
      GridOp::create(builder, function.getLoc(), grid);

  SmallVector<PhaseOp> phases;
  SymbolTableCollection symbols;
  for (auto [number, op] : llvm::enumerate(source.stepOps)) {
    StepInfo step{getSourceName(op).str(), describeLocation(op->getLoc())};
    if (mayFault(op, symbols))
      step.fault = describeFault(cast<exchange::CallOp>(op), symbols);
    auto created = StepOp::create(builder, op->getLoc(), number, step);
    if (auto call = dyn_cast<exchange::CallOp>(op)) {
      created.setTensorsAttr(call.getTensorsAttr());
      // Without a plan there is no list of grids to point into.
      if (plan)
        created.setGridsAttr(call.getGridsAttr());
    }
    if (auto phase = dyn_cast<exchange::PhaseOp>(op))
      phases.push_back(
          PhaseOp::create(builder, op->getLoc(), phases.size(),
                          PhaseInfo{phase.getName().str(), uint32_t(number)}));
  }
  createBuffers(builder, source);
  return phases;
}
