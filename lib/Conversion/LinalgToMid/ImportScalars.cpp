//===- ImportScalars.cpp - Constants and arithmetic -----------------------===//

#include "Importer.h"

#include <cfloat>
#include <cmath>

using namespace mlir;
using namespace tile;
using namespace tile::importer;
using enum ScalarOp;

Node *Importer::importSource(Value value) {
  // Each function that uses a resource has a constant of its own for it.
  if (auto constant = value.getDefiningOp<mid::ConstantOp>()) {
    Value first =
        constantsByName.insert({constant.getName(), value}).first->second;
    if (first.getType() == value.getType())
      value = first;
  }
  return graph.get({.kind = Kind::Source,
                    .type = *getComputeType(value.getType()),
                    .size = getNumElements(getShapeOf(value)),
                    .shape = Shape(getShapeOf(value)),
                    .value = value});
}

Node *Importer::importConstant(Value value, Attribute contents) {
  ScalarType type = *getComputeType(value.getType());
  if (auto real = dyn_cast<FloatAttr>(contents)) {
    double number = real.getValueAsDouble();
    // The largest f64 stands for the largest number there is, as in a mask.
    return graph.real(
        type, 1,
        std::abs(number) == DBL_MAX ? std::copysign(FLT_MAX, number) : number);
  }
  if (auto integer = dyn_cast<IntegerAttr>(contents))
    return graph.integer(type, 1, integer.getValue().getSExtValue());
  Node *source = importSource(value);
  auto splat = dyn_cast<SplatElementsAttr>(contents);
  if (!splat)
    return source;
  Node *element = importConstant(value, splat.getSplatValue<Attribute>());
  splats[source] = element;
  // The host could not narrow the largest f64.
  bool isLargest =
      std::abs(element->real) == FLT_MAX && splat.getElementType().isF64();
  return source->size == 1 || isLargest ? graph.splat(element, source->size)
                                        : source;
}

Node *Importer::resolveSplat(Node *node) {
  Node *source = node;
  while (source->kind == Kind::Strided)
    source = source->operands[0];
  Node *element = splats.lookup(source);
  return element ? graph.splat(element, node->size) : node;
}

/// `base` to the power of an integer.
static Node *raise(Graph &graph, ScalarType type, Node *base, Node *exponent) {
  constexpr int kExactBitsOfF16 = 12;
  if (exponent->kind == Kind::Constant &&
      llvm::isInt<kExactBitsOfF16>(exponent->integer))
    return graph.scalar(PowF, type,
                        {base, graph.scalar(SIToFP, type, exponent)});
  // Rounding makes a large exponent even.
  Node *power =
      graph.binary(PowF, base, graph.scalar(SIToFP, ScalarType::F32, exponent));
  Node *isOdd = graph.compare(CmpINE, graph.binary(AndI, exponent, 1), 0);
  return graph.convert(
      graph.select(isOdd, graph.binary(CopySign, power, base), power), type);
}

Node *Importer::importArithmetic(Operation *op) {
  Value result = op->getResult(0);
  if (isa<mid::ConstantOp>(op))
    return importSource(result);
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return importConstant(result, constant.getValue());
  if (auto index = dyn_cast<linalg::IndexOp>(op))
    return domain.indices[index.getDim()];

  ScalarType type = *getComputeType(result.getType());
  int64_t size = isa<TensorType>(result.getType())
                     ? getNumElements(getShapeOf(result))
                     : domain.size;
  Nodes operands = lookUp(op->getOperands());
  for (Node *&operand : operands)
    operand =
        graph.splat(domain.keepsSplats ? operand : resolveSplat(operand), size);
  if (auto apply = dyn_cast<affine::AffineApplyOp>(op))
    return evaluate(apply.getMap().getResult(0), operands,
                    ArrayRef(operands).drop_front(apply.getMap().getNumDims()),
                    size);

  Node *first = operands[0];
  auto compareToInfinity = [&](ScalarOp comparison) {
    return graph.scalar(comparison, type,
                        {graph.scalar(AbsF, first->type, first),
                         graph.real(first->type, size, INFINITY)});
  };
  return TypeSwitch<Operation *, Node *>(op)
      .Case<arith::ExtFOp, arith::TruncFOp>([&](auto) {
        // Operands are widened wherever that is needed.
        return graph.convert(first, std::min(type, first->type));
      })
      .Case([&](arith::IndexCastOp) { return graph.convert(first, type); })
      .Case([&](arith::IndexCastUIOp) {
        return type > first->type ? graph.scalar(ExtUI, type, first)
                                  : graph.convert(first, type);
      })
      .Case([&](math::ClampFOp) {
        return graph.binary(
            MaximumF, graph.binary(MinimumF, first, operands[2]), operands[1]);
      })
      .Case([&](math::FmaOp) {
        // A product of F16 values is exact in F32.
        Node *product =
            graph.scalar(MulF, ScalarType::F32, {first, operands[1]});
        Node *sum = graph.scalar(AddF, ScalarType::F32, {product, operands[2]});
        return graph.convert(sum, std::min(type, sum->type));
      })
      .Case(
          [&](math::FPowIOp) { return raise(graph, type, first, operands[1]); })
      .Case([&](math::IsFiniteOp) { return compareToInfinity(CmpFOLT); })
      .Case([&](math::IsInfOp) { return compareToInfinity(CmpFOEQ); })
      .Case([&](math::IsNaNOp) { return compareToInfinity(CmpFUNO); })
      .Default([&](Operation *) {
        return graph.scalar(*getScalarOp(op), type, operands);
      });
}

Node *Importer::evaluate(AffineExpr expression, ArrayRef<Node *> dims,
                         ArrayRef<Node *> symbols, int64_t size) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expression))
    return graph.integer(ScalarType::I64, size, constant.getValue());
  if (auto dim = dyn_cast<AffineDimExpr>(expression))
    return dims[dim.getPosition()];
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expression))
    return symbols[symbol.getPosition()];
  auto binary = cast<AffineBinaryOpExpr>(expression);
  Node *lhs = evaluate(binary.getLHS(), dims, symbols, size);
  Node *rhs = evaluate(binary.getRHS(), dims, symbols, size);
  switch (expression.getKind()) {
  case AffineExprKind::Add:
    return graph.binary(AddI, lhs, rhs);
  case AffineExprKind::Mul:
    return graph.binary(MulI, lhs, rhs);
  case AffineExprKind::FloorDiv:
    return graph.binary(FloorDivSI, lhs, rhs);
  case AffineExprKind::CeilDiv:
    return graph.binary(CeilDivSI, lhs, rhs);
  default:
    return graph.binary(
        SubI, lhs, graph.binary(MulI, graph.binary(FloorDivSI, lhs, rhs), rhs));
  }
}
