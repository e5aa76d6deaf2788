//===- Bindings.cpp - Ties buffers to the host's tensors ------------------===//

#include "Bindings.h"

#include "Steps.h"

#include "tile/Dialect/Mid/IR/Elements.h"
#include "tile/Dialect/Mid/IR/Repeats.h"
#include "tile/Dialect/Mid/Transforms/MidInterfaces.h"
#include "tile/Dialect/Mid/Transforms/Overflow.h"
#include "tile/Dialect/Mid/Transforms/Updates.h"
#include "tile/Frontend/EmptyResults.h"
#include "tile/Frontend/Numbers.h"
#include "tile/Target/Layout/Batches.h"

using namespace mlir;
using namespace tile;
using exchange::BindOp;
using exchange::BufferKind;

/// The attribute of an argument, or of the op that defines `root`.
template <typename Attr>
static Attr getHostAttr(Value root, StringRef name) {
  auto argument = dyn_cast<BlockArgument>(root);
  if (!argument)
    return root.getDefiningOp()->getAttrOfType<Attr>(name);
  return cast<func::FuncOp>(argument.getOwner()->getParentOp())
      .getArgAttrOfType<Attr>(argument.getArgNumber(), name);
}

std::string tile::getHostName(Value root) {
  if (auto stack = root.getDefiningOp<mid::StackOp>())
    return getHostName(stack.getMembers().front());
  if (auto constant = root.getDefiningOp<mid::ConstantOp>())
    return constant.getName().str();
  if (auto name = getHostAttr<StringAttr>(
          root, mid::MidDialect::NameAttrHelper::getNameStr()))
    return name.str();
  return "arg" + std::to_string(cast<BlockArgument>(root).getArgNumber());
}

static BufferKind getKind(Value root) {
  return mid::isParameter(root) ? BufferKind::Parameter : BufferKind::Input;
}

static BindOp bindRoot(ImplicitLocOpBuilder &builder, Value root, Value buffer,
                       Type deviceType) {
  auto argument = dyn_cast<BlockArgument>(root);
  auto bind = BindOp::create(
      builder, root.getLoc(), getKind(root),
      argument ? std::optional(argument.getArgNumber()) : std::nullopt,
      getHostName(root), root.getType(), buffer, deviceType);
  if (auto constant = root.getDefiningOp<mid::ConstantOp>())
    bind.setValueAttr(constant.getValueAttr());
  bind.setNumbersAttr(
      getHostAttr<StringAttr>(root, frontend::kNumbersAttrName));
  bind.setIndexBoundAttr(getHostAttr<IntegerAttr>(
      root, mid::MidDialect::IndexBoundAttrHelper::getNameStr()));
  return bind;
}

static void setView(BindOp bind, const View &view) {
  if (!view.isIdentity())
    bind.setViewAttr(mid::ViewAttr::get(bind.getContext(), view));
}

FailureOr<Value> tile::bindUpload(ImplicitLocOpBuilder &builder,
                                  mid::UploadOp upload) {
  mid::Origin whole = mid::getOrigin(upload.getSource());
  std::optional<uint32_t> members = upload.getMembers();
  View own = upload.getView() ? upload.getViewAttr().getValue()
                              : View(upload.getType().getShape());
  auto stack = whole.root.getDefiningOp<mid::StackOp>();
  if (!mid::isHostValue(whole.root))
    return upload.emitOpError("needs a source that the host supplies");
  if (stack && (!members || !whole.view.isIdentity()))
    return upload.emitOpError("can take a stack only as it is, as a sequence");

  Type from = getElementTypeOrSelf(upload.getSource()),
       to = getElementTypeOrSelf(upload);
  if (from != to && !(isa<FloatType>(from) && isa<FloatType>(to)))
    return upload.emitOpError("can convert only between floating-point types");

  Value buffer =
      createBuffer(builder, mid::getForm(upload), getKind(whole.root), members);
  auto bind = [&](Value root, const View &view, uint32_t first,
                  uint32_t count) {
    BindOp op = bindRoot(builder, root, buffer, upload.getType());
    setView(op, view);
    op.setFp8ScaleAttr(upload.getFp8ScaleAttr());
    if (to.isF16()) {
      op.setFiniteAttr(getHostAttr<UnitAttr>(root, mid::kFiniteAttrName));
      op.setRounded(getElementTypeOrSelf(root) != to &&
                    !mid::isInNarrowFunction(upload));
    }
    if (members) {
      op.setFirstMember(first);
      op.setMemberCount(count);
    }
  };
  if (!stack) {
    bind(whole.root,
         whole.view.append(members ? applyToEach(own, *members) : own), 0,
         members.value_or(1));
    return buffer;
  }
  for (auto [number, member] : llvm::enumerate(stack.getMembers()))
    bind(member, own, number, 1);
  return buffer;
}

static BindOp bindOutput(ImplicitLocOpBuilder &builder, func::FuncOp function,
                         unsigned position, Type hostType, Value buffer,
                         Type deviceType) {
  auto bind = BindOp::create(builder, BufferKind::Output, position,
                             "result" + std::to_string(position), hostType,
                             buffer, deviceType);
  bind.setNumbersAttr(function.getResultAttrOfType<StringAttr>(
      position, frontend::kNumbersAttrName));
  return bind;
}

bool tile::bindIfEmpty(ImplicitLocOpBuilder &builder, func::FuncOp function,
                       unsigned position) {
  auto type = function.getResultAttrOfType<TypeAttr>(position,
                                                     frontend::kEmptyAttrName);
  return type && bindOutput(builder, function, position, type.getValue(),
                            /*buffer=*/nullptr, /*deviceType=*/nullptr);
}

void tile::bindResult(ImplicitLocOpBuilder &builder, unsigned position,
                      mid::DownloadOp download, Value buffer) {
  RankedTensorType device = download.getSource().getType();
  BindOp bind = bindOutput(builder, download->getParentOfType<func::FuncOp>(),
                           position, download.getType(), buffer, device);
  if (std::optional<int64_t> member =
          mid::findIteration(download.getSource())) {
    bind.setFirstMember(*member);
    bind.setMemberCount(1);
  }
  setView(bind,
          download.getView()
              ? download.getViewAttr().getValue()
              : View(download.getType().getShape()).reshape(device.getShape()));
}

void tile::bindUnusedArgument(ImplicitLocOpBuilder &builder,
                              BlockArgument argument) {
  bindRoot(builder, argument, /*buffer=*/nullptr, /*deviceType=*/nullptr);
}

static Value bindGlobals(ImplicitLocOpBuilder &builder, mid::StateAccess access,
                         bool isFinite, SymbolTableCollection &symbols) {
  RankedTensorType held = access.getHeldType();
  ArrayAttr names = access.getGlobals();
  bool isSequence = names.size() > 1;
  exchange::BufferOp buffer = createBuffer(
      builder, mid::getHeldForm(access), BufferKind::State,
      isSequence ? std::optional<uint32_t>(names.size()) : std::nullopt);
  for (auto [member, name] : llvm::enumerate(names)) {
    auto global = symbols.lookupNearestSymbolFrom<mid::GlobalOp>(
        access, cast<SymbolRefAttr>(name));
    auto bind = BindOp::create(builder, global.getLoc(), BufferKind::State,
                               std::nullopt, global.getSymName(),
                               global.getType(), buffer, held);
    setView(bind, View(global.getType().getShape()).reshape(held.getShape()));
    bind.setValueAttr(global.getValueAttr());
    bind.setNumbersAttr(global.getNumbersAttr());
    bind.setFinite(isFinite);
    if (member == 0)
      buffer->setLoc(global.getLoc());
    if (isSequence) {
      bind.setFirstMember(member);
      bind.setMemberCount(1);
    }
  }
  return buffer;
}

FailureOr<DenseMap<Attribute, Value>>
tile::bindState(ImplicitLocOpBuilder &builder, Block &tensors) {
  if (failed(mid::checkAccesses(tensors.getParentOp())))
    return failure();
  llvm::MapVector<Attribute, SmallVector<mid::StateAccess>> accesses;
  tensors.walk(
      [&](mid::StateAccess op) { accesses[op.getGlobals()].push_back(op); });
  SymbolTableCollection symbols;
  DenseMap<Attribute, Value> buffers;
  for (auto &[names, ops] : accesses) {
    if (!mid::hasLayout(ops.front().getHeldType()))
      return ops.front()->emitOpError(
          "is not planned; run mid-select-grids first");
    bool isFinite = llvm::any_of(
        ops, [](Operation *op) { return op->hasAttr(mid::kFiniteAttrName); });
    buffers[names] = bindGlobals(builder, ops.front(), isFinite, symbols);
  }
  return buffers;
}
