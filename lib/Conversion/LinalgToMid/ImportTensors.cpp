//===- ImportTensors.cpp - The tensor dialect -----------------------------===//
//
// Every op here says at which indices it reads its operands. The graph turns
// those into a view if it can, and otherwise into a gather.
//
//===----------------------------------------------------------------------===//

#include "Importer.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace tile;
using namespace tile::importer;
using enum ScalarOp;

Nodes Importer::getIndices(ArrayRef<int64_t> shape) {
  Nodes indices;
  for (size_t dim = 0; dim < shape.size(); ++dim)
    indices.push_back(graph.iota(Strides::digit(shape, dim)));
  return indices;
}

Node *Importer::getIndex(OpFoldResult index, int64_t size) {
  if (auto value = dyn_cast<Value>(index))
    return graph.splat(lookUp(value), size);
  return graph.integer(ScalarType::I64, size, *getConstantIntValue(index));
}

/// Tells the arguments and constants that `index` is made from to stay below
/// `bound`, so that the runner can check them, or make them up.
void Importer::recordBound(Node *index, int64_t bound) {
  auto name = StringAttr::get(
      entry.getContext(), mid::MidDialect::IndexBoundAttrHelper::getNameStr());
  auto tighten = [&](Attribute old) {
    auto known = dyn_cast_if_present<IntegerAttr>(old);
    return Builder(entry).getI64IntegerAttr(
        known ? std::min(bound, known.getValue().getSExtValue()) : bound);
  };
  // A model that clamps or wraps its indices gives a meaning to all of them.
  auto passesIndices = [](Node *node) {
    return node->isView() || node->is(ExtSI) || node->is(ExtUI) ||
           node->is(TruncI);
  };
  for (Node *node : collect(index, passesIndices)) {
    if (node->kind != Kind::Source || node->type == ScalarType::I1)
      continue;
    if (auto argument = dyn_cast<BlockArgument>(node->value))
      entry.setArgAttr(
          argument.getArgNumber(), name,
          tighten(entry.getArgAttr(argument.getArgNumber(), name)));
    else if (auto constant = node->value.getDefiningOp<mid::ConstantOp>())
      constant->setAttr(name, tighten(constant->getAttr(name)));
  }
}

Node *Importer::read(Value source, ArrayRef<Node *> indices, int64_t size) {
  for (auto [index, extent] : llvm::zip_equal(indices, getShapeOf(source)))
    if (!getLinearValues(index))
      recordBound(index, extent);
  return graph.read(values.at(source), getShapeOf(source), indices, size);
}

Node *Importer::extractSlice(tensor::ExtractSliceOp op) {
  // The result may have dropped extents of 1, which changes no position.
  Nodes indices = getIndices(op.getStaticSizes());
  int64_t size = op.getType().getNumElements();
  for (auto [index, offset, stride] :
       llvm::zip_equal(indices, op.getMixedOffsets(), op.getMixedStrides()))
    index =
        graph.binary(AddI, graph.binary(MulI, index, getIndex(stride, size)),
                     getIndex(offset, size));
  if (!repeated ||
      !llvm::is_contained(op->getOperands(), repeated.getInductionVar()))
    return read(op.getSource(), indices, size);
  return readMember(op.getSource(), indices, size);
}

/// Reads the current iteration's member of `source`. Whatever `source` merely
/// broadcasts is stored once, and that may be the member itself.
Node *Importer::readMember(Value source, Nodes indices, int64_t size) {
  Node *stack = lookUp(source);
  Strides kept = Strides::rowMajor(getShapeOf(source));
  for (auto [extent, place, index] :
       llvm::zip_equal(kept.extents, kept.strides, indices)) {
    if (!isUniform(stack, place, place * extent))
      continue;
    extent = 1;
    index = graph.integer(ScalarType::I64, size, 0);
  }
  if (kept.extents[0] == 1)
    return graph.read(stack, getShapeOf(source), indices, size);

  kept.extents[0] = lookUp(repeated.getUpperBound())->integer;
  ArrayRef<int64_t> shape = ArrayRef(kept.extents).drop_front();
  Node *member = graph.get({.kind = Kind::Member,
                            .type = stack->type,
                            .size = getNumElements(shape),
                            .operands = {graph.view(stack, kept)},
                            .tag = memberTag,
                            .shape = Shape(shape)});
  return graph.read(member, shape, ArrayRef(indices).drop_front(), size);
}

/// `whole`, with `part` written over it. Without strides, all are 1.
Node *Importer::insert(Node *part, ArrayRef<int64_t> partShape, Node *whole,
                       ArrayRef<int64_t> shape, ArrayRef<OpFoldResult> offsets,
                       ArrayRef<OpFoldResult> strides) {
  int64_t size = whole->size;
  Nodes indices = getIndices(shape);
  Node *inside = graph.integer(ScalarType::I1, size, 1);
  auto require = [&](ScalarOp comparison, Node *lhs, int64_t rhs) {
    inside = graph.binary(AndI, inside, graph.compare(comparison, lhs, rhs));
  };
  for (auto [dim, index] : llvm::enumerate(indices)) {
    index = graph.binary(SubI, index, getIndex(offsets[dim], size));
    if (!strides.empty() && !isOneInteger(strides[dim])) {
      Node *stride = getIndex(strides[dim], size);
      require(CmpIEQ, graph.binary(RemSI, index, stride), 0);
      index = graph.binary(DivSI, index, stride);
    }
    require(CmpISGE, index, 0);
    require(CmpISLT, index, partShape[dim]);
  }
  if (part->size == 1)
    return graph.select(inside, graph.splat(part, size), whole);
  Node *placed = graph.read(part, partShape, indices, size);
  if (whole->isConstant(0) && placed->kind == Kind::Padded &&
      llvm::all_of(strides, isOneInteger))
    return placed;
  return graph.select(inside, placed, whole);
}

Node *Importer::concatenate(ValueRange parts, ArrayRef<int64_t> shape,
                            size_t dim) {
  Node *whole = nullptr;
  Nodes indices = getIndices(shape);
  for (Value part : parts) {
    ArrayRef<int64_t> partShape = getShapeOf(part);
    Node *placed =
        graph.read(lookUp(part), partShape, indices, getNumElements(shape));
    whole = whole ? graph.select(graph.compare(CmpISGE, indices[dim], 0),
                                 placed, whole)
                  : placed;
    indices[dim] = graph.binary(SubI, indices[dim], partShape[dim]);
  }
  return whole;
}

/// The tensor that the body of a tensor.generate or tensor.pad gives.
FailureOr<Node *> Importer::generate(Operation *op) {
  ArrayRef<int64_t> shape = getShapeOf(op->getResult(0));
  llvm::SaveAndRestore scope(domain,
                             {getNumElements(shape), getIndices(shape)});
  FailureOr<Nodes> results =
      importBlock(op->getRegion(0).front(), domain.indices);
  if (failed(results))
    return failure();
  return results->front();
}

FailureOr<Node *> Importer::importTensorOp(Operation *op) {
  Value result = op->getResult(0);
  ArrayRef<int64_t> shape = getShapeOf(result);
  int64_t size = getNumElements(shape);
  ScalarType type = *getComputeType(result.getType());
  return TypeSwitch<Operation *, FailureOr<Node *>>(op)
      .Case([&](tensor::EmptyOp) {
        return isFloat(type) ? graph.real(type, size, 0)
                             : graph.integer(type, size, 0);
      })
      .Case([&](tensor::SplatOp splat) {
        return graph.splat(lookUp(splat.getInput()), size);
      })
      .Case([&](tensor::FromElementsOp list) {
        Nodes elements = lookUp(list.getElements());
        Node *position = graph.iota(Strides::rowMajor(size));
        Node *whole = graph.splat(elements.front(), size);
        for (auto [number, element] :
             llvm::drop_begin(llvm::enumerate(elements)))
          whole = graph.select(graph.compare(CmpIEQ, position, number),
                               graph.splat(element, size), whole);
        return whole;
      })
      .Case([&](tensor::ExtractOp extract) -> FailureOr<Node *> {
        Nodes indices = lookUp(extract.getIndices());
        if (llvm::any_of(indices, [](Node *index) { return index->inFold; }))
          return emitError(op->getLoc(),
                           "an index depends on the state of a reduction");
        return read(extract.getTensor(), indices, domain.size);
      })
      .Case([&](tensor::ExtractSliceOp slice) { return extractSlice(slice); })
      .Case([&](tensor::InsertOp write) {
        return insert(lookUp(write.getScalar()), Shape(shape.size(), 1),
                      lookUp(write.getDest()), shape,
                      getAsOpFoldResult(write.getIndices()));
      })
      .Case([&](tensor::InsertSliceOp write) {
        return insert(lookUp(write.getSource()), write.getStaticSizes(),
                      resolveSplat(lookUp(write.getDest())), shape,
                      write.getMixedOffsets(), write.getMixedStrides());
      })
      .Case([&](tensor::ConcatOp concat) {
        return concatenate(concat.getInputs(), shape, concat.getDim());
      })
      .Case([&](tensor::GenerateOp) { return generate(op); })
      .Case([&](tensor::PadOp pad) -> FailureOr<Node *> {
        FailureOr<Node *> padding = generate(op);
        if (failed(padding))
          return failure();
        return insert(lookUp(pad.getSource()), getShapeOf(pad.getSource()),
                      *padding, shape, pad.getMixedLowPad());
      })
      // Casts and reshapes leave a flat tensor as it is.
      .Default([&](Operation *) { return lookUp(op->getOperand(0)); });
}
