//===- MidToExchange.cpp - From tensors to tiles --------------------------===//

#include "tile/Conversion/MidToExchange/MidToExchange.h"

#include "Bindings.h"
#include "InPlace.h"
#include "MovementCache.h"
#include "Steps.h"

#include "tile/Dialect/Mid/IR/MidEntryOps.h"
#include "tile/Dialect/Mid/IR/MidFlatOps.h"
#include "tile/Dialect/Mid/IR/Repeats.h"
#include "tile/Dialect/Mid/Transforms/Epilogue.h"
#include "tile/Dialect/Mid/Transforms/OpKernels.h"
#include "tile/Dialect/Mid/Transforms/Updates.h"
#include "tile/Planner/ReduceScatter.h"
#include "tile/Target/Layout/Limits.h"
#include "tile/Target/Supervisor/HostRows.h"

#include "mlir/IR/Threading.h"
#include "llvm/ADT/TypeSwitch.h"

#include <deque>

namespace tile {
#define GEN_PASS_DEF_CONVERTMIDTOEXCHANGEPASS
#include "tile/Conversion/MidToExchange/MidToExchange.h.inc"
} // namespace tile

using namespace mlir;
using namespace tile;
using exchange::BufferKind;
using exchange::getBufferOp;
using mid::getForm;
using planner::Form;

constexpr StringLiteral kSumPhaseName = "reduce";

/// The op for whose sake `op` only prepares an operand, or `op` itself.
static Operation *getBeneficiary(Operation *op) {
  while (isa<mid::RelayoutOp, mid::PackOp, mid::QuantizeOp>(op) &&
         !op->use_empty())
    op = *op->user_begin();
  return op;
}

static std::string getPhaseName(mid::RelayoutOp op) {
  Value source = op.getSource();
  if (auto member = source.getDefiningOp<mid::MemberOp>())
    source = member.getSequence();
  if (auto upload = source.getDefiningOp<mid::UploadOp>())
    return getHostName(mid::getRoot(upload.getSource()));
  StringRef verb =
      mid::getLayout(op.getType()).hasCopies() ? "multicast" : "gather";
  return (verb + " for " + getBeneficiary(op)->getName().stripDialect()).str();
}

static StringAttr getStepName(Operation *op) {
  auto fused = dyn_cast<mid::FusedOp>(op);
  if (!fused)
    return op->getName().getIdentifier();
  SmallVector<StringRef> names;
  for (Operation &member : fused.getBody()->without_terminator())
    names.push_back(member.getName().getStringRef());
  return StringAttr::get(op->getContext(), llvm::join(names, " + "));
}

namespace {
class Lowering {
public:
  Lowering(func::FuncOp function, mid::OpKernels &kernels, Outliner &outliner,
           MovementCache &movements)
      : function(function), kernels(kernels), movements(movements),
        builder(function.getLoc(), function.getContext()),
        steps(builder, kernels.getCompiler(), outliner) {}

  LogicalResult run();

private:
  LogicalResult lowerBlock(Block &block);
  LogicalResult checkLayouts(Operation *op);
  LogicalResult lower(mid::UploadOp op);
  LogicalResult lower(mid::MemberOp op);
  LogicalResult lower(mid::RelayoutOp op);
  LogicalResult lower(mid::ReduceScatterOp op);
  LogicalResult lower(mid::FusedOp op);
  LogicalResult lower(mid::RepeatOp op);
  LogicalResult lower(mid::TileLocal op);
  LogicalResult lower(mid::AssertOp op);
  LogicalResult lower(mid::LoadOp op);
  LogicalResult lower(mid::StoreOp op);
  LogicalResult lower(mid::StoreAtOp op);
  LogicalResult lower(mid::UpdateOp op);
  /// Has a mid.update or a mid.store_at write into `buffer`.
  LogicalResult writeUpdate(Operation *op, const Form &whole, Value buffer);
  /// Gives `value` the `buffer`, or a copy if that will no longer show it where
  /// `value` is needed.
  void alias(Value value, Value buffer);
  LogicalResult lower(mid::CaseOp op);
  LogicalResult lowerReturn(Operation *op);
  /// Returns the buffer of the sum, or of what `epilogue` makes of it.
  Value writeSum(mid::ReduceScatterOp op, Value source, const Form &result,
                 planner::ReduceScatter::Epilogue epilogue = nullptr,
                 ArrayRef<Value> epilogueBuffers = {});
  SmallVector<Value> getBuffers(ValueRange values) const {
    return llvm::map_to_vector(
        values, [&](Value value) { return buffers.lookup(value); });
  }
  LogicalResult checkChain(ArrayRef<Operation *> chain);

  /// Leaves the yielded values in the `carried` buffers.
  void carry(ValueRange yielded, ArrayRef<Value> carried);
  Value copy(Value buffer, const Form &form);
  /// Gives every tile the condition of `op`, in `to` or else in the buffer that
  /// it returns.
  Value sendCondition(mid::RepeatOp op, Value from, Value to);

  func::FuncOp function;
  mid::OpKernels &kernels;
  MovementCache &movements;
  ImplicitLocOpBuilder builder;
  StepWriter steps;
  DenseMap<Value, Value> buffers;
  /// By the list of globals.
  DenseMap<Attribute, Value> state;
};
} // namespace

Value Lowering::copy(Value buffer, const Form &form) {
  Value fresh = createBuffer(builder, form);
  steps.writeCopy(form, buffer, fresh);
  return fresh;
}

LogicalResult Lowering::lower(mid::UploadOp op) {
  if (op->getParentOfType<mid::RepeatOp>())
    return op.emitOpError("must be outside any repeat");
  FailureOr<Value> buffer = bindUpload(builder, op);
  buffers[op] = buffer.value_or(nullptr);
  return buffer;
}

LogicalResult Lowering::lower(mid::MemberOp op) {
  auto repeat = dyn_cast<mid::RepeatOp>(op->getParentOp());
  Value sequence = buffers.lookup(op.getSequence());
  if (!repeat || getBufferOp(sequence).getMembers() != repeat.getCount())
    return op.emitOpError("must be in a repeat with an iteration per member");
  alias(op, sequence);
  return success();
}

LogicalResult Lowering::lower(mid::RelayoutOp op) {
  Form from = getForm(op.getSource()), to = getForm(op);
  View view = op.getView() ? op.getViewAttr().getValue()
                           : View(op.getType().getShape());
  bool isParameter = mid::isUploadedParameter(op.getSource());
  std::string name = getPhaseName(op);
  auto write = [&](Value source) {
    return steps.writeMovement(planner::Relayout(kernels.getCompiler(), from,
                                                 view, to.layout, isParameter),
                               to, {source}, name);
  };
  Value buffer = movements.write(builder, op, isParameter,
                                 buffers.lookup(op.getSource()), name, write);
  alias(op, buffer);
  return success();
}

/// Whether the slices of `op` are a gather's, of which one holds each element.
static bool isDisjoint(mid::ReduceScatterOp op) {
  return op.getSource().getDefiningOp<mid::PartialGatherOp>();
}

Value Lowering::writeSum(mid::ReduceScatterOp op, Value source,
                         const Form &result,
                         planner::ReduceScatter::Epilogue epilogue,
                         ArrayRef<Value> epilogueBuffers) {
  Form from = getForm(op.getSource()), subtotal = getForm(op);
  Value sum;
  for (int64_t stage : llvm::seq<int64_t>(op.getStages())) {
    bool isLast = stage + 1 == int64_t(op.getStages());
    const Form &to = isLast ? result : subtotal;
    sum = steps.writeMovement(
        planner::ReduceScatter(
            kernels.getCompiler(), from, to.layout, stage, op.getStages(),
            isDisjoint(op), isLast ? epilogue : nullptr,
            op.getView() ? &op.getViewAttr().getValue() : nullptr),
        to, {.source = source, .subtotal = sum, .others = epilogueBuffers},
        kSumPhaseName);
  }
  return sum;
}

LogicalResult Lowering::lower(mid::ReduceScatterOp op) {
  Value sum = movements.write(
      builder, op, isDisjoint(op), buffers.lookup(op.getSource()),
      kSumPhaseName,
      [&](Value source) { return writeSum(op, source, getForm(op)); });
  buffers[op] = sum;
  return success();
}

LogicalResult Lowering::checkChain(ArrayRef<Operation *> chain) {
  for (Operation *op : chain) {
    if (failed(checkLayouts(op)))
      return failure();
    if (op == chain.front() ? !mid::takesEpilogue(op) : !mid::canBeEpilogue(op))
      return op->emitOpError("cannot be fused at this place in a chain");
    auto local = dyn_cast<mid::TileLocal>(op);
    if (mid::getShapeOf(op->getResult(0)) !=
            mid::getShapeOf(chain.back()->getResult(0)) ||
        (local && !local.hasSuitableLayouts(kernels)))
      return op->emitOpError("has layouts that do not suit its kernel");
    buffers[op->getResult(0)] = nullptr;
  }
  return success();
}

LogicalResult Lowering::lower(mid::FusedOp op) {
  auto chain = llvm::to_vector(
      llvm::make_pointer_range(op.getBody()->without_terminator()));
  if (failed(checkChain(chain)))
    return failure();

  auto sum = dyn_cast<mid::ReduceScatterOp>(chain.front());
  mid::Epilogue epilogue(chain, kernels);
  int firstBuffer =
      sum ? planner::kNumDeliveryBuffers : 1 + chain.front()->getNumOperands();
  bool hasKernel = true;
  auto getCalls = [&](planner::Sweep sweep, const Shard &shard) {
    auto calls = epilogue.getCalls(std::move(sweep), shard, firstBuffer);
    hasKernel &= calls.has_value();
    return calls.value_or(planner::Calls());
  };

  Form form = getForm(op);
  SmallVector<Value> others = getBuffers(epilogue.getOperands());
  Value result;
  if (sum) {
    result =
        writeSum(sum, buffers.lookup(sum.getSource()), form, getCalls, others);
  } else {
    mid::Sweeper sweeper =
        cast<mid::Fusible>(chain.front()).getSweeper(kernels);
    SmallVector<Value> used = {result = createBuffer(builder, form)};
    used.append(getBuffers(chain.front()->getOperands()));
    used.append(others);
    steps.writeShardCalls(form.layout, used, [&](const Shard &shard) {
      return getCalls(sweeper(shard), shard);
    });
  }
  buffers[op] = result;
  return hasKernel ? success()
                   : op.emitOpError("has ops that cannot share a kernel");
}

LogicalResult Lowering::lower(mid::TileLocal op) {
  if (!op.hasSuitableLayouts(kernels))
    return op->emitOpError("has layouts that do not suit its kernel");
  SmallVector<Value> used;
  for (Value result : op->getResults())
    used.push_back(buffers[result] = createBuffer(builder, getForm(result)));
  for (Value operand : op->getOperands())
    used.push_back(buffers.lookup(operand));

  std::deque<planner::Calls> held;
  std::vector<StepWriter::TileCalls> tiles;
  op.forEachCall(kernels, [&](int tile, const planner::Calls &calls) {
    tiles.push_back({tile, held.emplace_back(calls)});
  });
  steps.writeCalls(tiles, used);
  return success();
}

LogicalResult Lowering::lower(mid::AssertOp op) {
  Form form = getForm(op.getConditions());
  if (form.layout.replicas.size() != 1)
    return op.emitOpError("has a layout that does not suit its kernel");
  if (exchange::CallOp call = steps.writeShardCalls(
          form.layout, buffers.lookup(op.getConditions()),
          [&](const Shard &shard) { return kernels.assertAll(shard); }))
    call.setAssertionAttr(op.getMessageAttr());
  return success();
}

void Lowering::alias(Value value, Value buffer) {
  // A step sees only the members of the innermost repeat.
  auto isInInnerRepeat = [&](Operation *user) {
    return user->getParentOfType<mid::RepeatOp>() !=
           value.getParentBlock()->getParentOp();
  };
  exchange::BufferOp held = getBufferOp(buffer);
  bool isLost =
      (held.getKind() == BufferKind::State && outlivesGlobal(value)) ||
      (held.getMembers() && llvm::any_of(value.getUsers(), isInInnerRepeat));
  buffers[value] = isLost ? copy(buffer, getForm(value)) : buffer;
}

LogicalResult Lowering::lower(mid::LoadOp op) {
  alias(op, state.at(op.getGlobals()));
  return success();
}

LogicalResult Lowering::lower(mid::StoreOp op) {
  steps.writeCopy(getForm(op.getValue()), buffers.lookup(op.getValue()),
                  state.at(op.getGlobals()));
  return success();
}

LogicalResult Lowering::writeUpdate(Operation *op, const Form &whole,
                                    Value buffer) {
  if (!mid::canUpdate(op, whole))
    return op->emitOpError("has layouts that do not suit its kernel");
  SmallVector<Value> used = {buffer};
  used.append(getBuffers(op->getOperands().take_back(2)));
  steps.writeShardCalls(whole.layout, used, [&](const Shard &shard) {
    return mid::getUpdateCalls(op, whole, shard, kernels);
  });
  return success();
}

LogicalResult Lowering::lower(mid::StoreAtOp op) {
  return writeUpdate(op, mid::getHeldForm(op), state.at(op.getGlobals()));
}

LogicalResult Lowering::lower(mid::UpdateOp op) {
  Value buffer = buffers.lookup(op.getWhole());
  if (getBufferOp(buffer).getKind() != BufferKind::Temporary ||
      !isLastReader(op, buffers))
    buffer = copy(buffer, getForm(op));
  buffers[op] = buffer;
  return writeUpdate(op, getForm(op), buffer);
}

/// Whether the body of a repeat may as well write `carried` as `next`: it makes
/// `next` itself, and only after it has last read `carried`.
static bool canWriteInPlace(Value next, Value carried, Block *body) {
  if (next.getParentBlock() != body ||
      getBufferOp(next).getAllocations() !=
          getBufferOp(carried).getAllocations())
    return false;
  return llvm::none_of(carried.getUsers(), [&](Operation *reader) {
    reader = body->findAncestorOpInBlock(*reader);
    return reader && next.getDefiningOp()->isBeforeInBlock(reader);
  });
}

void Lowering::carry(ValueRange yielded, ArrayRef<Value> carried) {
  // A value that moves to another carried place is saved before any is written.
  SmallVector<Value> next;
  for (auto [value, own] : llvm::zip(yielded, carried)) {
    Value buffer = buffers.lookup(value);
    bool crosses = buffer != own && llvm::is_contained(carried, buffer);
    next.push_back(crosses ? copy(buffer, getForm(value)) : buffer);
  }
  for (auto [value, buffer, own] : llvm::zip(yielded, next, carried)) {
    if (buffer == own)
      continue;
    if (llvm::count(next, buffer) > 1 ||
        !canWriteInPlace(buffer, own, builder.getBlock())) {
      steps.writeCopy(getForm(value), buffer, own);
      continue;
    }
    buffer.replaceAllUsesWith(own);
    buffer.getDefiningOp()->erase();
    buffer = own;
  }
}

Value Lowering::sendCondition(mid::RepeatOp op, Value from, Value to) {
  Form held = getForm(op.getResult(0)), everywhere = held;
  everywhere.layout.first = 0;
  for (Partition &dim : everywhere.layout.dims)
    dim.tiles = {0};
  everywhere.layout.replicas = getStridedTiles(mid::getNumTiles(op), 1);
  everywhere.layout.spread = false;
  return steps.writeMovement(
      planner::Relayout(kernels.getCompiler(), held,
                        View(held.layout.getShape()), everywhere.layout,
                        /*isSourceParameter=*/false),
      everywhere, {.source = from, .destination = to}, "condition");
}

LogicalResult Lowering::lower(mid::RepeatOp op) {
  if (!op.getIterated().empty())
    return op.emitOpError("must take its members through mid.member");
  SmallVector<Value> carried;
  for (auto [initial, argument, result] :
       llvm::zip(op.getCarried(), op.getCarriedArguments(), op.getResults())) {
    carried.push_back(copy(buffers.lookup(initial), getForm(initial)));
    buffers[argument] = carried.back();
    buffers[result] = carried.back();
  }

  SmallVector<Value> sequences;
  for (auto [number, value] : llvm::enumerate(mid::getCollected(op))) {
    sequences.push_back(createBuffer(builder, getForm(value),
                                     BufferKind::Output, op.getCount()));
    for (Value result : mid::getCollectedResults(op, number)) {
      if (!llvm::all_of(result.getUsers(), llvm::IsaPred<mid::DownloadOp>))
        return op.emitOpError("can collect values only for the host");
      buffers[result] = sequences.back();
    }
  }

  Value condition = op.getConditional()
                        ? sendCondition(op, carried.front(), nullptr)
                        : nullptr;
  auto repeat = exchange::RepeatOp::create(builder, op.getCount(), condition);
  Location location = builder.getLoc();
  builder.setInsertionPointToStart(repeat.getBody());
  if (failed(lowerBlock(*op.getBody())))
    return failure();
  builder.setLoc(location);
  steps.setLabel({});
  for (auto [value, sequence] : llvm::zip(mid::getCollected(op), sequences))
    steps.writeCopy(getForm(value), buffers.lookup(value), sequence);
  carry(mid::getNextCarried(op), carried);
  if (condition && condition != carried.front())
    sendCondition(op, carried.front(), condition);
  builder.setInsertionPointAfter(repeat);
  return success();
}

LogicalResult Lowering::lower(mid::CaseOp op) {
  auto branch = exchange::CaseOp::create(builder, op.getNumber());
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(branch.getBody());
  return lowerBlock(*op.getBody());
}

LogicalResult Lowering::lowerReturn(Operation *op) {
  auto branch = dyn_cast<mid::CaseOp>(op->getParentOp());
  for (auto [number, value] : llvm::enumerate(op->getOperands())) {
    if (!branch && value.getDefiningOp<mid::CaseOp>())
      continue;
    unsigned position = branch ? branch.getPosition(number) : number;
    if (bindIfEmpty(builder, function, position))
      continue;
    auto download = value.getDefiningOp<mid::DownloadOp>();
    if (!download)
      return op->emitOpError("must return the results of mid.download");
    Value buffer = buffers.lookup(download.getSource());
    if (getBufferOp(buffer).getKind() != BufferKind::Temporary &&
        !mid::findIteration(download.getSource()))
      buffer = copy(buffer, getForm(download.getSource()));
    getBufferOp(buffer).setKind(BufferKind::Output);
    bindResult(builder, position, download, buffer);
  }
  return success();
}

LogicalResult Lowering::checkLayouts(Operation *op) {
  bool fromHost = isa<mid::UploadOp>(op) || mid::isReturn(op);
  if ((!isa<mid::CaseOp, mid::DownloadOp>(op) &&
       !llvm::all_of(op->getResultTypes(), mid::hasLayout)) ||
      (!fromHost && !llvm::all_of(op->getOperands(), [&](Value operand) {
        return buffers.contains(operand);
      })))
    return op->emitOpError("is not planned; run mid-select-grids first");
  for (Value result : op->getResults()) {
    if (!mid::hasLayout(result.getType()))
      continue;
    Form form = getForm(result);
    if (llvm::Error error = form.layout.verify(mid::getNumTiles(op)))
      return op->emitOpError(toString(std::move(error)));
    if (form.getBytes() > kMaxPieceBytes)
      return op->emitOpError() << "puts " << form.getBytes()
                               << " bytes on one tile, far more than it holds";
  }
  return success();
}

LogicalResult Lowering::lowerBlock(Block &block) {
  for (Operation &op : block) {
    // The host's values, and its reading, are lowered with the ops that use
    // them.
    if (isa<mid::ViewOp, mid::CastOp, mid::ConstantOp, mid::StackOp>(op) &&
        !mid::hasLayout(op.getResult(0).getType()))
      continue;
    if (failed(checkLayouts(&op)))
      return failure();
    if (isa<mid::YieldOp, mid::DownloadOp>(op))
      continue;
    // Profiles show the name beside the source location.
    builder.setLoc(NameLoc::get(getStepName(&op), op.getLoc()));
    steps.setLabel(getStepLabel(&op));
    if (failed(
            TypeSwitch<Operation *, LogicalResult>(&op)
                .Case<mid::UploadOp, mid::MemberOp, mid::RelayoutOp,
                      mid::ReduceScatterOp, mid::FusedOp, mid::RepeatOp,
                      mid::TileLocal, mid::AssertOp, mid::LoadOp, mid::StoreOp,
                      mid::StoreAtOp, mid::UpdateOp, mid::CaseOp>(
                    [&](auto op) { return lower(op); })
                .Case<func::ReturnOp, mid::ReturnOp>(
                    [&](Operation *op) { return lowerReturn(op); })
                .Default([](Operation *op) {
                  return op->emitOpError("has no lowering to tiles");
                })))
      return failure();
  }
  return success();
}

LogicalResult Lowering::run() {
  if (!function.getBody().hasOneBlock())
    return function.emitOpError("must have a body of one block");
  Block &tensors = function.front();
  Block *tiles = builder.createBlock(&function.getBody(), function.end());

  FailureOr<DenseMap<Attribute, Value>> globals = bindState(builder, tensors);
  state = globals.value_or(state);
  if (failed(globals) || failed(lowerBlock(tensors))) {
    tiles->dropAllDefinedValueUses();
    tiles->erase();
    return failure();
  }

  llvm::BitVector bound(function.getNumArguments());
  tiles->walk([&](exchange::BindOp bind) {
    if (bind.getKind() != BufferKind::Output && bind.getPosition())
      bound.set(*bind.getPosition());
  });
  for (unsigned unused : bound.flip().set_bits())
    bindUnusedArgument(builder, function.getArgument(unused));
  func::ReturnOp::create(builder, tensors.getTerminator()->getLoc());

  tensors.dropAllDefinedValueUses();
  tensors.erase();
  function.setType(builder.getFunctionType({}, {}));
  function.removeArgAttrsAttr();
  function.removeResAttrsAttr();
  return success();
}

/// A tile reaches the host through its owner, which must then pass the same
/// barriers. So it needs the conditions of repeats.
static void useOwners(ModuleOp module) {
  WalkResult search = module.walk([](mid::RepeatOp op) {
    return op.getConditional() ? WalkResult::interrupt()
                               : WalkResult::advance();
  });
  if (search.wasInterrupted())
    module->setAttr(mid::MidDialect::TilesAttrHelper::getNameStr(),
                    Builder(module).getI64IntegerAttr(
                        host::includeOwners(mid::getNumTiles(module))));
}

namespace {
struct ConvertMidToExchangePass
    : tile::impl::ConvertMidToExchangePassBase<ConvertMidToExchangePass> {
  void getDependentDialects(DialectRegistry &registry) const override {
    Base::getDependentDialects(registry);
    mid::OpKernels::getDependentDialects(registry);
  }

  void runOnOperation() override {
    useOwners(getOperation());
    mid::OpKernels kernels(&getContext());
    Outliner outliner(getOperation(), kernels.getCompiler());
    MovementCache movements;
    LogicalResult lowered = failableParallelForEach(
        &getContext(), llvm::to_vector(getOperation().getOps<func::FuncOp>()),
        [&](func::FuncOp function) {
          return Lowering(function, kernels, outliner, movements).run();
        });
    outliner.finish();
    if (succeeded(lowered))
      for (auto global :
           llvm::make_early_inc_range(getOperation().getOps<mid::GlobalOp>()))
        global.erase();
    if (failed(lowered) || failed(kernels.getCompiler().getStatus()))
      signalPassFailure();
  }
};
} // namespace
