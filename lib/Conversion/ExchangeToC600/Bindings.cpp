//===- Bindings.cpp - Maps packed host files to tile memory ---------------===//

#include "Lowering.h"

using namespace mlir;
using namespace tile;
using namespace tile::c600;

static Role getRole(exchange::BufferKind kind) {
  if (kind == exchange::BufferKind::Input)
    return Role::Input;
  if (kind == exchange::BufferKind::State)
    return Role::State;
  return kind == exchange::BufferKind::Output ? Role::Output : Role::Parameter;
}

/// The packed file holds, member after member, each shard once.
static std::vector<Slice> getSlices(exchange::BindOp bind,
                                    RankedTensorType deviceType,
                                    const TileMapping &mapping) {
  const Layout &layout = mid::getLayout(deviceType);
  uint64_t elementBytes =
      getByteSize(*mid::getScalarType(deviceType.getElementType()));
  std::vector<uint64_t> shardOffsets = {0};
  for (int64_t shard : llvm::seq(layout.getNumShards()))
    shardOffsets.push_back(shardOffsets.back() + layout.getShard(shard).size());

  const AllocationTable &allocations =
      *exchange::getBufferOp(bind.getBuffer()).getAllocations();
  std::vector<Piece> pieces = layout.getPieces();
  uint32_t first = bind.getFirstMember().value_or(0);
  std::vector<Slice> slices;
  for (uint32_t member : llvm::seq(bind.getMemberCount().value_or(1))) {
    for (const Piece &piece : pieces) {
      Allocation allocation = allocations.lookup(piece.tile);
      uint64_t offset = member * shardOffsets.back() +
                        shardOffsets[piece.shard] + piece.begin;
      slices.push_back(
          {toPhysical(mapping[piece.tile]),
           allocation.address + (first + member) * allocation.stride,
           offset * elementBytes, piece.size() * elementBytes});
    }
  }
  return slices;
}

/// An unused or empty tensor goes nowhere, so any valid device type will do.
static RankedTensorType getUnusedType(RankedTensorType hostType) {
  Layout layout;
  if (hostType.getNumElements() > 0)
    for (int64_t extent : hostType.getShape())
      layout.dims.push_back(Partition::deal(extent, 1));
  Type element = hostType.getElementType();
  return mid::getDeviceType(layout, isa<FloatType>(element)
                                        ? Float32Type::get(element.getContext())
                                        : element);
}

/// The terms in each sum of the GEMM that a tensor is packed for, or 0. An
/// input in left order is not a weight.
static int64_t getFanIn(const Layout &layout, Role role) {
  using Kind = StorageOrder::Kind;
  // A matrix that several ops read is stored in rows, and may be summed either
  // way.
  if (role == Role::Parameter && layout.order.kind == Kind::RowMajor &&
      layout.getRank() >= 2) {
    Shape shape = layout.getShape();
    auto [least, most] = std::minmax(shape.end()[-2], shape.back());
    return least > 1 ? most : 0;
  }
  bool isWeight = layout.order.kind == Kind::Weight;
  if (role == Role::Output || role == Role::State ||
      !(isWeight ||
        (layout.order.kind == Kind::Left && role == Role::Parameter)))
    return 0;
  bool sumsOverRows = isWeight != layout.order.transposed;
  return layout.getShape()[layout.getRank() - (sumsOverRows ? 2 : 1)];
}

static void createBinding(OpBuilder &builder, exchange::BindOp bind,
                          const TileMapping &mapping) {
  auto hostType = cast<RankedTensorType>(bind.getHostType());
  auto deviceType = bind.getBuffer()
                        ? cast<RankedTensorType>(*bind.getDeviceType())
                        : getUnusedType(hostType);
  uint32_t members = bind.getMemberCount().value_or(1);
  Shape shape(deviceType.getShape());
  if (members > 1)
    shape.insert(shape.begin(), members);
  View view = bind.getViewAttr() && bind.getBuffer()
                  ? bind.getViewAttr().getValue()
                  : View(hostType.getShape());
  if (hostType.getNumElements() > 0)
    view.reshape(shape);

  auto binding = BindingOp::create(
      builder, bind.getLoc(), getRole(bind.getKind()), bind.getName(),
      hostType.getElementType(), mid::ViewAttr::get(builder.getContext(), view),
      deviceType,
      bind.getBuffer() ? getSlices(bind, deviceType, mapping)
                       : std::vector<Slice>());
  binding.setPosition(bind.getPosition());
  binding.setFp8Scale(bind.getFp8Scale());
  binding.setIndexBound(bind.getIndexBound());
  binding.setNumbersAttr(bind.getNumbersAttr());
  binding.setFinite(bind.getFinite());
  binding.setRounded(bind.getRounded());
  binding.setValueAttr(bind.getValueAttr());
  if (members > 1)
    binding.setMembers(members);
  if (int64_t fanIn = getFanIn(mid::getLayout(deviceType), binding.getRole()))
    binding.setFanIn(fanIn);
}

void c600::createBindings(OpBuilder &builder, const FunctionProgram &source) {
  func::FuncOp function = source.function;
  function.walk([&](exchange::BindOp bind) {
    createBinding(builder, bind, source.mapping);
  });
}
