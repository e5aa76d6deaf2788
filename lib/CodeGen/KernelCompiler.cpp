//===- KernelCompiler.cpp - From loop nests to calls of kernels -----------===//

#include "tile/CodeGen/KernelCompiler.h"

#include "Backend.h"
#include "Builtins.h"
#include "Fusing.h"
#include "Outlining.h"
#include "Traits.h"
#include "UpdateKernel.h"

#include "tile/Dialect/Mid/IR/MidAttributes.h"
#include "tile/Dialect/Worker/Transforms/AmpKernels.h"
#include "tile/Support/OnceMap.h"
#include "tile/Target/Layout/FloatFormats.h"
#include "tile/Target/Layout/StorageOrder.h"
#include "tile/Target/Machine/Machine.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

#include <cmath>

using namespace mlir;
using namespace tile;
using planner::Computation;
using vectorizer::BodyTraits;
using vectorizer::KernelRequest;

class tile::planner::Computation {
public:
  /// A bitwise computation has a function for elements of 1, 2 and 4 bytes.
  Computation(SmallVector<builtins::Function, 3> functions,
              ComputationOptions options, BodyTraits traits)
      : functions(std::move(functions)), options(std::move(options)),
        vectorizer(std::move(traits)) {}

  const ComputationOptions &getOptions() const { return options; }
  const BodyTraits &getTraits() const { return vectorizer.getTraits(); }
  ComputationSource getSource() const { return {*functions.back(), options}; }

  void appendCalls(const Nest &nest, Backend &backend, Calls &calls) const {
    auto getKernel = [&](const KernelRequest &request) {
      return kernels.get(request.getKey(), [&] {
        int size =
            request.elementBytes ? llvm::Log2_32(request.elementBytes) : 0;
        return backend.compile(
            outlineKernel(*functions[size], options, request));
      });
    };
    vectorizer.appendCalls(nest, getKernel, calls);
  }

private:
  SmallVector<builtins::Function, 3> functions;
  ComputationOptions options;
  mutable vectorizer::Vectorizer vectorizer;
  mutable OnceMap<std::vector<int64_t>, const CompiledKernel *> kernels;
};

using OwnedComputation = std::unique_ptr<Computation>;

class KernelCompiler::Impl {
public:
  explicit Impl(MLIRContext *context) : context(context), backend(context) {}

  /// Kernels are shared among ops, so they have their label as their location.
  NameLoc getLocation(StringRef label) const {
    return NameLoc::get(StringAttr::get(context, label));
  }

  MLIRContext *context;
  Backend backend;
  /// By options and text.
  OnceMap<std::tuple<std::string, bool, worker::Check, std::string>,
          OwnedComputation>
      interned;
  /// By name, and type or scale.
  OnceMap<std::pair<StringRef, int>, OwnedComputation> builtins;
  OnceMap<std::tuple<const Computation *, const Computation *, unsigned>,
          OwnedComputation>
      fused;
  OnceMap<worker::GemmKind, const CompiledKernel *> gemms;
  OnceMap<UpdateKind, const CompiledKernel *> updates;
};

KernelCompiler::KernelCompiler(MLIRContext *context)
    : impl(std::make_unique<Impl>(context)) {}

KernelCompiler::~KernelCompiler() = default;

void KernelCompiler::getDependentDialects(DialectRegistry &registry) {
  registry.insert<arith::ArithDialect, func::FuncDialect, mid::MidDialect>();
  OpPassManager passes;
  buildKernelPipeline(passes);
  passes.getDependentDialects(registry);
}

bool KernelCompiler::isThreadSafe() const {
  return impl->context->isMultithreadingEnabled();
}

/// `adjust` adds to the traits what the function does not show.
static OwnedComputation
makeComputation(builtins::Function function, const ComputationOptions &options,
                llvm::function_ref<void(BodyTraits &)> adjust = nullptr) {
  BodyTraits traits = getBodyTraits(ScalarFunction(*function));
  if (adjust)
    adjust(traits);
  SmallVector<builtins::Function, 3> functions;
  functions.push_back(std::move(function));
  return std::make_unique<Computation>(std::move(functions), options,
                                       std::move(traits));
}

const Computation &KernelCompiler::intern(func::FuncOp scalarFunction,
                                          const ComputationOptions &options) {
  builtins::Function function = scalarFunction.clone();
  function->setName("computation");
  Location location = impl->getLocation(options.label);
  function->walk([&](Operation *op) { op->setLoc(location); });
  for (BlockArgument argument : function->getArguments())
    argument.setLoc(location);

  std::string text;
  llvm::raw_string_ostream stream(text);
  function->print(stream, OpPrintingFlags().assumeVerified().useLocalScope());
  return *impl->interned.get(
      {options.label, options.overflowToNaN, options.check, std::move(text)},
      [&] { return makeComputation(std::move(function), options); });
}

const Computation *KernelCompiler::fuse(const Computation &first,
                                        const Computation &second, unsigned fed,
                                        unsigned numInputs) {
  auto make = [&]() -> OwnedComputation {
    std::optional<FusedComputation> fused =
        fuseComputations(first.getSource(), second.getSource(), fed, numInputs);
    if (!fused || first.getTraits().bitwiseIn)
      return nullptr;
    return makeComputation(
        std::move(fused->function), fused->options, [&](BodyTraits &traits) {
          traits.wantsInterleaved = first.getTraits().wantsInterleaved;
          traits.dotLanes = first.getTraits().dotLanes;
          if (traits.dotLanes)
            traits.maxLanes = traits.dotLanes;
        });
  };
  return impl->fused.get({&first, &second, fed}, make).get();
}

const ComputationOptions &
KernelCompiler::getOptions(const Computation &computation) {
  return computation.getOptions();
}

/// Elements of 1, 2 and 4 bytes, in each kind of register.
static constexpr ScalarType kFloats[] = {ScalarType::F8, ScalarType::F16,
                                         ScalarType::F32};
static constexpr ScalarType kIntegers[] = {ScalarType::I8, ScalarType::I16,
                                           ScalarType::I32};

static OwnedComputation
makeBitwise(NameLoc location, ArrayRef<ScalarType> types,
            llvm::function_ref<builtins::Function(Location, ScalarType)> create,
            bool wantsApart = false) {
  SmallVector<builtins::Function, 3> functions;
  for (ScalarType type : types)
    functions.push_back(create(location, type));
  BodyTraits traits = getBodyTraits(ScalarFunction(*functions.back()));
  traits.bitwiseIn = types.back();
  traits.wantsApart = wantsApart;
  // The size of its accumulators is not settled, so it cannot be split.
  traits.isReassociable = false;
  return std::make_unique<Computation>(
      std::move(functions), ComputationOptions{location.getName().str()},
      std::move(traits));
}

const Computation &KernelCompiler::getCopy(ScalarType) {
  return *impl->builtins.get({"copy", 0}, [&] {
    return makeBitwise(impl->getLocation("copy"), kFloats, builtins::createCopy,
                       /*wantsApart=*/true);
  });
}

const Computation &KernelCompiler::getZero(ScalarType) {
  return *impl->builtins.get({"fill", 0}, [&] {
    return makeBitwise(impl->getLocation("fill"), kFloats,
                       builtins::createZero);
  });
}

const Computation &KernelCompiler::getMerge(ScalarType) {
  return *impl->builtins.get({"merge", 0}, [&] {
    return makeBitwise(impl->getLocation("merge"), kIntegers,
                       builtins::createMerge);
  });
}

/// A sum that is rounded to F16 may overflow.
static ComputationOptions getSumOptions(const std::string &label,
                                        ScalarType type) {
  if (type != ScalarType::F16)
    return {label};
  return {label, /*overflowToNaN=*/true, worker::Check::OverflowFlag,
          /*saturates=*/true};
}

const Computation &KernelCompiler::getSum(ScalarType type) {
  return *impl->builtins.get({"sum", llvm::to_underlying(type)}, [&] {
    std::string label = ("reduce_" + stringifyScalarType(type)).str();
    return makeComputation(builtins::createSum(impl->getLocation(label), type),
                           getSumOptions(label, type), [&](BodyTraits &traits) {
                             traits.wantsInterleaved = isFloat(type);
                           });
  });
}

const Computation &KernelCompiler::getDot(ScalarType type, ScalarType sumType) {
  StringRef name = type == sumType ? "dot" : "widening dot";
  return *impl->builtins.get({name, llvm::to_underlying(type)}, [&] {
    std::string label = ("gemm_dot_" + stringifyScalarType(type)).str();
    if (type != sumType)
      label += "_f32";
    return makeComputation(
        builtins::createDot(impl->getLocation(label), type, sumType),
        getSumOptions(label, sumType), [&](BodyTraits &traits) {
          traits.maxLanes = traits.dotLanes = 8 / getByteSize(type);
        });
  });
}

const Computation &KernelCompiler::getQuantize(int fp8Scale) {
  return *impl->builtins.get({"quantize", fp8Scale}, [&] {
    std::string label = "cast_f16_f8";
    return makeComputation(
        builtins::createQuantize(impl->getLocation(label), fp8Scale),
        {.label = label, .absorbsSaturation = saturatesBeforeHalf(fp8Scale)},
        [](BodyTraits &traits) {
          traits.wantsApart = traits.wantsInterleaved = true;
        });
  });
}

void KernelCompiler::appendCalls(const Computation &computation,
                                 const planner::Nest &nest,
                                 planner::Calls &calls) {
  computation.appendCalls(nest, impl->backend, calls);
}

/// A short sum of FP8 products fits F16, whatever its operands hold.
static bool mayOverflow(const planner::Gemm &gemm) {
  if (gemm.type != ScalarType::F8 || gemm.bias)
    return gemm.sumType == ScalarType::F16 && !gemm.isMean;
  double factor = std::ldexp(double(kLargestF8), gemm.fp8Scale);
  // Each panel may round up.
  double roundings = std::pow(1 + 0x1p-11, gemm.inner / getGrain(gemm.type));
  return gemm.inner * factor * factor * roundings > kLargestF16;
}

static std::optional<worker::LeftOrder>
getLeftOrder(const planner::Gemm &gemm) {
  if (gemm.taps)
    return worker::LeftOrder::Taps;
  if (gemm.leftGrain == 0 || gemm.leftGrain == getGrain(gemm.type))
    return worker::LeftOrder::Grains;
  if (gemm.leftGrain == gemm.inner)
    return worker::LeftOrder::RowMajor;
  if (gemm.type == ScalarType::F8 && gemm.leftGrain == kPanelColumns)
    return worker::LeftOrder::HalfGrains;
  return std::nullopt;
}

static worker::GemmSizes getSizes(const planner::Gemm &gemm) {
  return {gemm.rows, gemm.inner, gemm.columns, gemm.taps};
}

static worker::GemmKind getKind(const planner::Gemm &gemm) {
  return worker::specialize(
      {.type = gemm.type,
       .sumType = gemm.sumType,
       .leftOrder = *getLeftOrder(gemm),
       .resultPanels =
           gemm.hasWholeRows ? int(gemm.columns / kPanelColumns) : 1,
       .interleaved = gemm.interleaved,
       .fp8Scale = gemm.type == ScalarType::F8 ? gemm.fp8Scale : 0,
       .hasBias = gemm.bias.has_value(),
       .checksOverflow = mayOverflow(gemm)},
      getSizes(gemm));
}

bool KernelCompiler::hasKernel(const planner::Gemm &gemm) const {
  return getLeftOrder(gemm) &&
         (!gemm.bias || gemm.sumType == ScalarType::F16) &&
         worker::fitsStrides(getKind(gemm), getSizes(gemm));
}

void KernelCompiler::appendCalls(const planner::Gemm &gemm,
                                 planner::Calls &calls) {
  assert(hasKernel(gemm) && "no kernel serves this GEMM");
  worker::GemmKind kind = getKind(gemm);
  const CompiledKernel *kernel = impl->gemms.get(kind, [&] {
    OpBuilder builder(impl->context);
    return impl->backend.compile(
        worker::createGemmKernel(builder, impl->getLocation("gemm"), kind));
  });
  if (!kernel)
    return;
  int64_t bytes = getByteSize(gemm.type);
  int64_t leftBytes = gemm.taps ? gemm.inner / getGrain(gemm.type) /
                                      kind.numTaps * gemm.taps->planeStep
                                : gemm.rows * gemm.inner * bytes;
  calls.push_back(
      {kernel,
       {{gemm.result, gemm.rows * gemm.columns * getByteSize(gemm.sumType)},
        {gemm.left, leftBytes},
        {gemm.weights, gemm.inner * gemm.columns * bytes}},
       worker::getGemmWork(kind, getSizes(gemm))});
  if (gemm.bias)
    calls.back().operands.push_back(
        {*gemm.bias, gemm.columns * getByteSize(gemm.sumType)});
}

void KernelCompiler::appendCalls(const RowUpdate &update,
                                 planner::Calls &calls) {
  UpdateKind kind = getUpdateKind(update);
  const CompiledKernel *kernel = impl->updates.get(kind, [&] {
    return impl->backend.compile(
        createUpdateKernel(impl->getLocation("update"), kind));
  });
  if (kernel)
    calls.push_back(getUpdateCall(update, *kernel));
}

worker::KernelOp KernelCompiler::getSource(const CompiledKernel *kernel) const {
  return impl->backend.getSource(kernel);
}

LogicalResult KernelCompiler::getStatus() const {
  return failure(impl->backend.hasFailed());
}
