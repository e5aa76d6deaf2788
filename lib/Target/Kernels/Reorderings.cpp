//===- Reorderings.cpp - The kernels that change a storage order ----------===//

#include "Description.h"

#include "tile/Support/Error.h"
#include "tile/Target/StorageOrder.h"

#include "llvm/ADT/StringExtras.h"

using namespace tile;
using namespace tile::kernels;

/// Copies the elements that `loops` visit. `Bytes` is 0 for unusual sizes.
template <int Bytes>
static void copyElements(ArrayRef<CopyLoop> loops, int64_t bytes,
                         const uint8_t *source, uint8_t *destination) {
  auto [count, sourceStride, destinationStride] = loops.front();
  for (int64_t i = 0; i < count; ++i) {
    const uint8_t *from = source + i * sourceStride * bytes;
    uint8_t *to = destination + i * destinationStride * bytes;
    if (loops.size() > 1)
      copyElements<Bytes>(loops.drop_front(), bytes, from, to);
    else
      std::memcpy(to, from, Bytes != 0 ? Bytes : bytes);
  }
}

namespace {

/// An F16 matrix that goes from row-major to a padded panel order, or back.
template <StorageOrder Order, bool Unpack = false>
struct Packing {
  int64_t rows, columns;

  Shape getPadded() const {
    Shape multiples = Order.getMultiples(2);
    return {roundUp(rows, multiples[0]), roundUp(columns, multiples[1])};
  }
  int64_t countPadded() const { return getNumElements(getPadded()); }

  Operands operands() const {
    int64_t plain = 2 * rows * columns, packed = 2 * countPadded();
    return {output("y", Unpack ? plain : packed),
            input("x", Unpack ? packed : plain)};
  }

  int64_t run(const Call &call) const {
    // An offset is the sum of one term per dimension.
    std::vector<int64_t> terms[] = {std::vector<int64_t>(rows),
                                    std::vector<int64_t>(columns)};
    for (const StorageLoop &loop : Order.getLoops(getPadded()))
      for (auto [index, term] : llvm::enumerate(terms[loop.dim]))
        term += index / loop.step % loop.count * loop.stride;
    if (!Unpack)
      std::memset(call[0], 0, 2 * countPadded());
    int64_t plain = 0;
    for (int64_t row : terms[0]) {
      for (int64_t column : terms[1]) {
        std::memcpy(call[0] + 2 * (Unpack ? plain : row + column),
                    call[1] + 2 * (Unpack ? row + column : plain), 2);
        ++plain;
      }
    }
    return 0;
  }
};

using enum StorageOrder::Kind;

struct PackWeight : Packing<StorageOrder{Weight, 16}> {
  static constexpr KernelKind kKind = KernelKind::PackWeight;
  static constexpr StringRef kName = "pack_weight_f16";
  static constexpr ArgumentSpec kArguments[] = {size("rows"),
                                                size("columns", 4)};
  static constexpr PriceStatus kPrice = PriceStatus::Fit;

  int64_t cycles() const {
    int64_t perRow = columns == 16 ? 60 : 12 + 140 * up(columns, 16);
    return 300 + 6 * up(roundUp(rows, 16), 12) * perRow;
  }
};

struct PackLeft : Packing<StorageOrder{Left, 16}> {
  static constexpr KernelKind kKind = KernelKind::PackLeft;
  static constexpr StringRef kName = "pack_left_f16";
  static constexpr ArgumentSpec kArguments[] = {size("rows"), size("columns")};
  static constexpr PriceStatus kPrice = PriceStatus::Guess;

  /// The guess was a cycle an element, but the one timing shows 2.33.
  int64_t cycles() const { return 11 + up(7 * countPadded(), 3); }
};

struct PackTransposedWeight : Packing<StorageOrder{Weight, 16, true}> {
  static constexpr KernelKind kKind = KernelKind::PackTransposedWeight;
  static constexpr StringRef kName = "pack_transposed_weight_f16";
  static constexpr ArgumentSpec kArguments[] = {size("rows"), size("columns")};
  static constexpr PriceStatus kPrice = PriceStatus::Guess;

  int64_t cycles() const { return 11 + 3 * countPadded(); }
};

/// row-major [rows][columns] <- transposed left order, padded to 16 rows.
struct UnpackTransposedLeft : Packing<StorageOrder{Left, 16, true}, true> {
  static constexpr KernelKind kKind = KernelKind::UnpackTransposedLeft;
  static constexpr StringRef kName = "unpack_transposed_left_f16";
  static constexpr ArgumentSpec kArguments[] = {size("rows"), size("columns")};
  static constexpr PriceStatus kPrice = PriceStatus::Count;

  int64_t cycles() const {
    return 300 + up(roundUp(rows, 16), 12) * (100 + 90 * up(columns, 2));
  }
};

/// Each loop as `count:source stride:destination stride`.
std::string printLoops(const KernelNest &nest) {
  SmallVector<std::string> loops;
  for (auto [count, source, destination] : nest.copyLoops)
    loops.push_back(llvm::formatv("{0}:{1}:{2}", count, source, destination));
  return llvm::join(loops, " ");
}

llvm::Error parseLoops(StringRef text, KernelNest &nest) {
  SmallVector<StringRef> loops;
  llvm::SplitString(text, loops);
  for (StringRef loop : loops) {
    auto &[count, source, destination] = nest.copyLoops.emplace_back();
    if (loop.consumeInteger(10, count) || !loop.consume_front(":") ||
        loop.consumeInteger(10, source) || !loop.consume_front(":") ||
        loop.getAsInteger(10, destination))
      return makeError("expected count:source stride:destination stride");
  }
  return llvm::Error::success();
}

struct Rearrange {
  int64_t elementBytes;
  const KernelNest *nest;

  static constexpr KernelKind kKind = KernelKind::Rearrange;
  static constexpr StringRef kName = "rearrange";
  static constexpr ArgumentSpec kArguments[] = {
      size("element_bytes"),
      {.name = "loops",
       .kind = ArgumentSpec::Kind::Text,
       .print = printLoops,
       .parse = parseLoops}};
  static constexpr PriceStatus kPrice = PriceStatus::Guess;

  /// The elements touched before the first one, and the span of all.
  std::pair<int64_t, int64_t> getReach(int64_t CopyLoop::*stride) const {
    int64_t before = 0, span = 1;
    for (const CopyLoop &loop : nest->copyLoops) {
      int64_t distance = (loop.count - 1) * std::abs(loop.*stride);
      before += loop.*stride < 0 ? distance : 0;
      span += distance;
    }
    return {before, span};
  }

  int64_t countElements() const {
    int64_t elements = 1;
    for (const CopyLoop &loop : nest->copyLoops)
      elements *= loop.count;
    return elements;
  }

  std::string check() const {
    if (nest->copyLoops.empty() || nest->copyLoops.size() > kMostLoops)
      return llvm::formatv("there must be 1 to {0} loops", kMostLoops);
    int64_t bytes = elementBytes;
    for (auto [count, source, destination] : nest->copyLoops) {
      if (count < 1 || count > kLargestSize / bytes || !isStride(source) ||
          !isStride(destination))
        return "a loop is empty or too long";
      bytes *= count;
    }
    return {};
  }

  Operands operands() const {
    int alignment = std::gcd(elementBytes, 8);
    int64_t written = getReach(&CopyLoop::destinationStride).second;
    int64_t read = getReach(&CopyLoop::sourceStride).second;
    return {output("destination", written * elementBytes, alignment),
            input("source", read * elementBytes, alignment)};
  }

  /// An element that is wider than a load counts as several.
  int64_t cycles() const {
    return 11 +
           10 * countElements() * (elementBytes / std::gcd(elementBytes, 8));
  }

  int64_t run(const Call &call) const {
    auto copy = elementBytes == 1   ? copyElements<1>
                : elementBytes == 2 ? copyElements<2>
                : elementBytes == 4 ? copyElements<4>
                                    : copyElements<0>;
    copy(nest->copyLoops, elementBytes,
         call[1] + getReach(&CopyLoop::sourceStride).first * elementBytes,
         call[0] + getReach(&CopyLoop::destinationStride).first * elementBytes);
    return 0;
  }
};

} // namespace

ArrayRef<Description> kernels::describeReorderings() {
  return kDescriptions<PackWeight, PackLeft, PackTransposedWeight,
                       UnpackTransposedLeft, Rearrange>;
}

Kernel Kernel::packWeight(int64_t rows, int64_t columns) {
  return KernelStorage::wrap(PackWeight{{rows, columns}});
}

Kernel Kernel::rearrange(int elementBytes, ArrayRef<CopyLoop> loops) {
  auto nest = std::make_shared<KernelNest>();
  nest->copyLoops.assign(loops.begin(), loops.end());
  if (loops.empty())
    nest->copyLoops.push_back({1, 0, 0});
  return KernelStorage::create(Rearrange::kKind, {elementBytes},
                               std::move(nest));
}
