//===- Materialize.cpp - Writes a plan as IR ------------------------------===//

#include "ModelGraph.h"
#include "Models/Models.h"

#include "tile/Dialect/Mid/IR/MidAttentionOps.h"
#include "tile/Dialect/Mid/IR/MidEntryOps.h"
#include "tile/Dialect/Mid/IR/MidStateOps.h"
#include "tile/Dialect/Mid/IR/MidWindowOps.h"
#include "tile/Dialect/Mid/IR/Repeats.h"
#include "tile/Dialect/Mid/Transforms/GemmNumbers.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;
using namespace tile::planner;

using Feed = ModelGraph::Feed;
using Kind = ModelGraph::Subject::Kind;

namespace {
class Materializer {
public:
  Materializer(const ModelGraph &model, const Plan &plan, Router &router,
               PlannedFunction &planned)
      : model(model), plan(plan), router(router), planned(planned),
        builder(OpBuilder::atBlockEnd(planned.copies.lookup(model.body))),
        results(model.subjects.size()) {}

  void run();

private:
  const Candidate &getChoice(int node) const {
    return model.graph.nodes[node].candidates[plan.choices[node]];
  }
  ViewAttr getAttr(const View *view) {
    return view ? ViewAttr::get(builder.getContext(), *view) : ViewAttr();
  }

  void chooseHomes();
  Value cloneHostValue(Value value);
  Value upload(Value root, const View *view, const Form &form,
               std::optional<int> fp8Scale);
  Value takeMember(Location location, Value sequence, Operation *iterator);
  Value takeStep(Location location, Value value, const RouteStep &step,
                 std::optional<int> fp8Scale);
  /// Brings the given operands into their forms.
  SmallVector<Value> gather(Location location, ArrayRef<Port> operands);
  /// Writes the nodes from `next` on that lie in `block`.
  void writeBlock(Block &block);
  void writeRepeat(RepeatOp repeat);
  void writeAccess(StateAccess op);

  const ModelGraph &model;
  const Plan &plan;
  Router &router;
  PlannedFunction &planned;
  OpBuilder builder;
  IRMapping loaded;
  /// The planned repeat for each of the model's.
  DenseMap<Operation *, RepeatOp> repeats;
  /// The planned values for the results that repeats collect.
  IRMapping collected;
  DenseMap<std::pair<int, int>, const Form *> homes;
  std::vector<SmallVector<Value, 1>> results;
  int next = 0;
};
} // namespace

void Materializer::chooseHomes() {
  auto chosen = llvm::map_to_vector(model.graph.uploads, [&](auto &upload) {
    auto [node, operand] = upload.to;
    return chooseHome(getChoice(node).operands[operand], upload.arrival,
                      getChoice(node).getShare(operand),
                      isCrowded(model.graph.parameterBytes), router);
  });
  balanceHomes(chosen, router);
  for (auto [upload, home] : llvm::zip(model.graph.uploads, chosen))
    homes[{upload.to.node, upload.to.index}] = home.form;
}

Value Materializer::cloneHostValue(Value value) {
  if (!planned.copies.contains(value)) {
    for (Value operand : value.getDefiningOp()->getOperands())
      cloneHostValue(operand);
    builder.clone(*value.getDefiningOp(), planned.copies);
  }
  return planned.copies.lookup(value);
}

Value Materializer::upload(Value root, const View *view, const Form &form,
                           std::optional<int> fp8Scale) {
  int64_t members = getNumMembers(root);
  Value source = getSupplied(root);
  // A model's own FP8 stands for itself.
  if (form.type == ScalarType::F8)
    fp8Scale = fp8Scale.value_or(0);
  OpBuilder::InsertionGuard guard(builder);
  while (isa<RepeatOp>(builder.getBlock()->getParentOp()))
    builder.setInsertionPoint(builder.getBlock()->getParentOp());
  // Parameters belong to no entry point.
  if (isUploadedOnce(root) && isa<CaseOp>(builder.getBlock()->getParentOp()))
    builder.setInsertionPoint(*planned.function->getOps<CaseOp>().begin());
  auto op = UploadOp::create(
      builder, getRoot(source).getLoc(), getType(builder.getContext(), form),
      cloneHostValue(source), getAttr(view),
      fp8Scale ? builder.getSI32IntegerAttr(*fp8Scale) : IntegerAttr(),
      members ? builder.getI64IntegerAttr(members) : IntegerAttr());
  if (isUploadedOnce(root))
    planned.residents.add(root, op);
  return op;
}

/// A repeat inside the one that iterates finds the member ready.
Value Materializer::takeMember(Location location, Value sequence,
                               Operation *iterator) {
  OpBuilder::InsertionGuard guard(builder);
  while (builder.getBlock()->getParentOp() != repeats.at(iterator))
    builder.setInsertionPoint(builder.getBlock()->getParentOp());
  return MemberOp::create(builder, location, sequence);
}

Value Materializer::takeStep(Location location, Value value,
                             const RouteStep &step,
                             std::optional<int> fp8Scale) {
  Type type = getType(builder.getContext(), *step.result);
  if (step.kind == RouteStep::Kind::Pack)
    return PackOp::create(builder, location, type, value);
  if (step.kind == RouteStep::Kind::Quantize)
    return QuantizeOp::create(builder, location, type, value, *fp8Scale);
  return RelayoutOp::create(builder, location, type, value, getAttr(step.view));
}

SmallVector<Value> Materializer::gather(Location location,
                                        ArrayRef<Port> operands) {
  SmallVector<Value> values;
  SmallVector<Route> routes;
  size_t longest = 0;
  for (auto [node, index] : operands) {
    const Feed &feed = model.feeds[node][index];
    const Form *wanted = getChoice(node).operands[index];
    Route &route = routes.emplace_back();
    if (feed.host) {
      const Form *home = homes.at({node, index});
      const View *view =
          router.compose(feed.view, getChoice(node).getView(index));
      values.push_back(upload(feed.host, view, *home, feed.fp8Scale));
      if (!home->satisfies(*wanted))
        route.steps.push_back({RouteStep::Kind::Relayout, wanted});
    } else {
      values.push_back(feed.loaded ? loaded.lookup(feed.loaded)
                                   : results[feed.from.node][feed.from.index]);
      route = findOperandRoute(
          router, getChoice(feed.from.node).results[feed.from.index], feed.view,
          getChoice(node), index, plan.codeWeight / feed.executions);
    }
    if (feed.iterator)
      values.back() = takeMember(location, values.back(), feed.iterator);
    longest = std::max(longest, route.steps.size());
  }

  // Routes that end together can share their last phases.
  for (size_t left = longest; left > 0; --left)
    for (auto [value, route, operand] : llvm::zip(values, routes, operands))
      if (left <= route.steps.size()) {
        const Feed &feed = model.feeds[operand.node][operand.index];
        OpBuilder::InsertionGuard guard(builder);
        if (feed.isHoisted)
          builder.setInsertionPoint(
              value.getParentBlock()->findAncestorOpInBlock(
                  *builder.getBlock()->getParentOp()));
        value = takeStep(location, value,
                         route.steps[route.steps.size() - left], feed.fp8Scale);
      }
  return values;
}

void Materializer::writeAccess(StateAccess op) {
  auto [node, first] = model.accesses.at(op);
  const Form &form = *getChoice(node).results[0];
  SmallVector<Port> operands;
  for (int index : llvm::seq<int>(op->getNumOperands()))
    operands.push_back({node, first + index});
  SmallVector<Value> gathered = gather(op->getLoc(), operands);
  if (isa<StoreOp>(op))
    gathered[0] = forgetPadding(builder, gathered[0], form);
  planned.residents.setForm(op.getGlobals(), &form);
  Operation *copy = builder.clone(*op, loaded);
  copy->setOperands(gathered);
  RankedTensorType type = getType(builder.getContext(), form);
  if (auto update = dyn_cast<StoreAtOp>(copy))
    update.setType(type);
  else if (auto load = dyn_cast<LoadOp>(copy))
    load.getResult().setType(type);
}

void Materializer::writeRepeat(RepeatOp repeat) {
  int first = next;
  int end = next += repeat.getCarried().size();
  auto gatherCarried = [&](int operand) {
    SmallVector<Port> ports;
    for (int node : llvm::seq(first, end))
      ports.push_back({node, operand});
    SmallVector<Value> values = gather(repeat.getLoc(), ports);
    for (auto [value, port] : llvm::zip(values, ports))
      value = forgetPadding(builder, value, *getChoice(port.node).results[0]);
    return values;
  };

  SmallVector<int> holders;
  SmallVector<Type> types;
  for (auto [node, subject] : llvm::enumerate(model.subjects)) {
    if (subject.op != repeat.getBody()->getTerminator())
      continue;
    holders.push_back(node);
    types.push_back(getType(builder.getContext(), *getChoice(node).results[0]));
  }

  RepeatOp rolled = createRepeat(builder, repeat.getLoc(), repeat.getCount(),
                                 gatherCarried(0), types);
  repeats[repeat] = rolled;
  rolled.setConditional(repeat.getConditional());
  for (auto [number, argument] : llvm::enumerate(rolled.getCarriedArguments()))
    results[first + number] = {argument};
  builder.setInsertionPointToStart(rolled.getBody());
  writeBlock(*repeat.getBody());
  SmallVector<Value> left;
  for (auto [number, node] : llvm::enumerate(holders)) {
    writeBlock(*repeat.getBody());
    Value held = gather(repeat.getLoc(), Port{next++, 0}).front();
    left.push_back(forgetPadding(builder, held, *getChoice(node).results[0]));
    collected.map(getCollectedResults(repeat, number),
                  getCollectedResults(rolled, number));
  }
  SmallVector<Value> yielded = gatherCarried(1);
  yielded.append(left);
  YieldOp::create(builder, repeat.getLoc(), yielded);
  builder.setInsertionPointAfter(rolled);
  for (auto [number, result] : llvm::enumerate(getCarriedResults(rolled)))
    results[first + number] = {result};
}

/// Writes the planned ops for `op`, and hands its places among the grids to
/// those that multiply.
static SmallVector<Value> writeOp(OpBuilder &builder, Plannable op,
                                  const Candidate &choice,
                                  ValueRange operands) {
  SmallVector<Value> results = op.materialize(builder, choice, operands);
  Attribute numbers = op->getDiscardableAttr(kGemmNumbersAttrName);
  SetVector<Value> values(results.begin(), results.end());
  for (size_t next = 0; numbers && next < values.size(); ++next) {
    if (llvm::is_contained(operands, values[next]))
      continue;
    Operation *planned = values[next].getDefiningOp();
    if (isa<GemmOp, PartialGemmOp, PartialConvOp, PartialAttentionOp,
            PartialMixOp>(planned))
      planned->setDiscardableAttr(kGemmNumbersAttrName, numbers);
    values.insert_range(planned->getOperands());
  }
  return results;
}

void Materializer::writeBlock(Block &block) {
  while (next < int(model.subjects.size())) {
    auto [kind, value, op, view] = model.subjects[next];
    const Candidate &choice = getChoice(next);
    if (kind == Kind::Source) {
      results[next++] = {upload(value, view, *choice.results[0], {})};
      continue;
    }
    if (kind == Kind::Resident) {
      results[next++] = {value};
      continue;
    }
    if (kind == Kind::Result)
      return;
    if (!op)
      op = kind == Kind::Carried ? value.getParentBlock()->getParentOp()
                                 : value.getDefiningOp();
    Operation *ancestor = block.findAncestorOpInBlock(*op);
    if (!ancestor || isa<YieldOp>(ancestor))
      return;
    if (auto repeat = dyn_cast<RepeatOp>(ancestor)) {
      writeRepeat(repeat);
      continue;
    }
    if (auto access = dyn_cast<StateAccess>(op)) {
      if (kind == Kind::Access)
        writeAccess(access);
      ++next;
      continue;
    }
    SmallVector<Port> operands;
    for (int index : llvm::seq<int>(op->getNumOperands()))
      operands.push_back({next, index});
    SmallVector<Value> gathered = gather(op->getLoc(), operands);
    if (kind == Kind::Assertion)
      builder.clone(*op)->setOperands(gathered);
    else
      results[next] = writeOp(builder, cast<Plannable>(op), choice, gathered);
    ++next;
  }
}

void Materializer::run() {
  chooseHomes();
  Operation *exit = model.body->getTerminator();
  Location location = exit->getLoc();
  SmallVector<Value> returned;
  writeBlock(*model.body);
  for (Value result : exit->getOperands()) {
    Type type = result.getType();
    if (Value member = collected.lookupOrNull(result)) {
      returned.push_back(
          DownloadOp::create(builder, location, type, member, ViewAttr()));
      continue;
    }
    writeBlock(*model.body);
    ViewAttr undone = getAttr(model.subjects[next].view);
    Value held = gather(location, Port{next++, 0}).front();
    returned.push_back(
        DownloadOp::create(builder, location, type, held, undone));
  }
  builder.create(location, exit->getName().getIdentifier(), returned);
}

PlannedFunction::PlannedFunction(func::FuncOp original)
    : function(OpBuilder(original).cloneWithoutRegions(original)) {
  auto builder = OpBuilder::atBlockEnd(function->addEntryBlock());
  copies.map(&original.front(), builder.getBlock());
  for (auto [from, to] :
       llvm::zip(original.getArguments(), function->getArguments())) {
    to.setLoc(from.getLoc());
    copies.map(from, to);
  }
  auto cases = original.getOps<CaseOp>();
  for (CaseOp branch : cases) {
    Operation *copy = builder.cloneWithoutRegions(*branch, copies);
    copies.map(branch.getBody(), &copy->getRegion(0).emplaceBlock());
  }
  if (!cases.empty())
    builder.clone(original.front().back(), copies);
}

void PlannedFunction::materialize(const ModelGraph &model, const Plan &plan,
                                  Router &router) {
  Materializer(model, plan, router, *this).run();
}
