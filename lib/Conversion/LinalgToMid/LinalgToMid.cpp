//===- LinalgToMid.cpp - The pass that imports a model --------------------===//

#include "tile/Conversion/LinalgToMid/LinalgToMid.h"

#include "Stages.h"

#include "tile/Dialect/Mid/IR/MidOps.h"
#include "tile/Frontend/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

namespace tile {
#define GEN_PASS_DEF_CONVERTLINALGTOMIDPASS
#include "tile/Conversion/LinalgToMid/LinalgToMid.h.inc"
} // namespace tile

using namespace mlir;
using namespace tile;
using namespace tile::importer;

static LogicalResult checkNotLowered(ModuleOp module) {
  WalkResult walk = module.walk<WalkOrder::PreOrder>([](Operation *op) {
    StringRef dialect = op->getName().getDialectNamespace();
    if (dialect != "exchange" && dialect != "c600")
      return WalkResult::advance();
    emitError(op->getLoc())
        << "this is not a model, but a program already lowered to " << dialect
        << "; go on with tile-opt and tile-translate";
    return WalkResult::interrupt();
  });
  return failure(walk.wasInterrupted());
}

static FailureOr<func::FuncOp> findEntry(ModuleOp module, StringRef name) {
  name.consume_front("@");
  SmallVector<func::FuncOp> defined, chosen;
  for (auto function : module.getOps<func::FuncOp>()) {
    if (function.isExternal())
      continue;
    defined.push_back(function);
    if (name.empty() ? function.isPublic() : function.getName() == name)
      chosen.push_back(function);
  }
  if (chosen.size() == 1)
    return chosen.front();
  InFlightDiagnostic error = emitError(module.getLoc());
  if (!name.empty())
    error << "--entry: no function '@" << name << "' has a body";
  else if (chosen.empty())
    error << "there is no public function to compile";
  else
    error << "several functions are public; choose one with --entry";
  for (func::FuncOp function : chosen.empty() ? defined : chosen)
    error.attachNote(function.getLoc())
        << "'@" << function.getName() << "' is here";
  return error;
}

static LogicalResult checkCounts(func::FuncOp entry) {
  constexpr unsigned kMostTensors = 1 << 14;
  if (std::max(entry.getNumArguments(), entry.getNumResults()) <= kMostTensors)
    return success();
  return emitError(entry.getLoc()) << "a model has at most " << kMostTensors
                                   << " arguments, and as many results";
}

/// Returns which arguments are in `list`.
static FailureOr<BitVector> parseParameters(func::FuncOp entry,
                                            StringRef list) {
  BitVector listed(entry.getNumArguments());
  SmallVector<StringRef> ranges;
  list.split(ranges, ',', /*MaxSplit=*/-1, /*KeepEmpty=*/false);
  for (StringRef range : ranges) {
    auto [from, to] = range.split('-');
    unsigned first = 0, last = 0;
    if (from.trim().getAsInteger(10, first) ||
        (range.contains('-') ? to : from).trim().getAsInteger(10, last) ||
        first > last)
      return emitError(entry->getParentOp()->getLoc())
             << "--parameters takes a list such as 1-7,9, not '" << range
             << "'";
    if (last >= entry.getNumArguments())
      return emitError(entry.getLoc())
             << "--parameters: there is no argument " << last << "; '@"
             << entry.getName() << "' has " << entry.getNumArguments()
             << ", numbered from 0";
    listed.set(first, last + 1);
  }
  return listed;
}

/// Names each argument, marks the `parameters`, and drops the attributes of
/// other dialects.
static LogicalResult prepareArguments(func::FuncOp entry, StringRef parameters,
                                      ConstantNames &names) {
  FailureOr<BitVector> listed = parseParameters(entry, parameters);
  if (failed(listed))
    return failure();
  // Setting them one by one would leave a copy of all in the context each time.
  SmallVector<DictionaryAttr> attributes;
  StringRef key = mid::MidDialect::NameAttrHelper::getNameStr();
  llvm::StringSet<> seen;
  for (BlockArgument argument : entry.getArguments()) {
    unsigned number = argument.getArgNumber();
    NamedAttrList kept;
    for (NamedAttribute attribute :
         function_interface_impl::getArgAttrs(entry, number))
      if (attribute.getName().strref().starts_with("mid."))
        kept.append(attribute);
    if (listed->test(number))
      kept.set(mid::MidDialect::ParameterAttrHelper::getNameStr(),
               UnitAttr::get(entry.getContext()));
    if (!kept.get(key))
      kept.set(key, StringAttr::get(entry.getContext(), "arg" + Twine(number)));
    auto name = dyn_cast<StringAttr>(kept.get(key));
    if (!name || name.empty())
      return emitError(argument.getLoc(),
                       "mid.name must be a non-empty string");
    if (!seen.insert(name).second)
      return emitError(argument.getLoc(), "two arguments are named ") << name;
    names.reserve(name);
    attributes.push_back(kept.getDictionary(entry.getContext()));
  }
  entry.setAllArgAttrs(attributes);
  entry.removeResAttrsAttr();
  return success();
}

static bool isMid(func::FuncOp entry) {
  return entry.getBody().hasOneBlock() && entry.getNumResults() > 0 &&
         !entry.front().without_terminator().empty() &&
         llvm::all_of(entry.front().without_terminator(), [](Operation &op) {
           return isa_and_present<mid::MidDialect>(op.getDialect());
         });
}

/// Records which of the model's types the card lacks.
static void noteWidenedTypes(ModuleOp module,
                             ArrayRef<func::FuncOp> functions) {
  SetVector<Type> widened;
  auto visit = [&](Operation *op) {
    for (Value value : op->getOperands()) {
      Type type = getElementTypeOrSelf(value);
      // Frontends write the numbers of an F32 model in f64, and round them.
      bool isNumber =
          type == value.getType() && value.getDefiningOp<arith::ConstantOp>();
      if (isa<BFloat16Type, Float64Type>(type) && !isNumber)
        widened.insert(type);
    }
  };
  for (func::FuncOp function : functions)
    function.walk(visit);
  Builder builder(module);
  SmallVector<Attribute> notes;
  for (Type type : widened)
    notes.push_back(
        builder.getStringAttr(llvm::formatv("{0} is computed in F32", type)));
  if (!notes.empty())
    module->setAttr(kImportNotesAttrName, builder.getArrayAttr(notes));
}

namespace {
struct ConvertLinalgToMid
    : tile::impl::ConvertLinalgToMidPassBase<ConvertLinalgToMid> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    Base::getDependentDialects(registry);
    OpPassManager preparation(func::FuncOp::getOperationName());
    frontend::buildFrontendPipeline(preparation);
    preparation.getDependentDialects(registry);
  }

  LogicalResult convert(func::FuncOp function, ConstantNames &names) {
    ModuleOp module = getOperation();
    OpPassManager preparation(func::FuncOp::getOperationName());
    frontend::buildFrontendPipeline(preparation);
    if (failed(prepare(module, names)) ||
        failed(frontend::inlineCalls(function)) ||
        failed(runPipeline(preparation, function)))
      return failure();
    FailureOr<SmallVector<func::FuncOp>> used = checkSupport(function);
    if (failed(used))
      return failure();
    noteWidenedTypes(module, *used);

    Graph model(function.getLoc()), kernels(function.getLoc());
    FailureOr<SmallVector<Node *>> results = importFunction(function, model);
    if (failed(results))
      return failure();
    results = selectKernels(model, *results, kernels, narrow);
    FailureOr<DenseSet<Node *>> stored = chooseStored(*results);
    if (failed(stored))
      return failure();
    emitFunction(function, kernels, *results, *stored, names);
    return success();
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (failed(checkNotLowered(module)))
      return signalPassFailure();
    ConstantNames names;
    FailureOr<func::FuncOp> function = findEntry(module, entry);
    if (failed(function) || failed(checkCounts(*function)) ||
        failed(prepareArguments(*function, parameters, names)) ||
        (!isMid(*function) && failed(convert(*function, names))))
      return signalPassFailure();
    function->setPublic();
    for (Operation &op : llvm::make_early_inc_range(*module.getBody()))
      if (&op != *function)
        op.erase();
  }
};
} // namespace
