//===- Stages.cpp - Makes a model of each card's tasks --------------------===//

#include "Stages.h"

#include "tile/Dialect/Mid/IR/MidEntryOps.h"
#include "tile/Dialect/Mid/IR/MidFlatOps.h"
#include "tile/Dialect/Mid/IR/MidRecipeOps.h"
#include "tile/Dialect/Mid/IR/MidStateOps.h"
#include "tile/Package/Wiring.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringSet.h"

#include <set>

using namespace mlir;
using namespace tile;
using namespace tile::mid;

namespace {
struct Output {
  Value value;
  Port port;
  /// The call body in which it is given.
  Block *body;
};

/// What one card takes of the model.
struct Stage {
  /// Its tasks, and the other ops that they need.
  DenseSet<Operation *> ops;
  std::set<unsigned> arguments;
  SetVector<Value> links;
  SmallVector<Output> outputs;
  /// The call bodies in which it takes part.
  DenseSet<Block *> bodies;
  OwningOpRef<RecipeOp> recipe;
};

class Outliner {
public:
  Outliner(func::FuncOp function, const Tasks &tasks, ArrayRef<int> cardOf,
           int numCards)
      : function(function), module(function->getParentOp()), tasks(tasks),
        cardOf(cardOf), stages(numCards), bodies(getCallBodies(function)),
        entries(getEntryPoints(module)) {}

  void run();

private:
  void require(int card, Value value);
  void assignResults(Block *body);
  void takeRecipe(Stage &stage);
  void assignArguments();

  ModuleOp createModule(Stage &stage);
  func::FuncOp createFunction(OpBuilder &builder, const Stage &stage,
                              IRMapping &mapping);
  /// Copies a call body, and gives what it returns.
  SmallVector<Value> copyBody(OpBuilder &builder, const Stage &stage,
                              Block *body, IRMapping &mapping);
  SmallVector<EntryPoint> getEntries(const Stage &stage) const;

  func::FuncOp function;
  ModuleOp module;
  const Tasks &tasks;
  ArrayRef<int> cardOf;
  std::vector<Stage> stages;
  SmallVector<Block *> bodies;
  std::vector<EntryPoint> entries;
  DenseMap<Value, unsigned> linkNumbers;
};
} // namespace

//===----------------------------------------------------------------------===//
// What each card needs
//===----------------------------------------------------------------------===//

void Outliner::require(int card, Value value) {
  Stage &stage = stages[card];
  Operation *op = value.getDefiningOp();
  if (!op) {
    stage.arguments.insert(cast<BlockArgument>(value).getArgNumber());
  } else if (!tasks.numbers.contains(op)) {
    if (stage.ops.insert(op).second)
      for (Value input : getInputs(op))
        require(card, input);
  } else if (int source = cardOf[tasks.numbers.at(op)]; source != card) {
    auto [link, isNew] = linkNumbers.try_emplace(value, linkNumbers.size());
    if (isNew)
      stages[source].outputs.push_back(
          {value, {Port::Kind::Link, link->second}, op->getBlock()});
    stage.links.insert(value);
  }
}

void Outliner::assignResults(Block *body) {
  auto branch = dyn_cast<CaseOp>(body->getParentOp());
  for (auto [number, value] : llvm::enumerate(body->back().getOperands())) {
    std::optional<unsigned> task = tasks.findProducer(value);
    int card = task ? cardOf[*task] : stages.size() - 1;
    require(card, value);
    stages[card].bodies.insert(body);
    unsigned position = branch ? branch.getPosition(number) : number;
    stages[card].outputs.push_back(
        {value, {Port::Kind::Result, position}, body});
  }
}

/// The first card makes the checks, and each computes the constants that it
/// has.
void Outliner::takeRecipe(Stage &stage) {
  RecipeOp whole = findRecipe(module);
  if (!whole)
    return;
  DenseSet<Attribute> names;
  for (Operation *op : stage.ops)
    op->walk(
        [&](ConstantOp constant) { names.insert(constant.getNameAttr()); });
  stage.recipe = whole.clone();
  for (Operation &op : llvm::make_early_inc_range(*stage.recipe->getBody()))
    if (auto provide = dyn_cast<ProvideOp>(op);
        provide ? !names.contains(provide.getNameAttr())
                : isa<AssertOp>(op) && &stage != &stages.front())
      op.erase();
  IRRewriter rewriter(module.getContext());
  (void)runRegionDCE(rewriter, stage.recipe->getRegion());
  for (auto argument : stage.recipe->getOps<ArgumentOp>())
    stage.arguments.insert(argument.getPosition());
  if (stage.recipe->getBody()->empty())
    stage.recipe = nullptr;
}

/// Some card must describe even an argument that none reads, and a card lists
/// each of its arguments in one of its entry points.
void Outliner::assignArguments() {
  auto lists = [&](const Stage &stage, unsigned position) {
    return entries.empty() ||
           llvm::any_of(llvm::zip(entries, bodies), [&](auto pair) {
             return stage.bodies.contains(std::get<1>(pair)) &&
                    llvm::is_contained(std::get<0>(pair).arguments, position);
           });
  };
  for (unsigned position : llvm::seq(function.getNumArguments())) {
    auto home = llvm::find_if(stages, [&](const Stage &stage) {
      return stage.arguments.contains(position);
    });
    if (home == stages.end())
      home = llvm::find_if(
          stages, [&](const Stage &stage) { return lists(stage, position); });
    (home == stages.end() ? stages.front() : *home).arguments.insert(position);
  }
  Stage &first = stages.front();
  for (auto [entry, body] : llvm::zip(entries, bodies))
    for (unsigned position : entry.arguments)
      if (first.arguments.contains(position) && !lists(first, position))
        first.bodies.insert(body);
}

//===----------------------------------------------------------------------===//
// The modules
//===----------------------------------------------------------------------===//

func::FuncOp Outliner::createFunction(OpBuilder &builder, const Stage &stage,
                                      IRMapping &mapping) {
  StringRef nameKey = MidDialect::NameAttrHelper::getNameStr();
  SmallVector<Value> arguments;
  SmallVector<DictionaryAttr> argumentAttributes, resultAttributes;
  llvm::StringSet<> names;
  for (unsigned position : stage.arguments) {
    arguments.push_back(function.getArgument(position));
    argumentAttributes.push_back(function.getArgAttrDict(position));
    if (auto name = function.getArgAttrOfType<StringAttr>(position, nameKey))
      names.insert(name);
  }
  for (Value link : stage.links) {
    std::string name = Port{Port::Kind::Link, linkNumbers.at(link)}.str();
    while (names.contains(name))
      name += '\'';
    arguments.push_back(link);
    argumentAttributes.push_back(builder.getDictionaryAttr(
        builder.getNamedAttr(nameKey, builder.getStringAttr(name))));
  }
  SmallVector<Type> resultTypes;
  for (const Output &output : stage.outputs) {
    resultTypes.push_back(output.value.getType());
    resultAttributes.push_back(
        output.port.kind == Port::Kind::Result
            ? function.getResultAttrDict(output.port.number)
            : nullptr);
  }

  auto own = func::FuncOp::create(
      builder, function.getLoc(), function.getName(),
      builder.getFunctionType(ValueRange(arguments).getTypes(), resultTypes));
  own->setDiscardableAttrs(function->getDiscardableAttrDictionary());
  own.setAllArgAttrs(argumentAttributes);
  own.setAllResultAttrs(resultAttributes);
  Block &block = own.getBody().emplaceBlock();
  for (Value argument : arguments)
    mapping.map(argument,
                block.addArgument(argument.getType(), argument.getLoc()));
  return own;
}

SmallVector<Value> Outliner::copyBody(OpBuilder &builder, const Stage &stage,
                                      Block *body, IRMapping &mapping) {
  for (Operation &op : *body)
    if (stage.ops.contains(&op))
      builder.clone(op, mapping)->removeAttr(kEndsLayerAttrName);
  SmallVector<Value> returned;
  for (const Output &output : stage.outputs)
    if (output.body == body)
      returned.push_back(mapping.lookup(output.value));
  return returned;
}

SmallVector<EntryPoint> Outliner::getEntries(const Stage &stage) const {
  SmallVector<EntryPoint> kept;
  for (auto [entry, body] : llvm::zip(entries, bodies)) {
    if (!stage.bodies.contains(body))
      continue;
    EntryPoint &own = kept.emplace_back(EntryPoint{entry.name});
    for (auto [number, position] : llvm::enumerate(stage.arguments))
      if (llvm::is_contained(entry.arguments, position))
        own.arguments.push_back(number);
    for (auto [number, link] : llvm::enumerate(stage.links))
      if (link.getDefiningOp()->getBlock() == body)
        own.arguments.push_back(stage.arguments.size() + number);
    for (auto [number, output] : llvm::enumerate(stage.outputs))
      if (output.body == body)
        own.results.push_back(number);
  }
  return kept;
}

ModuleOp Outliner::createModule(Stage &stage) {
  // Each case returns a run of the function's results.
  llvm::stable_sort(stage.outputs, [&](const Output &one, const Output &other) {
    return llvm::find(bodies, one.body) < llvm::find(bodies, other.body);
  });
  auto card = ModuleOp::create(module.getLoc());
  auto builder =
      ImplicitLocOpBuilder::atBlockEnd(function.getLoc(), card.getBody());
  SmallVector<Attribute> arguments, results;
  for (unsigned position : stage.arguments)
    arguments.push_back(
        builder.getStringAttr(Port{Port::Kind::Argument, position}.str()));
  for (Value link : stage.links)
    arguments.push_back(builder.getStringAttr(
        Port{Port::Kind::Link, linkNumbers.at(link)}.str()));
  for (const Output &output : stage.outputs)
    results.push_back(builder.getStringAttr(output.port.str()));
  card->setDiscardableAttrs(module->getDiscardableAttrDictionary());
  card->setAttr(kArgumentsAttrName, builder.getArrayAttr(arguments));
  card->setAttr(kResultsAttrName, builder.getArrayAttr(results));

  if (stage.recipe) {
    for (auto argument : stage.recipe->getOps<ArgumentOp>())
      argument.setPosition(
          std::distance(stage.arguments.begin(),
                        stage.arguments.find(argument.getPosition())));
    builder.insert(stage.recipe.release());
  }
  createEntryPointOps(builder, getEntries(stage));

  IRMapping mapping;
  func::FuncOp own = createFunction(builder, stage, mapping);
  builder.setInsertionPointToEnd(&own.front());
  SmallVector<Value> returned =
      copyBody(builder, stage, &function.front(), mapping);
  unsigned numCases = 0;
  for (auto branch : function.getOps<CaseOp>()) {
    if (!stage.bodies.contains(branch.getBody()))
      continue;
    auto body = std::make_unique<Block>();
    OpBuilder inside(card.getContext());
    inside.setInsertionPointToEnd(body.get());
    SmallVector<Value> values =
        copyBody(inside, stage, branch.getBody(), mapping);
    ReturnOp::create(inside, branch.getLoc(), values);
    auto copy = CaseOp::create(builder, branch.getLoc(),
                               ValueRange(values).getTypes(), numCases++);
    copy.getRegion().push_back(body.release());
    llvm::append_range(returned, copy.getResults());
  }
  func::ReturnOp::create(builder, returned);
  return card;
}

/// Moves each global to the card that uses it, or else to the first.
static void moveGlobals(ModuleOp module, ArrayRef<ModuleOp> cards) {
  DenseMap<Attribute, ModuleOp> homes;
  for (ModuleOp card : cards)
    for (Attribute symbol : getAccessedGlobals(card))
      homes[symbol] = card;
  for (auto global : llvm::make_early_inc_range(module.getOps<GlobalOp>()))
    global->moveBefore(
        *homes.lookup_or(FlatSymbolRefAttr::get(global), cards.front())
             .getOps<func::FuncOp>()
             .begin());
}

void Outliner::run() {
  for (auto [task, card] : llvm::zip_equal(tasks.list, cardOf)) {
    stages[card].ops.insert(task.op);
    stages[card].bodies.insert(task.op->getBlock());
    for (Value input : getInputs(task.op))
      require(card, input);
  }
  for (Block *body : bodies)
    assignResults(body);
  for (Stage &stage : stages)
    takeRecipe(stage);
  assignArguments();

  auto cards = llvm::map_to_vector(
      stages, [&](Stage &stage) { return createModule(stage); });
  moveGlobals(module, cards);
  for (Operation &op : llvm::make_early_inc_range(*module.getBody()))
    if (!isa<EntryPointOp>(op))
      op.erase();
  for (ModuleOp card : cards)
    module.push_back(card);
}

void mid::outlineStages(func::FuncOp function, const Tasks &tasks,
                        ArrayRef<int> cardOf, int numCards) {
  Outliner(function, tasks, cardOf, numCards).run();
}
