//===- MidToExchange.cpp - From tensors to tiles --------------------------===//

#include "tile/Conversion/MidToExchange/MidToExchange.h"

#include "Bindings.h"
#include "InPlace.h"
#include "Lowering.h"

#include "tile/Dialect/Mid/IR/Repeats.h"
#include "tile/Dialect/Mid/Transforms/Epilogue.h"
#include "tile/Target/Layout/Limits.h"
#include "tile/Target/Supervisor/HostRows.h"

#include "mlir/IR/Threading.h"
#include "llvm/ADT/StringExtras.h"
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

Value FunctionLowering::copy(Value buffer, const Form &form) {
  Value fresh = createBuffer(builder, form);
  steps.writeCopy(form, buffer, fresh);
  return fresh;
}

LogicalResult FunctionLowering::lower(mid::UploadOp op) {
  if (op->getParentOfType<mid::RepeatOp>())
    return op.emitOpError("must be outside any repeat");
  FailureOr<Value> buffer = bindUpload(builder, op);
  buffers[op] = buffer.value_or(nullptr);
  return buffer;
}

LogicalResult FunctionLowering::lower(mid::MemberOp op) {
  auto repeat = dyn_cast<mid::RepeatOp>(op->getParentOp());
  Value sequence = buffers.lookup(op.getSequence());
  if (!repeat || getBufferOp(sequence).getMembers() != repeat.getCount())
    return op.emitOpError("must be in a repeat with an iteration per member");
  alias(op, sequence);
  return success();
}

LogicalResult FunctionLowering::lower(mid::RelayoutOp op) {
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

Value FunctionLowering::writeSum(mid::ReduceScatterOp op, Value source,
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

LogicalResult FunctionLowering::lower(mid::ReduceScatterOp op) {
  Value sum = movements.write(
      builder, op, isDisjoint(op), buffers.lookup(op.getSource()),
      kSumPhaseName,
      [&](Value source) { return writeSum(op, source, getForm(op)); });
  buffers[op] = sum;
  return success();
}

LogicalResult FunctionLowering::checkChain(ArrayRef<Operation *> chain) {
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

LogicalResult FunctionLowering::lower(mid::FusedOp op) {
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

LogicalResult FunctionLowering::lower(mid::TileLocal op) {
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

LogicalResult FunctionLowering::lower(mid::AssertOp op) {
  Form form = getForm(op.getConditions());
  if (form.layout.replicas.size() != 1)
    return op.emitOpError("has a layout that does not suit its kernel");
  if (exchange::CallOp call = steps.writeShardCalls(
          form.layout, buffers.lookup(op.getConditions()),
          [&](const Shard &shard) { return kernels.assertAll(shard); }))
    call.setAssertionAttr(op.getMessageAttr());
  return success();
}

void FunctionLowering::alias(Value value, Value buffer) {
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

LogicalResult FunctionLowering::lowerReturn(Operation *op) {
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

LogicalResult FunctionLowering::checkLayouts(Operation *op) {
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

LogicalResult FunctionLowering::lowerBlock(Block &block) {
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

LogicalResult FunctionLowering::run() {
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
          return FunctionLowering(function, kernels, outliner, movements).run();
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
