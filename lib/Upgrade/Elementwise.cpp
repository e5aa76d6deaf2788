//===- Elementwise.cpp - The old casts, sums and GELUs --------------------===//

#include "Kernels.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace tile;
using namespace tile::upgrade;
using enum ScalarType;

Array upgrade::getOutputMatrix(CallWriter &writer, ScalarType type,
                               int64_t rows, int64_t width) {
  StorageOrder order = writer.getOption("left")
                           ? StorageOrder::left(getGrain(type))
                           : StorageOrder();
  return Array::matrix(type, writer.getOperand(0), rows, width, order,
                       writer.getFp8Scale());
}

/// y <- x, in any one order
static void cast(CallWriter &writer, ScalarType from, ScalarType to) {
  int64_t elements = writer.getSize("elements");
  if (!writer.require(isFloat(from) && isFloat(to), "it casts only floats"))
    return;
  Array x = Array::matrix(from, writer.getOperand(1), 1, elements, {},
                          writer.getFp8Scale());
  writer.map({1, elements}, [&](Body &body) {
    body.write(getOutputMatrix(writer, to, 1, elements), body.read(x));
  });
}

template <ScalarType From, ScalarType To>
static void castBetween(CallWriter &writer) {
  cast(writer, From, To);
}

static void castAny(CallWriter &writer) {
  cast(writer, writer.parseType(writer.getText("from")),
       writer.parseType(writer.getText("to")));
}

/// y in FP8's left order, padded with zeros <- x in left order or row-major
static void castPanels(CallWriter &writer) {
  int64_t rows = writer.getSize("rows"), columns = writer.getSize("columns");
  Array x = Array::matrix(F16, writer.getOperand(1), rows, columns,
                          writer.getOption("from_row_major")
                              ? StorageOrder()
                              : StorageOrder::left(getGrain(F16)));
  Array y =
      Array::matrix(F8, writer.getOperand(0), rows, columns,
                    StorageOrder::left(getGrain(F8)), writer.getFp8Scale());
  if (columns % getGrain(F8) != 0)
    writer.fillZero(y.place, rows * llvm::alignTo(columns, getGrain(F8)));
  writer.map({rows, columns}, [&](Body &body) { body.write(y, body.read(x)); });
}

/// sum <- seed, the other partials back to back
static void reduce(CallWriter &writer) {
  int64_t elements = writer.getSize("elements"),
          others = writer.getSize("partials") - 1;
  if (!writer.require(others > 0, "it needs two partials"))
    return;
  writer.run({elements, others}, 1, [&](Body &body) {
    Real seed = body.read(Array::strided(F16, writer.getOperand(1), 1));
    Real other =
        body.read(Array::strided(F16, writer.getOperand(2), {1, elements}));
    body.write(Array::strided(F16, writer.getOperand(0), 1),
               seed + body.sum(other));
  });
}

/// The tanh form, with its constants as F16 rounds them.
static Real getGelu(Body &body, Real x) {
  Real inner = body.constant(0.7978515625F) *
               (x + body.constant(0.044708251953125F) * x * x * x);
  return x * body.constant(0.5) *
         (body.constant(1) + body.apply<mlir::math::TanhOp>(inner));
}

/// y <- x[, a row that is added to each of x]. A flat kernel has one row.
template <ScalarType Type, bool Adds, bool AppliesGelu>
static void mapRows(CallWriter &writer) {
  bool isFlat = !writer.getText("elements").empty();
  int64_t rows = isFlat ? 1 : writer.getSize("rows");
  int64_t width = writer.getSize(isFlat ? "elements" : "width");
  writer.map({rows, width}, [&](Body &body) {
    Real x = body.read(Array::matrix(F16, writer.getOperand(1), rows, width));
    if (Adds)
      x = x + body.read(Array::strided(F16, writer.getOperand(2), {0, 1}));
    body.write(getOutputMatrix(writer, Type, rows, width),
               AppliesGelu ? getGelu(body, x) : x);
  });
}

ArrayRef<Meaning> upgrade::getElementwiseKernels() {
  static constexpr Meaning kMeanings[] = {
      {"cast_f16_f8", castBetween<F16, F8>},
      {"cast_f32_f16", castBetween<F32, F16>},
      {"cast", castAny},
      {"cast_panels_f8", castPanels},
      {"reduce_f16", reduce},
      {"add_f16", mapRows<F16, true, false>},
      {"gelu_f16", mapRows<F16, false, true>},
      {"gelu_f8", mapRows<F8, false, true>},
      {"bias_gelu_f16", mapRows<F16, true, true>},
      {"bias_gelu_f8", mapRows<F8, true, true>}};
  return kMeanings;
}
