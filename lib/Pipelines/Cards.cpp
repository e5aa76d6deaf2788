//===- Cards.cpp - Builds a model for one or more cards -------------------===//

#include "Cards.h"

#include "tile/Dialect/Mid/IR/MidEntryOps.h"
#include "tile/Dialect/Mid/Transforms/Batching.h"
#include "tile/Dialect/Mid/Transforms/ModelPasses.h"
#include "tile/Dialect/Mid/Transforms/Partition.h"
#include "tile/Planner/Graph.h"

#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace mlir;
using namespace tile;

/// Shares of a card that parameters and state may take. Beyond the first, code,
/// rows and tensors have no room. Up to the second they have, even on a tile
/// with the quarter more than its share that the planner lets homes take.
constexpr double kMostFill = 0.95, kEasyFill = 2.0 / 3;

static func::FuncOp getFunction(ModuleOp module) {
  return *module.getOps<func::FuncOp>().begin();
}

static double getCardBytes(const CompileOptions &options) {
  return double(planner::getAvailableBytes()) * options.plan.planner.tiles;
}

static double getFill(ModuleOp card, const CompileOptions &options) {
  return mid::getResidentBytes(getFunction(card)) / getCardBytes(options);
}

static LogicalResult partition(ModuleOp module, const CompileOptions &options) {
  PassManager manager(module.getContext());
  manager.addPass(mid::createPartitionCardsPass(
      {.cards = options.cards, .tiles = options.plan.planner.tiles}));
  manager.addNestedPass<ModuleOp>(mid::createFormRepeatPass());
  if (options.configure && failed(options.configure(manager)))
    return failure();
  return manager.run(module);
}

//===----------------------------------------------------------------------===//
// How many cards a model needs
//===----------------------------------------------------------------------===//

namespace {
/// Only a build can tell whether a crowded card fits, so this builds each kind
/// of card that is in doubt.
class CardCounter {
public:
  CardCounter(ModuleOp module, const CompileOptions &options, CardBuilder build)
      : module(module), options(options), build(build) {
    this->options.level = Level::Exchange;
    this->options.autotuneSeconds = 0;
    this->options.configure = nullptr;
  }

  /// What to tell a user whose number was too small.
  std::string advise();

private:
  bool fits(ModuleOp card);

  ModuleOp module;
  CompileOptions options;
  CardBuilder build;
  DenseMap<llvm::hash_code, bool> verdicts;
  int failures = 0;
};
} // namespace

/// Equal for cards that do the same work, on whatever weights.
static llvm::hash_code hashWork(ModuleOp card) {
  llvm::hash_code hash = 0;
  getFunction(card).walk([&](Operation *op) {
    hash = llvm::hash_combine(
        hash, op->getName(), TypeRange(op->getOperandTypes()),
        TypeRange(op->getResultTypes()),
        isa<mid::ViewOp, mid::GemmOp, mid::RepeatOp>(op) ? op->hashProperties()
                                                         : llvm::hash_code(0));
  });
  return hash;
}

bool CardCounter::fits(ModuleOp card) {
  // As in the choice of passes over a batch.
  constexpr double kEasyPressure = 0.125;

  if (getFill(card, options) <= kEasyFill &&
      mid::getMemoryPressure(getFunction(card), options.plan.planner.tiles)
              .value_or(1) <= kEasyPressure)
    return true;
  auto [verdict, isNew] = verdicts.try_emplace(hashWork(card));
  if (isNew) {
    verdict->second = succeeded(build(card, options));
    failures += !verdict->second;
  }
  return verdict->second;
}

std::string CardCounter::advise() {
  constexpr int kMostFailures = 4;

  ScopedDiagnosticHandler quiet(module.getContext(), [](Diagnostic &) {});
  llvm::Expected<int> fewest =
      mid::countCards(module, kMostFill * getCardBytes(options));
  if (!fewest)
    return "more cards would not help: " + toString(fewest.takeError());
  if (*fewest > kMostCards)
    return llvm::formatv(
        "it would need at least {0} cards, and the limit is {1}", *fewest,
        kMostCards);
  // Beyond these, it is not the parameters that crowd a card.
  int most = llvm::expectedToOptional(
                 mid::countCards(module, kEasyFill / 2 * getCardBytes(options)))
                 .value_or(2 * *fewest);
  for (options.cards = std::max(*fewest, options.cards + 1);
       options.cards <= std::min(most, kMostCards) && failures < kMostFailures;
       ++options.cards) {
    OwningOpRef<ModuleOp> copy = module.clone();
    if (failed(partition(*copy, options)))
      break;
    auto cards =
        llvm::map_to_vector(mid::getCardModules(*copy), [&](ModuleOp card) {
          return std::pair(-getFill(card, options), card);
        });
    llvm::stable_sort(cards, llvm::less_first());
    if (llvm::all_of(cards, [&](auto entry) { return fits(entry.second); }))
      return llvm::formatv("it needs {0} cards: give --cards {0}",
                           options.cards);
  }
  return "";
}

//===----------------------------------------------------------------------===//
// Building
//===----------------------------------------------------------------------===//

static FailureOr<Compilation>
buildOne(ModuleOp module, const CompileOptions &options, CardBuilder build) {
  // Planning would take long to find this out.
  int64_t bytes = mid::getResidentBytes(getFunction(module)),
          all =
              int64_t(kLoadableEnd - kEntryPoint) * options.plan.planner.tiles;
  if (bytes > all)
    return emitError(getFunction(module).getLoc()) << llvm::formatv(
               "the model does not fit on one card: its parameters "
               "and state take {0:N} bytes, and {1:N} are available",
               bytes, all);
  return build(module, options);
}

static FailureOr<Compilation> buildSeveral(ModuleOp module,
                                           const CompileOptions &options,
                                           CardBuilder build) {
  OwningOpRef<ModuleOp> copy = module.clone();
  if (failed(partition(*copy, options)))
    return failure();
  CompileOptions own = options;
  own.autotuneSeconds /= options.cards;
  std::vector<CompileReport> reports;
  for (ModuleOp card : mid::getCardModules(*copy)) {
    ScopedDiagnosticHandler nameCard(
        module.getContext(), [&](Diagnostic &error) {
          if (error.getSeverity() == DiagnosticSeverity::Error)
            error << " (on card " << reports.size() << ")";
          return failure();
        });
    FailureOr<Compilation> compilation = build(card, own);
    if (failed(compilation))
      return failure();
    reports.push_back(std::move(compilation->report));
  }
  module.getBodyRegion().takeBody(copy->getBodyRegion());
  return Compilation{
      CompileReport::join(std::move(reports), mid::getEntryPoints(module))};
}

FailureOr<Compilation> tile::buildForCards(ModuleOp module,
                                           const CompileOptions &options,
                                           CardBuilder build) {
  if (!llvm::hasSingleElement(module.getOps<func::FuncOp>()))
    return build(module, options);
  std::optional<Diagnostic> overflow;
  FailureOr<Compilation> compilation = [&] {
    ScopedDiagnosticHandler hold(module.getContext(), [&](Diagnostic &error) {
      if (overflow ||
          !StringRef(error.str()).starts_with("the model does not fit"))
        return failure();
      overflow = std::move(error);
      return success();
    });
    return (options.cards == 1 ? buildOne : buildSeveral)(module, options,
                                                          build);
  }();
  if (!overflow)
    return compilation;
  // Grids are for one card, and planning may have changed the module.
  if (options.plan.planner.grids.empty() && !options.savedPlan &&
      options.level != Level::Mid)
    if (std::string advice = CardCounter(module, options, build).advise();
        !advice.empty())
      overflow->attachNote(getFunction(module).getLoc()) << advice;
  module.getContext()->getDiagEngine().emit(std::move(*overflow));
  return failure();
}
