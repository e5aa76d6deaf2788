//===- NestLowering.cpp - Writes out the loops of a mid.nest --------------===//
//
// Values are computed when they are first needed, which keeps few of them live.
// Each stream is accessed exactly once in each trip of its innermost loop.
//
//===----------------------------------------------------------------------===//

#include "NestLowering.h"

#include "VectorBuilder.h"

#include "tile/Conversion/MidToVector/NestShapes.h"
#include "tile/Dialect/Mid/IR/Accumulation.h"
#include "tile/Dialect/Worker/IR/WorkerOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/ScopedHashTable.h"

using namespace mlir;
using namespace tile;
using namespace tile::vectorizer;

namespace {
class NestLowering {
public:
  NestLowering(mid::NestOp nest, const Hoisting &hoisting)
      : nest(nest), hoisting(hoisting), shape(getNestShape(nest)),
        words(getWords(shape)), builder(nest, shape.lanes),
        accumulations(mid::matchAccumulations(nest.getAccumulators(),
                                              nest.getNextValues(),
                                              nest.getInitialValues())),
        numOutputs(nest.getOuts().size()),
        numOperands(numOutputs + nest.getIns().size()),
        copies(shape.getNumLoops()) {}

  void run();

private:
  using Scope = llvm::ScopedHashTableScope<Value, Value>;

  // The work table.
  int getPosition(Word word) const {
    return llvm::find(words, word) - words.begin();
  }
  Value loadWord(Word word, Type type);
  Value getField(int64_t field, Word word);

  // Streams.
  void startStreams();
  Value getStep(int stream);
  Value getLaneStride(int stream);
  void advance(int stream, Value distance);
  Value readArgument(BlockArgument argument);
  Value readCounter(int stream);
  Value readOfPairs(int stream, Type element);
  Value lookUp(memref::LoadOp op);
  void storeOutputs(int depth, Value mask);

  // The body.
  Value findMissingOperand(Value scalar) const;
  Value lower(Value scalar);
  Value get(Value scalar);
  Value getMask();
  Value getMaskedTerm(Value term, Value mask);
  Value accumulate(size_t index, Value mask);
  void startReduction();
  void emitPoint();
  void finishReduction();

  // Loops.
  template <typename OpT>
  void emitRegion(Trips trips, int loop, llvm::function_ref<void()> emitInside);
  void emitDepth(int depth);
  void emitTrip(int loop);
  void emitRolled(int loop);
  void emitLoop(int loop);

  mid::NestOp nest;
  const Hoisting &hoisting;
  const NestShape shape;
  const SmallVector<Word, 16> words;
  VectorBuilder builder;
  const std::optional<SmallVector<mid::Accumulation>> accumulations;
  const int numOutputs, numOperands;

  /// What each value of the body has become in the loops that are open.
  llvm::ScopedHashTable<Value, Value> values;
  /// One for each stream, or null if nothing uses it.
  SmallVector<Value> pointers;
  /// For the streams that gather pairs: what the second trip gets.
  DenseMap<int, Value> seconds;
  SmallVector<Value> accumulators, seeds;
  /// In a masked trip: how many of the points to come count.
  Value remaining;
  /// The copy that is being written, of each unrolled loop.
  Index copies;
};
} // namespace

//===----------------------------------------------------------------------===//
// The work table
//===----------------------------------------------------------------------===//

Value NestLowering::loadWord(Word word, Type type) {
  Type held = type.isInteger() ? builder.getI32Type() : type;
  return builder.resize(
      worker::WordOp::create(builder, held, getPosition(word)), type);
}

Value NestLowering::getField(int64_t field, Word word) {
  return field == kDynamic ? loadWord(word, builder.getI32Type())
                           : builder.createI32(field);
}

//===----------------------------------------------------------------------===//
// Streams
//===----------------------------------------------------------------------===//

void NestLowering::startStreams() {
  for (int stream = 0, end = shape.streams.size(); stream < end; ++stream) {
    Value &pointer = pointers.emplace_back();
    if (stream >= numOutputs &&
        !hoisting.isUsed(nest.getBody()->getArgument(stream - numOutputs)))
      continue;
    pointer =
        getField(shape.streams[stream].start, {Word::Kind::Start, stream});
    if (stream < numOperands)
      advance(stream,
              worker::AddressOp::create(builder, builder.getI32Type(), stream));
  }
}

/// What moves `stream` from this access to the next.
Value NestLowering::getStep(int stream) {
  int loop = shape.streams[stream].getDepth() - 1;
  if (loop < 0)
    return builder.createI32(0);
  // One access serves both trips.
  if (shape.streams[stream].gathersPairs())
    --loop;
  while (copies[loop] + 1 == shape.trips[loop])
    --loop;
  return getField(shape.streams[stream].steps[loop],
                  {Word::Kind::Step, stream, loop});
}

Value NestLowering::getLaneStride(int stream) {
  return getField(shape.streams[stream].gathered ? kDynamic : 1,
                  {Word::Kind::LaneStride, stream});
}

void NestLowering::advance(int stream, Value distance) {
  pointers[stream] =
      builder.createOrFold<arith::AddIOp>(pointers[stream], distance);
}

Value NestLowering::readCounter(int stream) {
  Value value = pointers[stream];
  if (shape.streams[stream].gathered) {
    SmallVector<Value> lanes{value};
    Value stride = getLaneStride(stream);
    for (int lane = 1; lane < shape.lanes; ++lane) {
      advance(stream, stride);
      lanes.push_back(pointers[stream]);
    }
    value = vector::FromElementsOp::create(
        builder, VectorType::get(shape.lanes, value.getType()), lanes);
  }
  advance(stream, getStep(stream));
  return value;
}

Value NestLowering::readOfPairs(int stream, Type element) {
  if (copies.back() == 1)
    return seconds.at(stream);
  auto halves = vector::DeinterleaveOp::create(
      builder,
      builder.load(element, {stream, shape.streams[stream], pointers[stream],
                             getLaneStride(stream), getStep(stream)}));
  seconds[stream] = halves.getRes2();
  return halves.getRes1();
}

Value NestLowering::readArgument(BlockArgument argument) {
  int stream = numOutputs + argument.getArgNumber();
  if (int scalar = stream - shape.streams.size(); scalar >= 0)
    return loadWord({Word::Kind::Scalar, scalar}, argument.getType());
  // The value of a table is its address, which moves as a counter does.
  if (stream >= numOperands || isa<MemRefType>(argument.getType()))
    return readCounter(stream);
  if (shape.streams[stream].gathersPairs())
    return readOfPairs(stream, argument.getType());
  return builder.load(argument.getType(),
                      {stream, shape.streams[stream], pointers[stream],
                       getLaneStride(stream), getStep(stream)});
}

Value NestLowering::lookUp(memref::LoadOp op) {
  Value offset = get(op.getIndices().front());
  // The points that do not count may hold anything.
  if (remaining)
    offset = builder.zeroUnless(getMask(), offset);
  unsigned bytes = llvm::divideCeil(op.getType().getIntOrFloatBitWidth(), 8);
  Value distance = builder.createOrFold<arith::ShLIOp>(
      offset, builder.createI32(llvm::Log2_32(bytes)));
  Value pointer =
      builder.createOrFold<arith::AddIOp>(get(op.getMemref()), distance);
  int stream = numOutputs + cast<BlockArgument>(op.getMemref()).getArgNumber();
  Value one = builder.createI32(1);
  return builder.load(op.getType(),
                      {stream, shape.streams[stream], pointer, one, one});
}

void NestLowering::storeOutputs(int depth, Value mask) {
  for (int stream = 0; stream < numOutputs; ++stream) {
    if (shape.streams[stream].getDepth() != depth)
      continue;
    Value output = nest.getOutputValues()[stream];
    builder.store(mask ? getMaskedTerm(output, mask) : get(output),
                  {stream, shape.streams[stream], pointers[stream],
                   getLaneStride(stream), getStep(stream)});
  }
}

//===----------------------------------------------------------------------===//
// The body
//===----------------------------------------------------------------------===//

/// The operand to lower next, if `scalar` is arithmetic that still lacks one.
/// The longest chain comes first, so that no other value waits for it.
Value NestLowering::findMissingOperand(Value scalar) const {
  Operation *op = scalar.getDefiningOp();
  if (!op || isa<memref::LoadOp>(op) || scalar.getType().isIndex())
    return {};
  Value missing;
  for (Value operand : op->getOperands())
    if (!values.lookup(operand) &&
        (!missing || hoisting.getHeight(operand) > hoisting.getHeight(missing)))
      missing = operand;
  return missing;
}

Value NestLowering::lower(Value scalar) {
  Operation *op = scalar.getDefiningOp();
  if (!op)
    return readArgument(cast<BlockArgument>(scalar));
  if (auto load = dyn_cast<memref::LoadOp>(op))
    return lookUp(load);
  if (APInt offset; scalar.getType().isIndex())
    return matchPattern(scalar, m_ConstantInt(&offset))
               ? builder.createI32(offset.getSExtValue())
               : builder.resize(get(op->getOperand(0)), builder.getI32Type(),
                                isa<arith::IndexCastOp>(op));
  SmallVector<Value, 3> operands;
  for (Value operand : op->getOperands())
    operands.push_back(values.lookup(operand));
  return builder.apply(op, operands);
}

Value NestLowering::get(Value scalar) {
  // A chain may be too long for recursion.
  SmallVector<Value> pending{scalar};
  while (!values.lookup(scalar)) {
    Value next = pending.back();
    if (Value operand = findMissingOperand(next))
      pending.push_back(operand);
    else
      values.insert(pending.pop_back_val(), lower(next));
  }
  return values.lookup(scalar);
}

/// The lanes of this point that count.
Value NestLowering::getMask() {
  Type type = remaining.getType();
  TypedAttr positions = builder.getZeroAttr(type);
  Value bound = remaining;
  if (shape.lanesReduce) {
    SmallVector<Attribute> iota;
    for (int lane = 0; lane < shape.lanes; ++lane)
      iota.push_back(builder.getFloatAttr(type, lane));
    bound = builder.spread(bound);
    positions = DenseElementsAttr::get(cast<VectorType>(bound.getType()), iota);
  }
  return arith::CmpFOp::create(builder, arith::CmpFPredicate::OGT, bound,
                               arith::ConstantOp::create(builder, positions));
}

/// `term`, or zero outside `mask`. The mask goes in front of the ops that keep
/// a zero, as the accumulators take those for free.
Value NestLowering::getMaskedTerm(Value term, Value mask) {
  Operation *op = term.getDefiningOp();
  bool keepsZero = isa_and_present<arith::ExtFOp, arith::ScalingTruncFOp>(op) ||
                   (isa_and_present<arith::MulFOp>(op) &&
                    llvm::all_equal(op->getOperands()));
  // A hoisted op is not worth repeating.
  if (!keepsZero || hoisting.isHoisted(term))
    return builder.zeroUnless(mask, get(term));
  Value source = op->getOperand(0), masked = getMaskedTerm(source, mask);
  SmallVector<Value, 2> operands;
  for (Value operand : op->getOperands())
    operands.push_back(operand == source ? masked : get(operand));
  return builder.apply(op, operands);
}

/// The next value of an accumulator.
Value NestLowering::accumulate(size_t index, Value mask) {
  Value held = accumulators[index], next = nest.getNextValues()[index];
  if (accumulations && isa<arith::AddFOp>((*accumulations)[index].op)) {
    const mid::Accumulation &sum = (*accumulations)[index];
    Value term = mask ? getMaskedTerm(sum.term, mask) : get(sum.term);
    // A sum from zero that no loop carries starts with its first term.
    bool isFirst = held == seeds[index] && matchPattern(held, m_AnyZeroFloat());
    return isFirst ? builder.spread(term) : builder.apply(sum.op, {held, term});
  }
  Value updated = builder.spread(get(next));
  return mask ? builder.select(mask, updated, held) : updated;
}

void NestLowering::startReduction() {
  seeds.clear();
  for (auto [index, initial] : llvm::enumerate(nest.getInitialValues()))
    seeds.push_back(builder.spread(arith::ConstantOp::create(
        builder, shape.lanesReduce ? (*accumulations)[index].seed
                                   : cast<TypedAttr>(initial))));
  accumulators = seeds;
}

void NestLowering::emitPoint() {
  for (auto [argument, held] : llvm::zip(nest.getAccumulators(), accumulators))
    values.insert(argument, held);
  Value mask = remaining ? getMask() : nullptr;
  for (auto [index, next] : llvm::enumerate(nest.getNextValues())) {
    accumulators[index] = accumulate(index, mask);
    if (!mask)
      values.insert(next, accumulators[index]);
  }
  storeOutputs(shape.getNumLoops(), mask);
  if (mask) {
    int points = shape.lanesReduce ? shape.lanes : 1;
    Value fewer = arith::ConstantOp::create(
        builder, builder.getFloatAttr(remaining.getType(), -points));
    remaining = arith::AddFOp::create(builder, remaining, fewer,
                                      arith::FastMathFlags::ninf);
  }
}

void NestLowering::finishReduction() {
  Scope scope(values);
  for (auto [index, next] : llvm::enumerate(nest.getNextValues())) {
    Value result = accumulators[index];
    if (shape.lanesReduce) {
      const mid::Accumulation &accumulation = (*accumulations)[index];
      result = builder.combineLanes(accumulation.op, result);
      auto initial = cast<TypedAttr>(nest.getInitialValues()[index]);
      if (initial != accumulation.seed)
        result = builder.apply(
            accumulation.op,
            {result, arith::ConstantOp::create(builder, initial)});
    }
    values.insert(next, result);
  }
  storeOutputs(shape.numParallel, /*mask=*/nullptr);
}

//===----------------------------------------------------------------------===//
// Loops
//===----------------------------------------------------------------------===//

/// Makes a worker.loop or worker.when that carries all that `loop` changes.
template <typename OpT>
void NestLowering::emitRegion(Trips trips, int loop,
                              llvm::function_ref<void()> emitInside) {
  SmallVector<Value *> carried;
  for (auto [pointer, stream] : llvm::zip(pointers, shape.streams))
    if (pointer && stream.getDepth() > loop)
      carried.push_back(&pointer);
  if (loop >= shape.numParallel)
    llvm::append_range(carried, llvm::make_pointer_range(accumulators));
  if (remaining)
    carried.push_back(&remaining);
  auto read = [&] {
    return llvm::map_to_vector(carried, [](Value *value) { return *value; });
  };
  auto write = [&](ValueRange now) {
    for (auto [value, current] : llvm::zip_equal(carried, now))
      *value = current;
  };

  auto op = OpT::create(builder, trips, read());
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(op.getBody());
  write(op.getBody()->getArguments());
  emitInside();
  worker::YieldOp::create(builder, read());
  write(op.getResults());
}

/// All that has `depth` loops around it.
void NestLowering::emitDepth(int depth) {
  Scope scope(values);
  for (Value value : hoisting.getHoisted(depth))
    get(value);
  if (depth == shape.numParallel)
    startReduction();
  if (depth == shape.getNumLoops())
    return emitPoint();
  emitLoop(depth);
  if (depth == shape.numParallel)
    finishReduction();
}

void NestLowering::emitTrip(int loop) {
  emitDepth(loop + 1);
  for (int stream = 0, end = shape.streams.size(); stream < end; ++stream)
    if (pointers[stream] && shape.isFixUp(stream, loop))
      advance(stream, getField(shape.streams[stream].steps[loop],
                               {Word::Kind::Step, stream, loop}));
}

/// The trips of `loop` that are not masked, of which there must be some.
void NestLowering::emitRolled(int loop) {
  auto emitBody = [&] { emitTrip(loop); };
  if (shape.isLong && loop == shape.getNumRolled() - 1) {
    int chunks = getPosition({Word::Kind::Chunks, 0, loop});
    emitRegion<worker::WhenOp>({Trips::Kind::AtLeast, chunks, 0}, loop, [&] {
      emitRegion<worker::LoopOp>({Trips::Kind::Count, chunks, 1}, loop, [&] {
        emitRegion<worker::LoopOp>({Trips::Kind::Constant, 0, kChunkTrips},
                                   loop, emitBody);
      });
    });
  }
  int trips = getPosition({Word::Kind::Trips, 0, loop});
  emitRegion<worker::LoopOp>({Trips::Kind::Count, trips, 1}, loop, emitBody);
}

void NestLowering::emitLoop(int loop) {
  if (shape.trips[loop] != kDynamic) {
    for (copies[loop] = 0; copies[loop] < shape.trips[loop]; ++copies[loop])
      emitTrip(loop);
    return;
  }
  if (shape.maskedLoop != loop)
    return emitRolled(loop);

  int trips = getPosition({Word::Kind::Trips, 0, loop});
  emitRegion<worker::WhenOp>({Trips::Kind::AtLeast, trips, 0}, loop,
                             [&] { emitRolled(loop); });
  remaining = loadWord({Word::Kind::Valid}, builder.getF32Type());
  // A mask is cheapest if it is as wide as what it selects. F16 counts the
  // points of unrolled loops exactly.
  if (loop == shape.getNumRolled() - 1 && !nest.getIns().empty() &&
      nest.getInputArguments().front().getType().isF16()) {
    auto narrowed =
        arith::TruncFOp::create(builder, builder.getF16Type(), remaining);
    narrowed.setFastmath(arith::FastMathFlags::ninf);
    remaining = narrowed;
  }
  emitTrip(loop);
  remaining = nullptr;
}

void NestLowering::run() {
  auto busy = worker::WhenOp::create(
      builder, Trips{Trips::Kind::AtLeast, getPosition({Word::Kind::Trips}), 0},
      ValueRange());
  builder.setInsertionPointToStart(busy.getBody());
  startStreams();
  emitDepth(0);
  worker::YieldOp::create(builder);
}

void tile::lowerNest(mid::NestOp nest, const Hoisting &hoisting) {
  NestLowering(nest, hoisting).run();
}
