//===- PackFields.cpp - Gives each field its place in memory --------------===//

#include "tile/Dialect/OPH/Transforms/Analysis.h"
#include "tile/Dialect/OPH/Transforms/Passes.h"

namespace tile::oph {
#define GEN_PASS_DEF_PACKFIELDSPASS
#include "tile/Dialect/OPH/Transforms/Passes.h.inc"
} // namespace tile::oph

using namespace mlir;
using namespace tile::oph;

/// Returns the bits of an element if a carrier's elements gain by sharing a
/// word. The journal's reader expects fields in cuts as they are declared.
static std::optional<uint32_t> chooseBits(FieldOp field) {
  if (!field.getBound() || field.getInCuts())
    return std::nullopt;
  uint32_t bits = std::max(1U, llvm::Log2_32_Ceil(*field.getBound()));
  unsigned count = field.getElementsPerCarrier();
  if (count == 1 || count == 0 || bits * count > 64)
    return std::nullopt;
  return bits;
}

static unsigned getAlignment(FieldOp field) {
  return field.getBits() ? 8 : field.getElementBytes();
}

/// Returns the offset of `bytes` appended to a record that ends at `end`.
static uint32_t append(uint32_t &end, unsigned bytes, unsigned alignment) {
  end = llvm::alignTo(end, alignment) + bytes;
  return end - bytes;
}

static DenseSet<Operation *> findHotFields(LayerOp layer) {
  Branches branches(layer);
  DenseSet<Operation *> hot;
  for (Operation &op : *layer.getBody())
    if (FieldOp field = getAccessedField(&op))
      if (!branches.getConditionOf(&op))
        hot.insert(field);
  return hot;
}

static void packFields(ModuleOp law, LayerOp layer) {
  DenseSet<Operation *> hot = findHotFields(layer);
  auto fields = llvm::to_vector(law.getOps<FieldOp>());
  for (FieldOp field : fields)
    field.setBits(chooseBits(field));
  llvm::sort(fields, [](FieldOp a, FieldOp b) {
    std::pair first(a.getInCuts(), getAlignment(a));
    std::pair second(b.getInCuts(), getAlignment(b));
    return first == second ? a->isBeforeInBlock(b) : first > second;
  });

  uint32_t hotEnd = 0, coldEnd = 0, plaquetteEnd = 0, glueEnd = 0;
  for (FieldOp field : fields) {
    if (field.getElementsPerCarrier() > 0) {
      field.setCold(!field.getInCuts() && !hot.contains(field));
      field.setOffset(append(field.getCold() ? coldEnd : hotEnd,
                             field.getBytesPerCarrier(), getAlignment(field)));
    }
    if (field.isOnPlaquettes() || field.isOnGlueSeams())
      field.setScreenOffset(
          append(field.isOnPlaquettes() ? plaquetteEnd : glueEnd,
                 field.getElementBytes(), field.getElementBytes()));
  }
}

namespace {

struct PackFields : tile::oph::impl::PackFieldsPassBase<PackFields> {
  void runOnOperation() override {
    FailureOr<LayerOp> layer = getFusedLayer(getOperation());
    if (failed(layer))
      return signalPassFailure();
    packFields(getOperation(), *layer);
  }
};

} // namespace
