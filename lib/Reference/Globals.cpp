//===- Globals.cpp - A model's globals, as calls --------------------------===//
//
// Upstream's bufferization lets a load share the global's memory, so a store
// would change values that were loaded before it.
//
//===----------------------------------------------------------------------===//

#include "Globals.h"

#include "Stages.h"

#include "tile/Frontend/Numbers.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;
using namespace tile;

constexpr StringLiteral kLoad = "tile_reference_load",
                        kStore = "tile_reference_store";

namespace {
/// The pair of functions that stand for one variable.
class Variable {
public:
  Variable(ModuleOp module, const Twine &suffix, Type type) : type(type) {
    auto builder =
        ImplicitLocOpBuilder::atBlockEnd(module.getLoc(), module.getBody());
    Type scalars = frontend::getTypeOfScalars(type);
    getter = func::FuncOp::create(builder, (kLoad + suffix).str(),
                                  builder.getFunctionType({}, scalars));
    setter = func::FuncOp::create(builder, (kStore + suffix).str(),
                                  builder.getFunctionType(scalars, {}));
    getter.setPrivate();
    setter.setPrivate();
  }

  Value load(ImplicitLocOpBuilder &builder) {
    return frontend::castFromScalars(
        builder, func::CallOp::create(builder, getter).getResult(0), type);
  }
  void store(ImplicitLocOpBuilder &builder, Value value) {
    func::CallOp::create(builder, setter,
                         frontend::castFromScalars(
                             builder, value, setter.getArgumentTypes()[0]));
  }

private:
  Type type;
  func::FuncOp getter, setter;
};
} // namespace

static Value createValue(ImplicitLocOpBuilder &builder,
                         ml_program::GlobalOp global,
                         reference::ResourceReader readResource) {
  Type type = global.getType();
  Attribute value = global.getValueAttr();
  if (!value)
    return frontend::castFromScalars(
        builder,
        arith::ConstantOp::create(
            builder, builder.getZeroAttr(frontend::getTypeOfScalars(type))),
        type);
  auto resource = dyn_cast<DenseResourceElementsAttr>(value);
  if (resource || isa<ml_program::ExternAttr>(value) || !isa<TypedAttr>(value))
    return readResource(builder, global.getLoc(), global.getSymName(), type,
                        resource ? resource.getRawHandle().getBlob() : nullptr);
  return arith::ConstantOp::create(builder, cast<TypedAttr>(value));
}

void reference::hideGlobals(ModuleOp module, func::FuncOp entry,
                            ResourceReader readResource) {
  auto globals = llvm::to_vector(module.getOps<ml_program::GlobalOp>());
  if (globals.empty())
    return;
  DenseMap<StringAttr, SmallVector<Operation *>> users;
  module.walk([&](Operation *op) {
    if (isa<ml_program::GlobalLoadOp, ml_program::GlobalLoadConstOp,
            ml_program::GlobalStoreOp>(op))
      users[op->getAttrOfType<SymbolRefAttr>("global").getLeafReference()]
          .push_back(op);
  });

  auto start =
      ImplicitLocOpBuilder::atBlockBegin(entry.getLoc(), &entry.front());
  Variable hasRun(module, "", start.getI1Type());
  start = ImplicitLocOpBuilder(
      entry.getLoc(),
      scf::IfOp::create(start, hasRun.load(start), /*withElseRegion=*/true)
          .elseYield());
  hasRun.store(start, arith::ConstantIntOp::create(start, 1, 1));
  for (auto [number, global] : llvm::enumerate(globals)) {
    ArrayRef<Operation *> own = users[global.getSymNameAttr()];
    std::optional<Variable> variable;
    if (global.getIsMutable() && !own.empty())
      variable.emplace(module, Twine(number), global.getType())
          .store(start, createValue(start, global, readResource));
    for (Operation *op : own) {
      ImplicitLocOpBuilder builder(op->getLoc(), op);
      if (op->getNumResults() == 0)
        variable->store(builder, op->getOperand(0));
      else
        op->getResult(0).replaceAllUsesWith(
            variable ? variable->load(builder)
                     : createValue(builder, global, readResource));
      op->erase();
    }
    global.erase();
  }
}

void reference::bufferizeGlobals(func::FuncOp entry,
                                 function_ref<Value(Type)> addBuffer) {
  llvm::StringMap<Value> buffers;
  entry.walk([&](func::CallOp call) {
    StringRef name = call.getCallee();
    bool isLoad = name.consume_front(kLoad);
    if (!isLoad && !name.consume_front(kStore))
      return;
    Value value = isLoad ? call.getResult(0) : call.getOperand(0);
    Value &buffer = buffers[name];
    if (!buffer)
      buffer = addBuffer(value.getType());
    ImplicitLocOpBuilder builder(call.getLoc(), call);
    if (isLoad) {
      Value copy =
          memref::AllocOp::create(builder, cast<MemRefType>(buffer.getType()));
      memref::CopyOp::create(builder, buffer, copy);
      value.replaceAllUsesWith(readBuffer(builder, copy, value.getType()));
    } else {
      writeBuffer(builder, value, buffer);
    }
    call.erase();
  });
}
