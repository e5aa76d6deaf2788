//===- OrderingOps.cpp - The frontends' scans, scatters and sorts ---------===//

#include "tile/Frontend/OrderingOps.h"

#include "tile/Support/IR/Types.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace tile;
using namespace tile::frontend;

using Dims = SmallVector<unsigned>;

static ArrayRef<int64_t> getShape(Value value) {
  return cast<ShapedType>(value.getType()).getShape();
}

static bool haveOneShape(ValueRange values) {
  return llvm::all_equal(llvm::map_range(values, getShape));
}

/// Reads an attribute that names a dimension of `value`, perhaps from the end.
static FailureOr<unsigned> readDimension(Operation *op, Attribute attribute,
                                         Value value) {
  auto number = dyn_cast_if_present<IntegerAttr>(attribute);
  int64_t rank = getShape(value).size();
  if (!number || number.getValue().slt(-rank) || number.getValue().sge(rank))
    return op->emitOpError() << "needs a dimension below " << rank;
  return llvm::mod(number.getValue().getSExtValue(), rank);
}

static FailureOr<Block *> getBlock(Operation *op) {
  if (op->getNumRegions() != 1 || !op->getRegion(0).hasOneBlock())
    return op->emitOpError("needs one region of one block");
  return &op->getRegion(0).front();
}

//===----------------------------------------------------------------------===//
// Scans
//===----------------------------------------------------------------------===//

static FailureOr<OrderingOp> readTorchScan(Operation *op) {
  if (op->getNumOperands() != 3 ||
      !llvm::equal(op->getOperands().drop_front().getTypes(),
                   op->getResultTypes()))
    return op->emitOpError("must take an input, and two tensors like its "
                           "results");
  Value input = op->getOperand(0), starts = op->getOperand(2);
  FailureOr<unsigned> dimension =
      readDimension(op, op->getAttr("dimension"), input);
  if (failed(dimension))
    return failure();
  FailureOr<Block *> block = getBlock(op);
  if (failed(block))
    return failure();
  auto type = cast<RankedTensorType>(input.getType());
  Type totals = RankedTensorType::Builder(type).dropDim(*dimension);
  if (op->getResult(0).getType() != type || starts.getType() != totals)
    return op->emitOpError() << "must give " << type << " and " << totals;
  auto inclusive = op->getAttrOfType<BoolAttr>("inclusive");
  if (!inclusive)
    return op->emitOpError("must say whether it is inclusive");

  Type element = type.getElementType();
  FailureOr<ScalarBody> body = ScalarBody::read(
      op, **block, (*block)->getArguments(), {element, element}, element);
  if (failed(body))
    return failure();
  return OrderingOp(Scan{input, *dimension,
                         inclusive.getValue() ? Value() : starts,
                         std::move(*body)});
}

//===----------------------------------------------------------------------===//
// Scatters
//===----------------------------------------------------------------------===//

namespace {
/// StableHLO's description of a scatter, which covers those of the others.
struct DimensionNumbers {
  Dims updateWindow, insertedWindow, inputBatching, indicesBatching, indexed;
  unsigned vectorDim = 0;
};
} // namespace

SmallVector<unsigned> Scatter::getUpdateOrder() const {
  SetVector<unsigned, Dims> order(scatterDims.begin(), scatterDims.end());
  order.insert_range(llvm::seq<unsigned>(getShape(updates.front()).size()));
  return order.takeVector();
}

/// The dimensions below `rank` that are not among `dims`, or nothing unless
/// those are distinct and below it too.
static std::optional<Dims> getOthers(ArrayRef<unsigned> dims, unsigned rank) {
  Dims others = llvm::filter_to_vector(llvm::seq(rank), [&](unsigned dim) {
    return !llvm::is_contained(dims, dim);
  });
  if (others.size() + dims.size() != rank)
    return std::nullopt;
  return others;
}

static Dims join(Dims first, const Dims &second) {
  first.append(second);
  return first;
}

/// Sets the dimensions and coordinates of `scatter`, whose tensors are known.
static LogicalResult locateUpdates(Operation *op, Scatter &scatter,
                                   const DimensionNumbers &numbers) {
  ArrayRef<int64_t> input = getShape(scatter.inputs.front()),
                    update = getShape(scatter.updates.front());
  SmallVector<int64_t> vectors(getShape(scatter.indices));
  unsigned vectorDim = scatter.vectorDim = numbers.vectorDim;
  if (vectorDim == vectors.size())
    vectors.push_back(1);
  if (vectorDim >= vectors.size() ||
      vectors[vectorDim] != std::ssize(numbers.indexed))
    return op->emitOpError("needs index vectors with an entry for each "
                           "dimension that they index");
  vectors.erase(&vectors[vectorDim]);

  std::optional<Dims> scattered =
      getOthers(numbers.updateWindow, update.size());
  std::optional<Dims> windowed = getOthers(
      join(numbers.insertedWindow, numbers.inputBatching), input.size());
  if (!scattered || !windowed ||
      windowed->size() != numbers.updateWindow.size() ||
      numbers.inputBatching.size() != numbers.indicesBatching.size() ||
      !getOthers(join(numbers.indexed, numbers.inputBatching), input.size()) ||
      !getOthers(join(numbers.indicesBatching, {vectorDim}),
                 vectors.size() + 1))
    return op->emitOpError("has dimension numbers that repeat, or that do not "
                           "fit the ranks of its operands");
  if (!llvm::equal(*scattered, vectors, [&](unsigned dim, int64_t extent) {
        return update[dim] == extent;
      }))
    return op->emitOpError("needs one window of updates for each index vector");
  scatter.scatterDims = *scattered;

  scatter.coordinates.resize(input.size());
  for (auto [entry, dim] : llvm::enumerate(numbers.indexed))
    scatter.coordinates[dim].entry = entry;
  for (auto [dim, updateDim] : llvm::zip(*windowed, numbers.updateWindow))
    scatter.coordinates[dim].updateDim = updateDim;
  for (auto [dim, own] :
       llvm::zip(numbers.inputBatching, numbers.indicesBatching))
    scatter.coordinates[dim].updateDim = (*scattered)[own - (own > vectorDim)];
  for (auto [coordinate, extent] : llvm::zip(scatter.coordinates, input))
    if (coordinate.updateDim && update[*coordinate.updateDim] > extent)
      return op->emitOpError("has a window that is larger than its inputs");
  return success();
}

/// Checks and completes `scatter`, but for its body.
static LogicalResult describeScatter(Operation *op, Scatter &scatter,
                                     const DimensionNumbers &numbers) {
  if (!llvm::equal(ValueRange(scatter.inputs).getTypes(), op->getResultTypes()))
    return op->emitOpError("must give the types of its inputs");
  if (!haveOneShape(scatter.inputs) || !haveOneShape(scatter.updates) ||
      getElementTypes(scatter.inputs) != getElementTypes(scatter.updates))
    return op->emitOpError("needs inputs of one shape, and updates of one "
                           "shape with the same element types");
  if (!getElementTypeOrSelf(scatter.indices).isSignlessIntOrIndex())
    return op->emitOpError("needs integers as its indices");
  return locateUpdates(op, scatter, numbers);
}

static FailureOr<OrderingOp> addCombiner(Operation *op, Scatter scatter,
                                         bool takesUpdateFirst) {
  FailureOr<Block *> block = getBlock(op);
  if (failed(block))
    return failure();
  SmallVector<Value> arguments((*block)->getArguments());
  if (takesUpdateFirst)
    std::ranges::reverse(arguments);
  SmallVector<Type> elements = getElementTypes(scatter.inputs), both = elements;
  llvm::append_range(both, elements);
  FailureOr<ScalarBody> body =
      ScalarBody::read(op, **block, arguments, both, elements);
  if (failed(body))
    return failure();
  scatter.body = std::move(*body);
  return OrderingOp(std::move(scatter));
}

/// Reads `scatter<update_window_dims = [0, 1], index_vector_dim = 1>`.
static std::optional<DimensionNumbers> parseDimensionNumbers(StringRef text) {
  DimensionNumbers numbers;
  const llvm::StringMap<Dims *> lists = {
      {"update_window_dims", &numbers.updateWindow},
      {"inserted_window_dims", &numbers.insertedWindow},
      {"input_batching_dims", &numbers.inputBatching},
      {"scatter_indices_batching_dims", &numbers.indicesBatching},
      {"scatter_dims_to_operand_dims", &numbers.indexed}};
  auto consume = [&](StringRef token) {
    text = text.ltrim();
    bool found = text.consume_front(token);
    text = text.ltrim();
    return found;
  };
  if (!consume("scatter") || !consume("<"))
    return std::nullopt;
  for (; !consume(">"); consume(",")) {
    StringRef key;
    std::tie(key, text) = text.split('=');
    key = key.trim();
    text = text.ltrim();
    if (key == "index_vector_dim" &&
        !text.consumeInteger(10, numbers.vectorDim))
      continue;
    Dims *list = lists.lookup(key);
    if (!list || !consume("["))
      return std::nullopt;
    for (; !consume("]"); consume(","))
      if (text.consumeInteger(10, list->emplace_back()))
        return std::nullopt;
  }
  return numbers;
}

static FailureOr<OrderingOp> readJaxScatter(Operation *op) {
  unsigned count = op->getNumResults();
  if (op->getNumOperands() != 2 * count + 1)
    return op->emitOpError("must take an input for each result, indices, and "
                           "updates for each result");
  auto text = op->getAttrOfType<OpaqueAttr>("scatter_dimension_numbers");
  std::optional<DimensionNumbers> numbers =
      text ? parseDimensionNumbers(text.getAttrData()) : std::nullopt;
  if (!numbers)
    return op->emitOpError("needs scatter_dimension_numbers of the form "
                           "#stablehlo.scatter<...>");
  Scatter scatter{.inputs = op->getOperands().take_front(count),
                  .updates = op->getOperands().take_back(count),
                  .indices = op->getOperand(count),
                  .outside = Scatter::Outside::Drop};
  if (failed(describeScatter(op, scatter, *numbers)))
    return failure();
  return addCombiner(op, std::move(scatter), /*takesUpdateFirst=*/false);
}

static Dims getDims(ArrayRef<int64_t> numbers) {
  return llvm::map_to_vector(numbers, [](int64_t number) -> unsigned {
    return std::min<uint64_t>(number, UINT_MAX);
  });
}

static FailureOr<OrderingOp> readTorchScatter(Operation *op) {
  auto indexed = op->getAttrOfType<DenseI64ArrayAttr>("dimension_map");
  if (op->getNumOperands() != 3 || !indexed)
    return op->emitOpError("needs updates, indices, an input and a "
                           "dimension_map");
  Scatter scatter{.inputs = {op->getOperand(2)},
                  .updates = {op->getOperand(0)},
                  .indices = op->getOperand(1)};
  unsigned updateRank = getShape(scatter.updates.front()).size();
  unsigned inputRank = getShape(scatter.inputs.front()).size();
  if (updateRank < 1 || updateRank > inputRank + 1)
    return op->emitOpError("needs a list of windows as its updates");
  // Only index_put gives its updates windows, and it leaves negative indices
  // as they are. To scatter they are errors.
  scatter.outside =
      updateRank > 1 ? Scatter::Outside::Wrap : Scatter::Outside::Fail;
  DimensionNumbers numbers{
      .updateWindow = llvm::to_vector(llvm::seq(1U, updateRank)),
      .insertedWindow = llvm::to_vector(llvm::seq(inputRank + 1 - updateRank)),
      .indexed = getDims(indexed),
      .vectorDim = 1};
  if (failed(describeScatter(op, scatter, numbers)))
    return failure();
  return addCombiner(op, std::move(scatter), /*takesUpdateFirst=*/true);
}

static FailureOr<OrderingOp> readTensorScatter(Operation *untyped) {
  auto op = cast<tensor::ScatterOp>(untyped);
  Scatter scatter{.inputs = {op.getDest()},
                  .updates = {op.getSource()},
                  .indices = op.getIndices(),
                  .outside = Scatter::Outside::Fail,
                  .body = ScalarBody::getReplacing(
                      op.getDestType().getElementType(), op.getLoc())};
  unsigned vectorDim = op.getIndicesType().getRank() - 1;
  unsigned updateRank = op.getSourceType().getRank();
  DimensionNumbers numbers{
      .updateWindow = llvm::to_vector(llvm::seq(vectorDim, updateRank)),
      .indexed = getDims(op.getScatterDims()),
      .vectorDim = vectorDim};
  if (updateRank - vectorDim < op.getDestType().getRank())
    numbers.insertedWindow = numbers.indexed;
  if (failed(describeScatter(op, scatter, numbers)))
    return failure();
  return OrderingOp(std::move(scatter));
}

//===----------------------------------------------------------------------===//
// Sorts
//===----------------------------------------------------------------------===//

/// The comparator in `block` takes the first `numCompared` of the `inputs`.
static FailureOr<OrderingOp> describeSort(Operation *op, ValueRange inputs,
                                          Attribute dimensionAttr,
                                          FailureOr<Block *> block,
                                          size_t numCompared) {
  if (failed(block))
    return failure();
  FailureOr<unsigned> dimension =
      readDimension(op, dimensionAttr, inputs.front());
  if (failed(dimension))
    return failure();
  if (!haveOneShape(inputs))
    return op->emitOpError("needs inputs of one shape");
  SmallVector<int64_t> shape(getShape(inputs.front()));
  ArrayRef<int64_t> given = getShape(op->getResult(0));
  if (given.size() == shape.size())
    shape[*dimension] = std::min(shape[*dimension], given[*dimension]);
  ValueRange results = op->getResults();
  if (given != ArrayRef(shape) || !haveOneShape(results) ||
      getElementTypes(results.take_front(inputs.size())) !=
          getElementTypes(inputs))
    return op->emitOpError("must give its inputs, or a part of each line");

  SmallVector<Type> arguments;
  for (Type element : getElementTypes(inputs.take_front(numCompared)))
    arguments.append(2, element);
  FailureOr<ScalarBody> body =
      ScalarBody::read(op, **block, (*block)->getArguments(), arguments,
                       IntegerType::get(op->getContext(), 1));
  if (failed(body))
    return failure();
  return OrderingOp(Sort{inputs, *dimension, std::move(*body)});
}

static FailureOr<OrderingOp> readSort(Operation *op) {
  if (!llvm::equal(op->getOperandTypes(), op->getResultTypes()))
    return op->emitOpError("must give the types of its inputs");
  Attribute dimension = op->getAttr("dimension");
  if (!dimension)
    dimension = Builder(op).getI64IntegerAttr(-1);
  return describeSort(op, op->getOperands(), dimension, getBlock(op),
                      op->getNumOperands());
}

/// Its last two operands only give the shape. torch-mlir fills them with values
/// that lose to any other.
static FailureOr<OrderingOp> readTorchTopK(Operation *op) {
  if (op->getNumOperands() < 3 || op->getNumOperands() > 4 ||
      op->getNumResults() != 2 ||
      !getElementTypeOrSelf(op->getResult(1)).isInteger(32))
    return op->emitOpError("must take values, perhaps indices, and two tensors "
                           "for its values and i32 indices");
  return describeSort(op, op->getOperands().drop_back(2),
                      op->getAttr("dimension"), getBlock(op), 1);
}

/// The exact answer is a valid approximation.
static FailureOr<OrderingOp> readApproximateTopK(Operation *op) {
  auto options = op->getAttrOfType<DictionaryAttr>("mhlo.backend_config");
  auto callees = op->getAttrOfType<ArrayAttr>("called_computations");
  auto name = callees && callees.size() == 1
                  ? dyn_cast<FlatSymbolRefAttr>(callees[0])
                  : nullptr;
  auto callee = name ? SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(
                           op->getParentOfType<ModuleOp>(), name)
                     : nullptr;
  unsigned count = op->getNumResults();
  if (!options || !callee || op->getNumOperands() != 2 * count)
    return op->emitOpError("needs a configuration, a comparator, and an input "
                           "and an initial value for each result");
  return describeSort(op, op->getOperands().take_front(count),
                      options.get("reduction_dim"), getBlock(callee), count);
}

//===----------------------------------------------------------------------===//
// Any of them
//===----------------------------------------------------------------------===//

static constexpr StringLiteral kCustomCall = "stablehlo.custom_call";
static constexpr struct Reader {
  StringLiteral name;
  FailureOr<OrderingOp> (*read)(Operation *);
} kReaders[] = {
    {kCustomCall, readApproximateTopK}, {"stablehlo.scatter", readJaxScatter},
    {"stablehlo.sort", readSort},       {"tensor.scatter", readTensorScatter},
    {"tm_tensor.scan", readTorchScan},  {"tm_tensor.scatter", readTorchScatter},
    {"tm_tensor.sort", readSort},       {"tm_tensor.topk", readTorchTopK}};

static const Reader *findReader(Operation *op) {
  StringRef name = op->getName().getStringRef();
  const Reader *reader = std::ranges::find(kReaders, name, &Reader::name);
  if (name == kCustomCall) {
    auto target = op->getAttrOfType<StringAttr>("call_target_name");
    return target && target == "ApproxTopK" ? reader : nullptr;
  }
  return reader == std::end(kReaders) ? nullptr : reader;
}

bool frontend::isOrderingOp(Operation *op) { return findReader(op); }

FailureOr<OrderingOp> frontend::readOrderingOp(Operation *op) {
  auto isStatic = [](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    return tensor && tensor.hasStaticShape();
  };
  auto isEmpty = [](Value value) {
    return llvm::is_contained(getShape(value), 0);
  };
  // Only a scatter's indices may be empty, and they stand between the others.
  if (op->getNumResults() == 0 || op->getNumOperands() == 0 ||
      !llvm::all_of(op->getOperandTypes(), isStatic) ||
      !llvm::all_of(op->getResultTypes(), isStatic) ||
      llvm::any_of(op->getResults(), isEmpty) ||
      isEmpty(op->getOperands().front()) ||
      (isEmpty(op->getOperands().back()) && !isa<tensor::ScatterOp>(op)))
    return op->emitOpError("must take and give static, nonempty tensors");
  return findReader(op)->read(op);
}
