//===- VectorPatterns.cpp - Constants, and moving lanes about -------------===//

#include "Selector.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace tile;
using namespace tile::worker;
using ipu::Opcode;

static File getFile(Type type) {
  return isa<FloatType>(getElementTypeOrSelf(type)) ? File::A : File::M;
}

static uint32_t getBits(Attribute scalar) {
  auto real = dyn_cast<FloatAttr>(scalar);
  return (real ? real.getValue().bitcastToAPInt()
               : cast<IntegerAttr>(scalar).getValue())
      .getZExtValue();
}

static Parts selectConstant(Selector &selector, arith::ConstantOp op,
                            Operands) {
  Type type = op.getType();
  File file = getFile(type);
  auto dense = dyn_cast<DenseElementsAttr>(op.getValueAttr());
  if (!dense || dense.isSplat()) {
    uint32_t bits =
        getBits(dense ? dense.getSplatValue<Attribute>() : op.getValueAttr());
    return selector.broadcast(selector.getKnownConstant(file, bits), type);
  }
  int perWord = file == File::M ? 1 : 4 / getLaneBytes(type);
  SmallVector<uint32_t> bits(llvm::divideCeil(dense.size(), perWord));
  for (auto [lane, value] : llvm::enumerate(dense.getValues<Attribute>()))
    bits[lane / perWord] |= getBits(value) << lane % perWord * (32 / perWord);
  Parts words = llvm::map_to_vector<4>(bits, [&](uint32_t word) {
    return selector.getKnownConstant(file, word);
  });
  return file == File::M ? words : selector.fromWords(words);
}

static Parts selectBroadcast(Selector &selector, vector::BroadcastOp op,
                             Operands operands) {
  if (isa<VectorType>(op.getSourceType()))
    return {};
  return selector.broadcast(operands[0].front(), op.getType());
}

/// `count` adjacent lanes of a vector, where `first` is a multiple of `count`.
static Parts getSlice(Selector &selector, Type type, ValueRange parts,
                      int first, int count) {
  if (getFile(type) == File::M)
    return parts.slice(first, count);
  int begin = first * getLaneBytes(type), bytes = count * getLaneBytes(type);
  Parts words = selector.toWords(parts);
  if (bytes >= 4)
    return selector.fromWords(ArrayRef(words).slice(begin / 4, bytes / 4));
  Value word = words[begin / 4];
  if (begin & 2)
    word = selector.compute(Opcode::Roll16, {word, word});
  if (begin & 1)
    word = selector.compute(Opcode::Roll8r, {word, word});
  return {word};
}

static Parts selectExtract(Selector &selector, vector::ExtractOp op,
                           Operands operands) {
  if (op.hasDynamicPosition() || op.getNumIndices() != 1)
    return {};
  return getSlice(selector, op.getSourceVectorType(), operands[0],
                  op.getStaticPosition().front(), 1);
}

static Parts selectSlice(Selector &selector, vector::ExtractStridedSliceOp op,
                         Operands operands) {
  int first = cast<IntegerAttr>(op.getOffsets()[0]).getInt();
  int count = getLanes(op.getType());
  if (first % count != 0)
    return {};
  return getSlice(selector, op.getSourceVectorType(), operands[0], first,
                  count);
}

static Parts selectFromElements(Selector &selector, vector::FromElementsOp op,
                                Operands operands) {
  Parts lanes = llvm::map_to_vector<4>(
      operands, [](ValueRange parts) { return parts.front(); });
  if (getFile(op.getType()) == File::M)
    return lanes;
  return selector.fromWords(selector.pack(lanes, getLaneBytes(op.getType())));
}

static Selection selectDeinterleave(Selector &selector,
                                    vector::DeinterleaveOp op,
                                    Operands operands) {
  Type type = op.getSourceVectorType();
  int bytes = getLaneBytes(type);
  Parts parts = bytes == 4 ? Parts(operands[0]) : selector.toWords(operands[0]);
  if (getFile(type) == File::M || parts.size() < 2)
    return std::nullopt;
  Opcode low = bytes == 4   ? Opcode::Sort4x32lo
               : bytes == 2 ? Opcode::Sort4x16lo
                            : Opcode::Sort8x8lo;
  Parts even, odd;
  for (size_t part = 0; part < parts.size(); part += 2) {
    SmallVector<Argument, 2> both = {parts[part], parts[part + 1]};
    even.push_back(selector.compute(low, both));
    // What `sort8x8hi` does is only inferred.
    if (bytes == 1)
      for (Argument &word : both)
        word = selector.compute(Opcode::Roll8r, {word, word});
    odd.push_back(selector.compute(bytes == 4   ? Opcode::Sort4x32hi
                                   : bytes == 2 ? Opcode::Sort4x16hi
                                                : low,
                                   both));
  }
  if (bytes == 4)
    return {{even, odd}};
  return {{selector.fromWords(even), selector.fromWords(odd)}};
}

void worker::addVectorPatterns(Patterns &patterns) {
  patterns.add<vector::DeinterleaveOp>(selectDeinterleave);
  patterns.add<arith::ConstantOp>(selectConstant);
  patterns.add<vector::BroadcastOp>(selectBroadcast);
  patterns.add<vector::ExtractOp>(selectExtract);
  patterns.add<vector::ExtractStridedSliceOp>(selectSlice);
  patterns.add<vector::FromElementsOp>(selectFromElements);
}
