//===- MergeEntries.cpp - Joins the entry points into one function --------===//

#include "tile/Dialect/Mid/Transforms/ModelPasses.h"

#include "tile/Dialect/Mid/IR/MidEntryOps.h"
#include "tile/Dialect/Mid/IR/MidRecipeOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/StringSet.h"

namespace tile::mid {
#define GEN_PASS_DEF_MERGEENTRIESPASS
#include "tile/Dialect/Mid/Transforms/ModelPasses.h.inc"
} // namespace tile::mid

using namespace mlir;
using namespace tile;
using namespace tile::mid;

//===----------------------------------------------------------------------===//
// Arguments
//===----------------------------------------------------------------------===//

namespace {
/// Builds the function that holds all entry points.
class Merger {
public:
  explicit Merger(func::FuncOp first);

  /// Moves the body of `function` into the next case.
  LogicalResult add(EntryPointOp entry, func::FuncOp function);
  func::FuncOp finish();
  /// The argument that the parameters of this name have become, if any.
  BlockArgument findParameter(Attribute name) const {
    return parameters.lookup(name);
  }

private:
  FailureOr<BlockArgument> addArgument(BlockArgument own,
                                       DictionaryAttr attributes);

  OpBuilder builder;
  func::FuncOp merged;
  DenseMap<Attribute, BlockArgument> parameters;
  SmallVector<NamedAttrList> argumentAttributes;
  SmallVector<DictionaryAttr> resultAttributes;
  SmallVector<Value> results;
  unsigned numCases = 0;
};
} // namespace

Merger::Merger(func::FuncOp first) : builder(first) {
  merged = func::FuncOp::create(builder, first.getLoc(), "entries",
                                builder.getFunctionType({}, {}));
  merged->setDiscardableAttrs(first->getDiscardableAttrDictionary());
  builder.setInsertionPointToStart(merged.addEntryBlock());
}

FailureOr<BlockArgument> Merger::addArgument(BlockArgument own,
                                             DictionaryAttr attributes) {
  StringRef boundName = MidDialect::IndexBoundAttrHelper::getNameStr();
  NamedAttrList wanted(attributes);
  Attribute name = isParameter(own)
                       ? wanted.get(MidDialect::NameAttrHelper::getNameStr())
                       : nullptr;
  BlockArgument shared = name ? findParameter(name) : nullptr;
  if (!shared) {
    shared = merged.front().addArgument(own.getType(), own.getLoc());
    argumentAttributes.push_back(std::move(wanted));
    if (name)
      parameters[name] = shared;
    return shared;
  }

  // Indices must suit every table that they are for.
  NamedAttrList &known = argumentAttributes[shared.getArgNumber()];
  auto bound = cast_if_present<IntegerAttr>(wanted.erase(boundName));
  if (auto other = cast_if_present<IntegerAttr>(known.erase(boundName));
      other && (!bound || other.getInt() < bound.getInt()))
    bound = other;
  if (shared.getType() != own.getType() ||
      known.getDictionary(builder.getContext()) !=
          wanted.getDictionary(builder.getContext())) {
    InFlightDiagnostic error = emitError(own.getLoc())
                               << "entry points share the parameter " << name
                               << ", but give it different types";
    error.attachNote(shared.getLoc()) << "it is also declared here";
    return error;
  }
  if (bound)
    known.set(boundName, bound);
  return shared;
}

LogicalResult Merger::add(EntryPointOp entry, func::FuncOp function) {
  if (!function.getBody().hasOneBlock() ||
      !isa<func::ReturnOp>(function.front().back()))
    return function.emitOpError("must have one block, to be an entry point");
  Block &body = function.front();
  SmallVector<int32_t> positions;
  for (BlockArgument own : body.getArguments()) {
    FailureOr<BlockArgument> shared =
        addArgument(own, function.getArgAttrDict(own.getArgNumber()));
    if (failed(shared))
      return failure();
    own.replaceAllUsesWith(*shared);
    positions.push_back(shared->getArgNumber());
  }
  entry.setArgumentPositions(positions);
  entry.setResultPositions(llvm::to_vector(llvm::seq<int32_t>(
      results.size(), results.size() + function.getNumResults())));
  function.getAllResultAttrs(resultAttributes);

  auto branch = CaseOp::create(builder, function.getLoc(),
                               function.getResultTypes(), numCases++);
  llvm::append_range(results, branch.getResults());
  body.eraseArguments(0, body.getNumArguments());
  branch.getRegion().takeBody(function.getBody());
  IRRewriter rewriter(&body.back());
  rewriter.replaceOpWithNewOp<ReturnOp>(&body.back(),
                                        body.back().getOperands());
  function.erase();
  return success();
}

func::FuncOp Merger::finish() {
  func::ReturnOp::create(builder, merged.getLoc(), results);
  merged.setType(builder.getFunctionType(merged.front().getArgumentTypes(),
                                         ValueRange(results).getTypes()));
  merged.setAllArgAttrs(
      llvm::map_to_vector(argumentAttributes, [&](const NamedAttrList &list) {
        return list.getDictionary(builder.getContext());
      }));
  merged.setAllResultAttrs(resultAttributes);
  return merged;
}

//===----------------------------------------------------------------------===//
// Constants
//===----------------------------------------------------------------------===//

using Renaming = DenseMap<Attribute, StringAttr>;

/// Equal for constants that are the same tensor.
static Attribute getIdentity(ConstantOp constant) {
  return constant.getValue() ? Attribute(constant.getValueAttr())
                             : constant.getNameAttr();
}

static bool isSameStep(Operation *lhs, Operation *rhs) {
  if (auto constant = dyn_cast<ConstantOp>(lhs))
    return isa<ConstantOp>(rhs) &&
           getIdentity(constant) == getIdentity(cast<ConstantOp>(rhs));
  // Only the message of an overflow may differ, since it names a place.
  return lhs->getOperands() == rhs->getOperands() &&
         OperationEquivalence::isEquivalentTo(
             lhs, rhs,
             OperationEquivalence::IgnoreLocations |
                 OperationEquivalence::IgnoreDiscardableAttrs);
}

/// Computes once what several entry points asked `recipe` for. Returns the name
/// under which each tensor is then provided.
static Renaming shareSteps(RecipeOp recipe) {
  DenseMap<llvm::hash_code, SmallVector<Operation *, 1>> steps;
  DenseMap<Value, StringAttr> firstNames;
  Renaming names;
  for (Operation &op : llvm::make_early_inc_range(*recipe.getBody())) {
    if (auto provide = dyn_cast<ProvideOp>(op)) {
      auto [first, isNew] =
          firstNames.try_emplace(provide.getValue(), provide.getNameAttr());
      names[provide.getNameAttr()] = first->second;
      if (!isNew)
        provide.erase();
      continue;
    }
    auto constant = dyn_cast<ConstantOp>(op);
    auto &rivals =
        steps[constant ? hash_value(getIdentity(constant))
                       : llvm::hash_combine(
                             op.getName(), op.hashProperties(),
                             llvm::hash_combine_range(op.getOperands()))];
    auto *same = llvm::find_if(
        rivals, [&](Operation *rival) { return isSameStep(rival, &op); });
    if (same == rivals.end()) {
      rivals.push_back(&op);
      continue;
    }
    op.replaceAllUsesWith(*same);
    op.erase();
  }
  return names;
}

/// Leaves one of each constant, before the cases, with a name of its own.
static LogicalResult shareConstants(func::FuncOp merged,
                                    const Renaming &providedAs) {
  Operation *firstCase = &merged.front().front();
  DenseMap<Attribute, ConstantOp> known;
  WalkResult walk = merged.walk([&](ConstantOp constant) -> WalkResult {
    if (!constant.getValue())
      constant.setNameAttr(
          providedAs.lookup_or(constant.getNameAttr(), constant.getNameAttr()));
    auto [first, isNew] = known.try_emplace(getIdentity(constant), constant);
    if (isNew) {
      constant->moveBefore(firstCase);
      return success();
    }
    if (first->second.getType() != constant.getType())
      return emitError(constant.getLoc())
             << "entry points share the constant " << constant.getNameAttr()
             << ", but give it different types";
    constant.replaceAllUsesWith(first->second.getResult());
    constant.erase();
    return success();
  });
  if (walk.wasInterrupted())
    return failure();

  // Users give the elided ones by name, so only the others may change theirs.
  llvm::StringSet<> names;
  for (bool hasValue : {false, true}) {
    for (auto constant : merged.getOps<ConstantOp>()) {
      if (constant.getValue().has_value() != hasValue)
        continue;
      std::string name = constant.getName().str();
      while (!names.insert(name).second)
        name += '\'';
      constant.setName(name);
    }
  }
  return success();
}

static LogicalResult merge(ModuleOp module) {
  SmallVector<std::pair<EntryPointOp, func::FuncOp>> entries;
  SymbolTable symbols(module);
  SetVector<func::FuncOp> taken;
  for (auto entry : module.getOps<EntryPointOp>()) {
    auto function = symbols.lookup<func::FuncOp>(entry.getName());
    if (!function || !taken.insert(function) || taken.size() > kMostEntryPoints)
      return entry.emitOpError()
             << "must name a function of its own, as one of at most "
             << kMostEntryPoints;
    entries.emplace_back(entry, function);
  }

  Merger merger(entries.front().second);
  for (auto [entry, function] : entries)
    if (failed(merger.add(entry, function)))
      return failure();
  func::FuncOp merged = merger.finish();
  for (auto other :
       llvm::make_early_inc_range(module.getOps<FunctionOpInterface>()))
    if (other != merged)
      other.erase();
  MidDialect::EntryAttrHelper(module.getContext())
      .setAttr(module, SymbolRefAttr::get(merged));
  keepOnlyEntry(module);

  RecipeOp recipe = findRecipe(module);
  if (!recipe)
    return shareConstants(merged, Renaming());
  for (auto argument : recipe.getOps<ArgumentOp>())
    if (BlockArgument shared = merger.findParameter(argument.getNameAttr()))
      argument.setPosition(shared.getArgNumber());
  return shareConstants(merged, shareSteps(recipe));
}

namespace {
struct MergeEntries : mid::impl::MergeEntriesPassBase<MergeEntries> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (module.getOps<EntryPointOp>().empty() ||
        llvm::hasSingleElement(module.getOps<func::FuncOp>()))
      return markAllAnalysesPreserved();
    if (failed(merge(module)))
      signalPassFailure();
  }
};
} // namespace
