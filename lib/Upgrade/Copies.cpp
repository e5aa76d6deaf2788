//===- Copies.cpp - The old kernels that only move bytes ------------------===//

#include "Kernels.h"

#include "llvm/ADT/StringExtras.h"

using namespace tile;
using namespace tile::upgrade;
using enum ScalarType;

constexpr size_t kMostLoops = 32;

/// Where stores overlap the last one counts, so those loops become calls.
static void copyInOrder(CallWriter &writer, Shape extents, const Array &to,
                        const Array &from) {
  Index strides;
  for (const StorageLoop &loop : to.loops)
    strides.push_back(loop.stride);
  if (visitsOnce(strides, extents))
    return writer.copy(extents, to, from);
  int dim = llvm::find_if(extents, [](int64_t count) { return count > 1; }) -
            extents.begin();
  int64_t count = std::exchange(extents[dim], 1);
  for (int64_t index = strides[dim] == 0 ? count - 1 : 0;
       index < count && !writer.hasFailed(); ++index)
    copyInOrder(writer, extents, to.from(dim, index), from.from(dim, index));
}

/// destination <- source. Strides count items, and each operand starts at the
/// lowest item that is touched.
static void copyItems(CallWriter &writer, int64_t itemBytes, Shape extents,
                      const Index &destinationStrides,
                      const Index &sourceStrides) {
  ScalarType word = itemBytes % 4 == 0 ? F32 : itemBytes % 2 == 0 ? F16 : F8;
  int64_t itemWords = itemBytes / getByteSize(word);
  auto walk = [&](size_t operand, Index strides) {
    int64_t first = 0;
    for (auto [stride, count] : llvm::zip(strides, extents)) {
      stride *= count > 1 ? itemWords : 0;
      first -= std::min<int64_t>(stride, 0) * (count - 1);
    }
    strides.push_back(1);
    return Array::strided(word, writer.getOperand(operand), strides)
        .shifted(first);
  };
  Array to = walk(0, destinationStrides), from = walk(1, sourceStrides);
  extents.push_back(itemWords);
  copyInOrder(writer, extents, to, from);
}

template <int WordBytes>
static void copyWords(CallWriter &writer) {
  copyItems(writer, WordBytes, {writer.getSize("words")}, {1}, {1});
}

static void copyStrided(CallWriter &writer) {
  constexpr int kWordBytes = 4;
  auto getStride = [&](StringRef name) {
    return writer.parseInteger(writer.getText(name), 0) / kWordBytes;
  };
  copyItems(writer, kWordBytes,
            {writer.getSize("rows"),
             writer.getSize("row_bytes", kWordBytes) / kWordBytes},
            {getStride("destination_stride"), 1},
            {getStride("source_stride"), 1});
}

/// Each of `loops` is `count:source stride:destination stride`.
static void rearrange(CallWriter &writer) {
  constexpr int64_t kLargest = CallWriter::kLargest;
  int64_t itemBytes = writer.getSize("element_bytes"), bytes = itemBytes;
  SmallVector<StringRef> loops;
  llvm::SplitString(writer.getText("loops"), loops);
  if (!writer.require(loops.size() <= kMostLoops, "it has too many loops"))
    return;
  Shape extents;
  Index source, destination;
  for (StringRef loop : loops) {
    auto [count, strides] = loop.split(':');
    bytes *=
        extents.emplace_back(writer.parseInteger(count, 1, kLargest / bytes));
    source.push_back(writer.parseInteger(strides.split(':').first, -kLargest));
    destination.push_back(
        writer.parseInteger(strides.split(':').second, -kLargest));
  }
  copyItems(writer, itemBytes, extents, destination, source);
}

/// destination <-
static void fillZero(CallWriter &writer) {
  writer.fillZero(writer.getOperand(0), writer.getSize("bytes", 8));
}

/// y in `Order`, padded with zeros <- x
template <StorageOrder Order>
static void pack(CallWriter &writer) {
  int64_t rows = writer.getSize("rows"), columns = writer.getSize("columns");
  Shape multiples = Order.getMultiples(2);
  int64_t padded =
      llvm::alignTo(rows, multiples[0]) * llvm::alignTo(columns, multiples[1]);
  if (padded != rows * columns)
    writer.fillZero(writer.getOperand(0), padded * getByteSize(F16));
  writer.copy({rows, columns},
              Array::matrix(F16, writer.getOperand(0), rows, columns, Order),
              Array::matrix(F16, writer.getOperand(1), rows, columns));
}

/// y <- x in transposed left order
static void unpack(CallWriter &writer) {
  int64_t rows = writer.getSize("rows"), columns = writer.getSize("columns");
  writer.copy({rows, columns},
              Array::matrix(F16, writer.getOperand(0), rows, columns),
              Array::matrix(F16, writer.getOperand(1), rows, columns,
                            StorageOrder::left(16, /*transposed=*/true)));
}

ArrayRef<Meaning> upgrade::getCopies() {
  using enum StorageOrder::Kind;
  static constexpr Meaning kMeanings[] = {
      {"copy_u64", copyWords<8>},
      {"copy_u32", copyWords<4>},
      {"copy_u16", copyWords<2>},
      {"copy_strided", copyStrided},
      {"rearrange", rearrange},
      {"fill_zero", fillZero},
      {"pack_weight_f16", pack<StorageOrder{Weight, 16}>},
      {"pack_left_f16", pack<StorageOrder{Left, 16}>},
      {"pack_transposed_weight_f16", pack<StorageOrder{Weight, 16, true}>},
      {"unpack_transposed_left_f16", unpack}};
  return kMeanings;
}
