//===- Reference.cpp - A model's answer from upstream MLIR ----------------===//

#include "tile/Reference/Reference.h"

#include "Globals.h"
#include "Lowering.h"
#include "Stages.h"

#include "tile/Frontend/Numbers.h"
#include "tile/Frontend/ResourceNames.h"
#include "tile/Support/Error.h"
#include "tile/Support/File.h"
#include "tile/Support/IR/Jit.h"
#include "tile/Support/IR/Locations.h"
#include "tile/Support/IR/Parser.h"
#include "tile/Target/Layout/FloatFormats.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using tile::HostTensor;
using tile::makeError;
using tile::ReferenceInputs;
using tile::ScalarType;

static ArrayRef<int64_t> getShapeOf(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor ? tensor.getShape() : ArrayRef<int64_t>();
}

/// A tensor without elements that stands for a static tensor or a scalar.
static llvm::Expected<HostTensor> describe(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  Type element =
      tensor && tensor.hasStaticShape() ? tensor.getElementType() : type;
  std::string name = llvm::formatv("{0}", element);
  std::optional<ScalarType> scalar =
      tile::symbolizeScalarType(StringRef(name).lower());
  if (element.isIndex())
    scalar = ScalarType::I64;
  else if (isa<Float8E4M3FNUZType>(element))
    scalar = ScalarType::F8;
  if (!scalar)
    return makeError("the type {0} is not supported", type);
  return HostTensor{*scalar, tile::Shape(getShapeOf(type))};
}

/// Rounds an F32 `result` if its declared type is FP8, whose own steps are
/// wider than a check's tolerance.
static void roundToFp8(HostTensor &result, Type declared) {
  std::optional<HostTensor> form = llvm::expectedToOptional(describe(declared));
  if (!form || !isFp8Kind(form->type))
    return;
  std::vector<float> values(result.size());
  decodeFloats(result.type, result.bytes.data(), values);
  roundFloats(form->type, values);
  result = HostTensor::own(result.type, result.shape, std::move(values));
}

static llvm::Expected<func::FuncOp> findEntry(ModuleOp module,
                                              const ReferenceInputs &inputs) {
  auto takesArguments = [&](func::FuncOp function) {
    return llvm::all_of(inputs.arguments, [&](const auto &argument) {
      auto &[position, tensor] = argument;
      return position < function.getNumArguments() &&
             getShapeOf(tile::frontend::getTypeOfScalars(
                 function.getArgumentTypes()[position])) ==
                 ArrayRef(tensor.shape);
    });
  };
  SmallVector<func::FuncOp> found;
  for (auto function : module.getOps<func::FuncOp>())
    if (!function.isExternal() && takesArguments(function) &&
        (inputs.entry.empty() ? function.isPublic()
                              : function.getName() == inputs.entry))
      found.push_back(function);
  if (found.size() > 1)
    return makeError("several functions take these arguments; name the entry");
  if (found.empty())
    return makeError("no {0} takes these arguments",
                     inputs.entry.empty() ? "public function"
                                          : "function @" + inputs.entry);
  return found.front();
}

namespace {

/// One run. The entry function comes to take a pointer for each argument,
/// resource constant and result, so that no weights pass through LLVM.
class Evaluation {
public:
  Evaluation(ModuleOp module, func::FuncOp entry, const ReferenceInputs &inputs)
      : module(module), entry(entry), inputs(inputs), builder(entry) {}

  llvm::Expected<std::vector<HostTensor>> run() {
    for (auto symbol : module.getOps<SymbolOpInterface>())
      if (symbol != entry)
        symbol.setPrivate();
    entry.setPublic();
    bool hasState =
        llvm::any_of(module.getOps<ml_program::GlobalOp>(),
                     std::mem_fn(&ml_program::GlobalOp::getIsMutable));
    hideResources();
    tile::reference::hideGlobals(module, entry,
                                 std::bind_front(&Evaluation::hide, this));
    if (failed(tile::reference::translate(entry)))
      return makeError("the model cannot be translated for upstream MLIR");
    if (failed(tile::reference::flatten(module)))
      return makeError("upstream MLIR cannot lower the model");
    FunctionType declared = entry.getFunctionType();
    tile::reference::widenFloats(module);
    if (llvm::Error error = passByPointer())
      return error;
    auto stages = tile::reference::splitIntoStages(entry);
    if (failed(tile::reference::lowerToLLVM(module)))
      return makeError("upstream MLIR cannot lower the model");
    if (llvm::Error error = execute(stages, hasState ? inputs.calls : 1))
      return error;
    for (auto [result, type] : llvm::zip(results, declared.getResults()))
      roundToFp8(result, type);
    return results;
  }

private:
  /// Gives a constant by a call, which no pass can fold or merge. Without a
  /// `blob`, it is among the inputs.
  Value hide(OpBuilder &at, Location location, StringRef name, Type type,
             AsmResourceBlob *blob) {
    Type scalars = tile::frontend::getTypeOfScalars(type);
    auto atEnd = OpBuilder::atBlockEnd(module.getBody());
    auto getter = func::FuncOp::create(atEnd, location,
                                       "tile_reference_constant" +
                                           std::to_string(resources.size()),
                                       atEnd.getFunctionType({}, scalars));
    getter.setPrivate();
    resources[getter.getName()] = {name.str(), scalars, blob};
    return tile::frontend::castFromScalars(
        at, func::CallOp::create(at, location, getter).getResult(0), type);
  }

  void hideResources() {
    for (auto &[op, value, name] : tile::frontend::listResources(module)) {
      builder.setInsertionPoint(op);
      builder.replaceOp(op, hide(builder, op->getLoc(), name, value.getType(),
                                 value.getRawHandle().getBlob()));
    }
  }

  /// Adds a memref argument for `bytes`, which hold a value of `type`.
  Value addPointer(Type type, const uint8_t *bytes) {
    pointers.push_back(const_cast<uint8_t *>(bytes));
    return entry.front().addArgument(
        MemRefType::get(getShapeOf(type), getElementTypeOrSelf(type)),
        entry.getLoc());
  }

  /// Makes the uses of `value` read `given`, or zeros if that has no elements.
  llvm::Error bind(Value value, const HostTensor &given) {
    llvm::Expected<HostTensor> tensor = describe(value.getType());
    if (!tensor)
      return tensor.takeError();
    std::vector<uint8_t> &aligned =
        buffers.emplace_back(tensor->size() * getByteSize(tensor->type));
    if (!given.bytes.empty()) {
      if (given.shape != tensor->shape ||
          int64_t(given.bytes.size()) != given.size() * getByteSize(given.type))
        return makeError("its data does not have the shape of {0}",
                         value.getType());
      if (auto error = convertTensor(given, tensor->type).moveInto(*tensor))
        return error;
      llvm::copy(tensor->bytes, aligned.begin());
    }
    Value buffer = addPointer(value.getType(), aligned.data());
    builder.setInsertionPointToStart(&entry.front());
    value.replaceAllUsesWith(
        tile::reference::readBuffer(builder, buffer, value.getType()));
    return llvm::Error::success();
  }

  llvm::Error bindResult(Value value) {
    llvm::Expected<HostTensor> tensor = describe(value.getType());
    if (!tensor)
      return tensor.takeError();
    results.push_back(HostTensor::own(
        tensor->type, tensor->shape,
        std::vector<uint8_t>(tensor->size() * getByteSize(tensor->type)),
        tile::frontend::getRecordedNumberKind(
            entry.getResultAttrDict(results.size()))));
    Value buffer = addPointer(value.getType(), results.back().bytes.data());
    builder.setInsertionPoint(entry.front().getTerminator());
    tile::reference::writeBuffer(builder, value, buffer);
    return llvm::Error::success();
  }

  llvm::Error passByPointer() {
    if (!entry.getBody().hasOneBlock())
      return makeError("the function has more than one block");
    Block &body = entry.front();
    unsigned numArguments = body.getNumArguments();
    for (unsigned position = 0; position < numArguments; ++position) {
      auto given = inputs.arguments.find(position);
      if (llvm::Error error = bind(
              body.getArgument(position),
              given == inputs.arguments.end() ? HostTensor() : given->second))
        return tile::addContext(std::move(error),
                                "argument " + llvm::Twine(position));
    }
    body.eraseArguments(0, numArguments);

    llvm::Error unsupported = llvm::Error::success();
    tile::reference::bufferizeGlobals(entry, [&](Type type) {
      llvm::Expected<HostTensor> form = describe(type);
      size_t bytes = form ? form->size() * getByteSize(form->type) : 0;
      unsupported = llvm::joinErrors(std::move(unsupported), form.takeError());
      return addPointer(type, buffers.emplace_back(bytes).data());
    });
    if (unsupported)
      return unsupported;

    SmallVector<func::CallOp> calls;
    entry.walk([&](func::CallOp call) { calls.push_back(call); });
    for (func::CallOp call : calls) {
      auto resource = resources.find(call.getCallee());
      if (resource == resources.end())
        return makeError("@{0} cannot be inlined", call.getCallee());
      auto &[name, type, blob] = resource->second;
      llvm::Expected<HostTensor> tensor = describe(type);
      if (!tensor)
        return tensor.takeError();
      if (blob)
        tensor->bytes = blob->getDataAs<uint8_t>();
      else if (inputs.constants.contains(name))
        *tensor = inputs.constants.at(name);
      if (llvm::Error error = bind(call.getResult(0), *tensor))
        return tile::addContext(std::move(error), "'" + name + "'");
      call.erase();
    }
    for (auto function :
         llvm::make_early_inc_range(module.getOps<func::FuncOp>()))
      if (function != entry)
        function.erase();

    for (Value value : body.getTerminator()->getOperands())
      if (llvm::Error error = bindResult(value))
        return error;
    return llvm::Error::success();
  }

  llvm::Error execute(ArrayRef<tile::reference::Stage> stages, unsigned runs) {
    auto engine = tile::compileToNative(module);
    if (!engine)
      return engine.takeError();
    for (size_t lasting = pointers.size(); runs > 0; --runs) {
      if (llvm::Error error = runStages(**engine, stages))
        return error;
      pointers.truncate(lasting);
    }
    return llvm::Error::success();
  }

  llvm::Error runStages(ExecutionEngine &engine,
                        ArrayRef<tile::reference::Stage> stages) {
    std::map<unsigned, std::vector<uint8_t>> carriers;
    for (const tile::reference::Stage &stage : stages) {
      for (size_t bytes : stage.newBytes)
        pointers.push_back(
            carriers.try_emplace(pointers.size(), bytes).first->second.data());
      SmallVector<void *> packed;
      for (unsigned buffer : stage.buffers)
        packed.push_back(static_cast<void *>(&pointers[buffer]));
      if (llvm::Error error = engine.invokePacked(stage.function, packed))
        return error;
      for (unsigned buffer : stage.dying)
        carriers.erase(buffer);
    }
    return llvm::Error::success();
  }

  ModuleOp module;
  func::FuncOp entry;
  const ReferenceInputs &inputs;
  IRRewriter builder;

  /// The name, type and data of each constant, by the function that stands for
  /// it.
  llvm::StringMap<std::tuple<std::string, Type, AsmResourceBlob *>> resources;
  std::vector<std::vector<uint8_t>> buffers;
  std::vector<HostTensor> results;
  SmallVector<void *> pointers;
};

/// Puts the context's error diagnostics before an error's own message.
class Diagnostics : public ScopedDiagnosticHandler {
public:
  explicit Diagnostics(MLIRContext *context)
      : ScopedDiagnosticHandler(context) {
    setHandler([this](Diagnostic &diagnostic) {
      if (diagnostic.getSeverity() == DiagnosticSeverity::Error)
        text +=
            tile::addPlace(diagnostic.getLocation(), diagnostic.str()) + '\n';
    });
  }

  llvm::Error explain(llvm::Error error) const {
    return makeError("{0}{1}", text, llvm::toString(std::move(error)));
  }

private:
  std::string text;
};

} // namespace

llvm::Expected<std::vector<HostTensor>>
tile::evaluateReference(ModuleOp module, const ReferenceInputs &inputs) {
  MLIRContext *context = module.getContext();
  registerBuiltinDialectTranslation(*context);
  registerLLVMDialectTranslation(*context);
  context
      ->loadDialect<affine::AffineDialect, arith::ArithDialect,
                    bufferization::BufferizationDialect, linalg::LinalgDialect,
                    LLVM::LLVMDialect, math::MathDialect, memref::MemRefDialect,
                    scf::SCFDialect>();
  OwningOpRef<ModuleOp> copy = module.clone();
  llvm::Expected<func::FuncOp> entry = findEntry(*copy, inputs);
  if (!entry)
    return entry.takeError();
  Diagnostics diagnostics(context);
  auto results = Evaluation(*copy, *entry, inputs).run();
  if (!results)
    return diagnostics.explain(results.takeError());
  return results;
}

llvm::Expected<std::vector<HostTensor>>
tile::evaluateReferenceFile(StringRef path, const ReferenceInputs &inputs) {
  auto file = readFile(path);
  if (!file)
    return file.takeError();

  DialectRegistry registry;
  registerAllDialects(registry);
  registerAllExtensions(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.allowUnregisteredDialects();
  Diagnostics diagnostics(&context);
  OwningOpRef<ModuleOp> module = parseModule(
      std::move(*file), std::make_shared<llvm::SourceMgr>(), context);
  if (!module)
    return diagnostics.explain(makeError("cannot parse {0}", path));
  return evaluateReference(*module, inputs);
}
