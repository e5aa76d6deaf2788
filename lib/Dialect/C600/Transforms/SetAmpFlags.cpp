//===- SetAmpFlags.cpp - Gives AMP instructions other phase flags ---------===//

#include "tile/Dialect/C600/IR/C600Ops.h"
#include "tile/Dialect/C600/Transforms/Passes.h"

namespace tile::c600 {
#define GEN_PASS_DEF_SETAMPFLAGSPASS
#include "tile/Dialect/C600/Transforms/Passes.h.inc"
} // namespace tile::c600

using namespace mlir;
using namespace tile;
using namespace tile::c600;

static FailureOr<Words> replaceFlags(CodeOp code, const ipu::AmpFlags &from,
                                     const ipu::AmpFlags &to) {
  Words words = *code.getWords();
  for (uint32_t &word : words) {
    std::optional<ipu::Instruction> instruction = ipu::decode(word);
    if (!instruction || !ipu::getAmpType(instruction->getOpcode()))
      continue;
    std::optional<int> phase = from.findPhase(*instruction);
    if (!phase)
      return code.emitOpError() << "has '" << ipu::disassemble(*instruction)
                                << "', whose flags are those of no phase";
    to.setPhase(*instruction, *phase);
    word = ipu::encode(*instruction) | (word & ipu::kBundleBit);
  }
  return words;
}

static LogicalResult setAmpFlags(ModuleOp module, const ipu::AmpFlags &flags) {
  ipu::AmpFlags former = getAmpFlags(module);
  if (flags == former)
    return success();
  // Code that tiles share stays shared. Keeping the old words keeps the keys
  // distinct.
  DenseMap<const Words *, std::pair<Shared<Words>, Shared<Words>>> replaced;
  for (TileOp tile : module.getOps<TileOp>()) {
    if (!tile.getOps<ProgramOp>().empty())
      return tile.emitOpError("is not linked; run c600-link first");
    for (CodeOp code : tile.getOps<CodeOp>()) {
      auto [entry, isNew] = replaced.try_emplace(&*code.getWords());
      if (isNew) {
        FailureOr<Words> words = replaceFlags(code, former, flags);
        if (failed(words))
          return failure();
        entry->second = {code.getWords(), std::move(*words)};
      }
      code.setWords(entry->second.second);
    }
  }
  recordAmpFlags(module, flags);
  return success();
}

namespace {
struct SetAmpFlagsPass : c600::impl::SetAmpFlagsPassBase<SetAmpFlagsPass> {
  using Base::Base;

  void runOnOperation() override {
    auto choose = [](ArrayRef<int> given, ArrayRef<int> former) {
      return (given.empty() ? former : given).vec();
    };
    ipu::AmpFlags former = getAmpFlags(getOperation());
    ipu::AmpFlags flags{choose(f16, former.f16), choose(f8, former.f8),
                        choose(f32, former.f32)};
    if (llvm::Error error = flags.verify()) {
      emitError(getOperation().getLoc(), toString(std::move(error)));
      return signalPassFailure();
    }
    if (failed(setAmpFlags(getOperation(), flags)))
      signalPassFailure();
  }
};
} // namespace
