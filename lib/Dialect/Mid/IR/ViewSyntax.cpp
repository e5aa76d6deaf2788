//===- ViewSyntax.cpp - Prints and parses #mid.view -----------------------===//

#include "tile/Dialect/Mid/IR/MidAttributes.h"
#include "tile/Target/Layout/Limits.h"

#include "mlir/IR/AffineExprVisitor.h"
#include "mlir/IR/AffineMap.h"
#include "mlir/IR/DialectImplementation.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

static AffineMap getMap(const ViewStep &step, MLIRContext *context) {
  SmallVector<AffineExpr> results;
  for (const LinearIndex &index : step.indices) {
    Index flat = index.coefficients;
    flat.push_back(index.offset);
    results.push_back(getAffineExprFromFlatForm(
        flat, step.shape.size(), /*numSymbols=*/0, /*localExprs=*/{}, context));
  }
  return AffineMap::get(step.shape.size(), 0, results, context);
}

void ViewAttr::print(AsmPrinter &printer) const {
  printer << "<[" << getValue().getSourceShape() << ']';
  for (const ViewStep &step : getValue().getSteps()) {
    printer << " to [" << ArrayRef(step.shape) << ']';
    if (step.kind == ViewStep::Kind::Linear)
      printer << " at " << getMap(step, getContext());
  }
  printer << '>';
}

static ParseResult parseShape(AsmParser &parser, Shape &shape) {
  return parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
    return parser.parseInteger(shape.emplace_back());
  });
}

std::optional<ViewStep> mid::getLinearStep(AffineMap map,
                                           ArrayRef<int64_t> shape) {
  ViewStep step{ViewStep::Kind::Linear, Shape(shape), {}};
  for (AffineExpr result : map.getResults()) {
    SimpleAffineExprFlattener flattener(map.getNumDims(), map.getNumSymbols());
    if (map.getNumSymbols() != 0 || failed(flattener.walkPostOrder(result)) ||
        flattener.numLocals != 0)
      return std::nullopt;
    ArrayRef<int64_t> flat = flattener.operandExprStack.back();
    step.indices.push_back({flat.back(), Index(flat.drop_back())});
  }
  return step;
}

static ParseResult parseIndices(AsmParser &parser, ViewStep &step) {
  SMLoc location = parser.getCurrentLocation();
  AffineMap map;
  if (parser.parseAffineMap(map))
    return failure();
  std::optional<ViewStep> linear = getLinearStep(map, step.shape);
  if (!linear)
    return parser.emitError(location, "expected a linear map");
  step = std::move(*linear);
  return success();
}

Attribute ViewAttr::parse(AsmParser &parser, Type) {
  SMLoc location = parser.getCurrentLocation();
  Shape source;
  if (parser.parseLess() || parseShape(parser, source))
    return {};
  std::vector<ViewStep> steps;
  while (succeeded(parser.parseOptionalKeyword("to"))) {
    ViewStep &step = steps.emplace_back();
    if (parseShape(parser, step.shape) ||
        (succeeded(parser.parseOptionalKeyword("at")) &&
         parseIndices(parser, step)))
      return {};
  }
  if (parser.parseGreater())
    return {};
  llvm::Expected<View> view = getCheckedView(source, steps);
  if (view)
    return get(parser.getContext(), *view);
  parser.emitError(location, toString(view.takeError()));
  return {};
}
