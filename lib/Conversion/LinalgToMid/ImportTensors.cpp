//===- ImportTensors.cpp - The tensor dialect -----------------------------===//
//
// Every op here says at which indices it reads its operands. The graph turns
// those into a view if it can, and otherwise into a gather.
//
//===----------------------------------------------------------------------===//

#include "Importer.h"

#include "llvm/Support/SaveAndRestore.h"

#include <cmath>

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

Node *Importer::read(Value source, ArrayRef<Node *> indices, int64_t size) {
  for (auto [index, extent] : llvm::zip_equal(indices, getShapeOf(source)))
    if (!isConditional)
      indexBounds.record(index, extent);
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
  if (whole->isConstant(0) && !std::signbit(whole->real) &&
      placed->kind == Kind::Padded && llvm::all_of(strides, isOneInteger))
    return placed;
  return graph.select(inside, placed, whole);
}

/// A loop that fills a tensor slice by slice would otherwise rewrite all of it
/// in each step.
Node *Importer::insertSlice(tensor::InsertSliceOp op) {
  Node *part = lookUp(op.getSource());
  Node *whole = resolveSplat(lookUp(op.getDest()));
  ArrayRef<int64_t> shape = op.getType().getShape();
  Node *result = insert(part, op.getStaticSizes(), whole, shape,
                        op.getMixedOffsets(), op.getMixedStrides());
  Index offsets;
  for (OpFoldResult offset : op.getMixedOffsets())
    if (Node *node = getIndex(offset, 1); node->kind == Kind::Constant)
      offsets.push_back(node->integer);
  if (offsets.size() < shape.size() || !op.hasUnitStride())
    return result;
  return concatenator.noteInsertion(result, whole, shape, part, offsets,
                                    op.getStaticSizes());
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
      .Case([&](tensor::InsertSliceOp write) { return insertSlice(write); })
      .Case([&](tensor::ConcatOp concat) {
        return concatenator.join(lookUp(concat.getInputs()), shape,
                                 concat.getDim());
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
