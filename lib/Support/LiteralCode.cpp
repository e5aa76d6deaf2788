//===- LiteralCode.cpp - A deflate block without matches ------------------===//
//
// The layout is that of RFC 1951, sections 3.2.2, 3.2.4 and 3.2.7.
//
//===----------------------------------------------------------------------===//

#include "LiteralCode.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/MathExtras.h"

using namespace tile;

constexpr int numSymbols = LiteralCode::kNumSymbols, endOfBlock = 256;
using Lengths = std::array<uint8_t, numSymbols>;
using Counts = std::array<uint32_t, numSymbols>;

/// Four codes, and the bits of an unfinished byte, fit in 64 bits.
constexpr int mostBits = 14;
constexpr size_t headerBytes = 140;

/// A run holds whole elements and triples of any type, and an odd number of
/// runs from one sample to the next falls in step with few arrays' rows.
constexpr size_t sampleRun = 96, sampleStep = 13 * sampleRun;

/// Returns the depth of each symbol in Huffman's tree.
static Lengths findLengths(const Counts &counts) {
  std::array<std::pair<uint32_t, int>, numSymbols> leaves;
  for (auto [symbol, count] : llvm::enumerate(counts))
    leaves[symbol] = {count, symbol};
  llvm::sort(leaves);

  // Inner nodes follow the leaves, and arise in the order of their weights.
  constexpr int numNodes = 2 * numSymbols - 1;
  std::array<uint32_t, numNodes> weights{};
  std::array<int, numNodes> parents, depths{};
  llvm::copy(llvm::make_first_range(leaves), weights.begin());
  int leaf = 0, inner = numSymbols;
  for (int node = numSymbols; node < numNodes; ++node)
    for (int child = 0; child < 2; ++child) {
      bool takesLeaf = leaf < numSymbols &&
                       (inner == node || weights[leaf] <= weights[inner]);
      int lightest = takesLeaf ? leaf++ : inner++;
      weights[node] += weights[lightest];
      parents[lightest] = node;
    }
  for (int node = numNodes - 2; node >= 0; --node)
    depths[node] = depths[parents[node]] + 1;

  Lengths lengths;
  for (auto [node, entry] : llvm::enumerate(leaves))
    lengths[entry.second] = depths[node];
  return lengths;
}

LiteralCode::LiteralCode(ArrayRef<char> plain) {
  Counts counts{};
  for (size_t first = 0; first < plain.size(); first += sampleStep)
    for (uint8_t byte : plain.drop_front(first).take_front(sampleRun))
      ++counts[byte];
  // The rarest symbols count for more until their codes are short enough.
  uint32_t least = 1 + (llvm::sum_of(counts) >> (mostBits - 1));
  for (;; least *= 2) {
    for (uint32_t &count : counts)
      count = std::max(count, least);
    lengths = findLengths(counts);
    if (*llvm::max_element(lengths) <= mostBits)
      return;
  }
}

size_t LiteralCode::countBytes(ArrayRef<char> plain) const {
  size_t bits = 0;
  for (uint8_t byte : plain)
    bits += lengths[byte];
  return bits / 8;
}

namespace {

/// Some bits, the first of them lowest.
struct Bits {
  Bits operator+(Bits next) const {
    return {value | next.value << count, count + next.count};
  }

  uint64_t value = 0, count = 0;
};

/// Writes up to eight bytes past the end of its output.
class BitWriter {
public:
  explicit BitWriter(char *output) : next(output) {}

  void put(Bits bits) {
    Bits all = unfinished + bits;
    llvm::support::endian::write64le(next, all.value);
    next += all.count / 8;
    unfinished = {all.value >> all.count / 8 * 8, all.count % 8};
  }
  void align() { put({0, -unfinished.count % 8}); }
  char *getEnd() const { return next; }

private:
  char *next;
  Bits unfinished;
};

} // namespace

/// A Huffman code is written from its highest bit.
static Bits makeCode(uint16_t number, unsigned length) {
  return {uint64_t{llvm::reverseBits(number)} >> (16 - length), length};
}

static std::array<Bits, numSymbols> assignCodes(const Lengths &lengths) {
  std::array<uint16_t, mostBits + 2> next{};
  for (uint8_t length : lengths)
    ++next[length + 1];
  for (int length = 1; length <= mostBits; ++length)
    next[length] = 2 * (next[length - 1] + next[length]);
  std::array<Bits, numSymbols> codes;
  for (auto [code, length] : llvm::zip_equal(codes, lengths))
    code = makeCode(next[length]++, length);
  return codes;
}

/// Each length takes four bits, as the codes for repeats are left out. Two
/// distances are declared, though none is used, as some readers need them.
static void putHeader(BitWriter &writer, const Lengths &lengths) {
  constexpr uint64_t numRepeatCodes = 3, numLengthCodes = 19, lengthBits = 4;
  Bits isLast = {0, 1}, isDynamic = {2, 2};
  writer.put(isLast + isDynamic + Bits{numSymbols - 257, 5} + Bits{2 - 1, 5} +
             Bits{numLengthCodes - 4, 4});
  for (uint64_t i = 0; i < numLengthCodes; ++i)
    writer.put({i < numRepeatCodes ? 0 : lengthBits, 3});
  for (uint8_t length : lengths)
    writer.put(makeCode(length, lengthBits));
  writer.put(makeCode(1, lengthBits) + makeCode(1, lengthBits));
}

std::string LiteralCode::encode(ArrayRef<char> plain, bool isLast) const {
  thread_local std::vector<char> output;
  output.resize(std::max(output.size(), 2 * (headerBytes + plain.size())));
  BitWriter writer(output.data());
  putHeader(writer, lengths);
  std::array<Bits, numSymbols> codes = assignCodes(lengths);
  auto getCode = [&](size_t i) {
    return codes[static_cast<uint8_t>(plain.data()[i])];
  };
  size_t i = 0;
  for (; i + 4 <= plain.size(); i += 4)
    writer.put((getCode(i) + getCode(i + 1)) +
               (getCode(i + 2) + getCode(i + 3)));
  for (; i < plain.size(); ++i)
    writer.put(getCode(i));
  writer.put(codes[endOfBlock]);

  // An empty stored block ends on a byte.
  writer.put({isLast, 3});
  writer.align();
  writer.put({0xffff0000, 32});
  return {output.data(), writer.getEnd()};
}
