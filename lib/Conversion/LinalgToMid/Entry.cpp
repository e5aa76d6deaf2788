//===- Entry.cpp - The function to import, and its arguments --------------===//

#include "Import.h"

#include "tile/Dialect/Mid/IR/MidEntryOps.h"

using namespace mlir;
using namespace tile;

static bool isOnTensors(func::FuncOp function) {
  FunctionType type = function.getFunctionType();
  return type.getNumResults() > 0 &&
         llvm::all_of(
             llvm::concat<const Type>(type.getInputs(), type.getResults()),
             llvm::IsaPred<TensorType>);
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
  DenseSet<StringAttr> called;
  module.walk([&](func::CallOp call) {
    called.insert(call.getCalleeAttr().getAttr());
  });
  auto models = llvm::make_filter_range(chosen, [&](func::FuncOp function) {
    // JAX leaves comparators public, with StableHLO's own terminator.
    return isOnTensors(function) && function.back().back().isRegistered() &&
           !called.contains(function.getSymNameAttr());
  });
  if (llvm::hasSingleElement(models))
    return *models.begin();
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
/// other dialects. A parameter without a name gets one that starts with
/// `prefix`.
static LogicalResult prepareArguments(func::FuncOp entry, StringRef parameters,
                                      StringRef prefix) {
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
    bool isParameter =
        bool(kept.get(mid::MidDialect::ParameterAttrHelper::getNameStr()));
    if (!kept.get(key))
      kept.set(key,
               StringAttr::get(entry.getContext(), (isParameter ? prefix : "") +
                                                       "arg" + Twine(number)));
    auto name = dyn_cast<StringAttr>(kept.get(key));
    if (!name || name.empty())
      return emitError(argument.getLoc(),
                       "mid.name must be a non-empty string");
    if (!seen.insert(name).second)
      return emitError(argument.getLoc(), "two arguments are named ") << name;
    attributes.push_back(kept.getDictionary(entry.getContext()));
  }
  entry.setAllArgAttrs(attributes);
  entry.removeResAttrsAttr();
  return success();
}

static FailureOr<SmallVector<func::FuncOp>> findEntries(ModuleOp module,
                                                        StringRef list) {
  SmallVector<StringRef> names;
  if (module.lookupSymbol(list.ltrim('@')) || !list.contains(','))
    names.push_back(list);
  else
    for (StringRef name : llvm::split(list, ','))
      names.push_back(name.trim());
  if (names.size() > mid::kMostEntryPoints)
    return emitError(module.getLoc()) << "--entry: a model has at most "
                                      << mid::kMostEntryPoints << " of them";

  SetVector<func::FuncOp, SmallVector<func::FuncOp>> entries;
  for (StringRef name : names) {
    if (names.size() > 1 && name.ltrim('@').empty())
      return emitError(module.getLoc())
             << "--entry takes a list such as prefill,step, not '" << list
             << "'";
    FailureOr<func::FuncOp> entry = findEntry(module, name);
    if (failed(entry))
      return failure();
    if (!entries.insert(*entry))
      return emitError(entry->getLoc())
             << "--entry lists '@" << entry->getName() << "' twice";
  }
  return entries.takeVector();
}

FailureOr<SmallVector<func::FuncOp>>
importer::prepareEntries(ModuleOp module, StringRef names,
                         StringRef parameters) {
  FailureOr<SmallVector<func::FuncOp>> entries = findEntries(module, names);
  if (failed(entries))
    return failure();
  for (func::FuncOp entry : *entries) {
    // Parameters are shared by name, and not because their positions agree.
    std::string prefix = entries->size() > 1 ? entry.getName().str() + "." : "";
    if (failed(checkCounts(entry)) ||
        failed(prepareArguments(entry, parameters, prefix)))
      return failure();
  }
  return entries;
}
