//===- IndexBounds.cpp - Finds the inputs that are indices ----------------===//

#include "IndexBounds.h"

#include "tile/Dialect/Mid/IR/MidOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;
using namespace tile;
using namespace tile::importer;

/// Sets the bits at the positions of `access`, from its digit `digit` on.
static void mark(llvm::BitVector &bits, const Strides &access, int64_t offset,
                 size_t digit = 0) {
  if (digit == access.extents.size()) {
    bits.set(offset);
    return;
  }
  int64_t stride = access.strides[digit];
  for (int64_t step : llvm::seq(stride == 0 ? 1 : access.extents[digit]))
    mark(bits, access, offset + step * stride, digit + 1);
}

static bool readsAll(Node *view) {
  llvm::BitVector bits(view->operands[0]->size);
  mark(bits, view->access, view->access.offset);
  return bits.all();
}

/// Whether the operand of `node` is in range just when `node` is. A model that
/// clamps or wraps its indices gives a meaning to all of them.
static bool passesIndices(Node *node, int64_t bound) {
  if (node->is(ScalarOp::ExtUI))
    return llvm::isIntN(8 * getByteSize(node->operands[0]->type), bound - 1);
  // Frontends narrow indices to i32. Fewer bits are a way to wrap them.
  if (node->is(ScalarOp::TruncI))
    return node->type == ScalarType::I32;
  return node->kind == Kind::Strided || node->is(ScalarOp::ExtSI);
}

static void tighten(Value source, int64_t bound) {
  Builder builder(source.getContext());
  StringAttr name = builder.getStringAttr(
      mid::MidDialect::IndexBoundAttrHelper::getNameStr());
  auto below = [&](Attribute old) {
    auto known = dyn_cast_if_present<IntegerAttr>(old);
    return builder.getI64IntegerAttr(known ? std::min(bound, known.getInt())
                                           : bound);
  };
  if (auto argument = dyn_cast<BlockArgument>(source)) {
    auto entry = cast<func::FuncOp>(argument.getOwner()->getParentOp());
    unsigned number = argument.getArgNumber();
    entry.setArgAttr(number, name, below(entry.getArgAttr(number, name)));
  } else if (auto constant = source.getDefiningOp<mid::ConstantOp>()) {
    constant->setAttr(name, below(constant->getAttr(name)));
  }
}

void IndexBounds::record(Node *index, int64_t bound) {
  SmallVector<Node *> views;
  for (; passesIndices(index, bound); index = index->operands[0])
    if (index->isView())
      views.push_back(index);
  if (index->kind != Kind::Source || index->type == ScalarType::I1)
    return;

  llvm::BitVector &bits = bounded[{index, bound}];
  bits.resize(index->size);
  if (views.empty())
    bits.set();
  else if (llvm::all_of(ArrayRef(views).drop_back(), readsAll))
    mark(bits, views.back()->access, views.back()->access.offset);
  if (bits.all())
    tighten(index->value, bound);
}
