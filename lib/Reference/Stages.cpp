//===- Stages.cpp - Cuts a long function into short ones ------------------===//

#include "Stages.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace tile::reference;

constexpr size_t kOpsPerStage = 64;

Value tile::reference::readBuffer(OpBuilder &builder, Value buffer, Type type) {
  if (isa<TensorType>(type))
    return bufferization::ToTensorOp::create(builder, buffer.getLoc(), type,
                                             buffer, /*restrict=*/true);
  return memref::LoadOp::create(builder, buffer.getLoc(), buffer);
}

void tile::reference::writeBuffer(OpBuilder &builder, Value value,
                                  Value buffer) {
  if (isa<TensorType>(value.getType()))
    bufferization::MaterializeInDestinationOp::create(builder, value.getLoc(),
                                                      value, buffer)
        .setWritable(true);
  else
    memref::StoreOp::create(builder, value.getLoc(), value, buffer);
}

/// Whether each stage that needs the op's result can have a copy of the op.
static bool isRepeatable(Operation *op) {
  return matchPattern(op, m_Constant()) ||
         (isa<tensor::EmptyOp, bufferization::ToTensorOp, memref::LoadOp>(op) &&
          llvm::all_of(op->getOperands(), llvm::IsaPred<BlockArgument>));
}

/// The type of a buffer for `value`, or null if none can hold it.
static MemRefType getBufferType(Value value) {
  Type type = value.getType();
  auto tensor = dyn_cast<RankedTensorType>(type);
  Type element = tensor ? tensor.getElementType() : type;
  if (!element.isIntOrIndexOrFloat() || (tensor && !tensor.hasStaticShape()))
    return nullptr;
  return MemRefType::get(tensor ? tensor.getShape() : ArrayRef<int64_t>(),
                         element);
}

static size_t countBytes(MemRefType type) {
  unsigned bits = type.getElementType().isIndex()
                      ? IndexType::kInternalStorageBitWidth
                      : type.getElementTypeBitWidth();
  return type.getNumElements() * llvm::PowerOf2Ceil(llvm::divideCeil(bits, 8));
}

namespace {

class Splitter {
public:
  explicit Splitter(func::FuncOp function)
      : original(function), body(function.front()), builder(function) {}

  std::vector<Stage> run() {
    for (Operation &op : body.without_terminator())
      if (!isRepeatable(&op))
        ops.push_back(&op);
    for (auto [position, op] : llvm::enumerate(ops))
      for (Value value : getInputs(op))
        lastUses[value] = position;

    size_t begin = 0, reach = 0;
    for (auto [position, op] : llvm::enumerate(ops)) {
      // A value that no buffer can hold keeps its uses in its own stage.
      for (Value value : op->getResults())
        if (!getBufferType(value))
          reach = std::max(reach, lastUses.lookup(value));
      size_t end = position + 1;
      if (end == ops.size() || (end - begin >= kOpsPerStage && end > reach))
        addStage(std::exchange(begin, end), end);
    }
    original.erase();
    return std::move(stages);
  }

private:
  /// The values of the function's block that `op` or an op in it uses.
  SmallVector<Value> getInputs(Operation *op) const {
    SmallVector<Value> inputs;
    op->walk([&](Operation *user) {
      llvm::copy_if(user->getOperands(), std::back_inserter(inputs),
                    [&](Value used) { return used.getParentBlock() == &body; });
    });
    return inputs;
  }

  void addStage(size_t begin, size_t end) {
    Stage &stage = stages.emplace_back();
    stage.function = "tile_reference_stage" + std::to_string(begin);
    builder.setInsertionPoint(original);
    auto function =
        func::FuncOp::create(builder, original.getLoc(), stage.function,
                             builder.getFunctionType({}, {}));
    function->setAttr("llvm.bareptr", builder.getUnitAttr());
    builder.setInsertionPointToEnd(function.addEntryBlock());
    mapping.clear();
    stageEnd = end;
    for (Operation *op : ArrayRef(ops).slice(begin, end - begin)) {
      copy(op);
      for (Value value : op->getResults())
        if (lastUses.lookup(value) >= end)
          carry(value);
    }
    func::ReturnOp::create(builder, original.getLoc());
    function.setType(
        builder.getFunctionType(function.front().getArgumentTypes(), {}));
  }

  Value addArgument(unsigned buffer, Type type) {
    stages.back().buffers.push_back(buffer);
    return builder.getBlock()->addArgument(type, original.getLoc());
  }

  /// Copies `op` to the present stage, after fetching its inputs.
  void copy(Operation *op) {
    for (Value value : getInputs(op)) {
      if (mapping.contains(value))
        continue;
      if (auto argument = dyn_cast<BlockArgument>(value)) {
        mapping.map(value,
                    addArgument(argument.getArgNumber(), value.getType()));
      } else if (isRepeatable(value.getDefiningOp())) {
        copy(value.getDefiningOp());
      } else {
        Value buffer = addArgument(carriers.at(value), getBufferType(value));
        if (lastUses.at(value) < stageEnd)
          stages.back().dying.push_back(carriers.at(value));
        mapping.map(value, readBuffer(builder, buffer, value.getType()));
      }
    }
    builder.clone(*op, mapping);
  }

  /// Leaves `value` in a buffer, for later stages.
  void carry(Value value) {
    MemRefType type = getBufferType(value);
    unsigned buffer = body.getNumArguments() + carriers.size();
    stages.back().newBytes.push_back(countBytes(type));
    carriers[value] = buffer;
    writeBuffer(builder, mapping.lookup(value), addArgument(buffer, type));
  }

  func::FuncOp original;
  Block &body;
  OpBuilder builder;
  /// The ops that belong to one stage each.
  std::vector<Operation *> ops;
  /// For each value, the position in `ops` of its last user.
  DenseMap<Value, size_t> lastUses;
  DenseMap<Value, unsigned> carriers;
  /// From the original's values to those of the present stage.
  IRMapping mapping;
  size_t stageEnd = 0;
  std::vector<Stage> stages;
};

} // namespace

std::vector<Stage> tile::reference::splitIntoStages(func::FuncOp function) {
  return Splitter(function).run();
}
