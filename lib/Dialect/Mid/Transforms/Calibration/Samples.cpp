//===- Samples.cpp - Reads the data that calibration runs on --------------===//

#include "Samples.h"

#include "tile/HostData/TensorFiles.h"
#include "tile/Support/Error.h"

#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

namespace {
struct NeededValue {
  Value value;
  std::string name;
  /// What numpy.savez calls an input that it was given by position.
  std::string alias;
};
} // namespace

static bool isElided(ConstantOp constant) {
  auto resource =
      dyn_cast_or_null<DenseResourceElementsAttr>(constant.getValueAttr());
  return resource ? !resource.getRawHandle().getBlob() : !constant.getValue();
}

static std::vector<NeededValue> findNeeded(func::FuncOp function) {
  std::vector<NeededValue> needed;
  int numInputs = 0;
  for (BlockArgument argument : function.getArguments()) {
    unsigned position = argument.getArgNumber();
    auto name = function.getArgAttrOfType<StringAttr>(
        position, MidDialect::NameAttrHelper::getNameStr());
    std::string alias =
        isParameter(argument) ? "" : "arr_" + std::to_string(numInputs++);
    if (!argument.use_empty())
      needed.push_back({argument,
                        name ? name.str() : "arg" + std::to_string(position),
                        alias});
  }
  function.walk([&](ConstantOp constant) {
    if (isElided(constant))
      needed.push_back({constant, constant.getName().str()});
  });
  return needed;
}

/// Refuses what the host would refuse to narrow when the program runs.
static llvm::Error checkCasts(Value value, const HostTensor &tensor) {
  for (Operation *user : value.getUsers()) {
    if (!isa<CastOp, StackOp, ViewOp>(user))
      continue;
    Value result = user->getResult(0);
    ScalarType type = describeValue(result).type;
    if (llvm::Error error = type == tensor.type ? checkCasts(result, tensor)
                                                : checkNarrowing(tensor, type))
      return error;
  }
  return llvm::Error::success();
}

/// Adds to `tensors` what the archive at `path` holds of the needed values.
static llvm::Error readArchive(StringRef path, ArrayRef<NeededValue> needed,
                               ValueTensors &tensors) {
  auto archive = TensorArchive::open(path);
  if (!archive)
    return archive.takeError();
  for (const auto &[value, name, alias] : needed) {
    StringRef key = (*archive)->contains(name) || alias.empty() ? name : alias;
    if (!(*archive)->contains(key))
      continue;
    llvm::Expected<HostTensor> given = (*archive)->read(key);
    if (!given)
      return given.takeError();
    HostTensor form = describeValue(value);
    HostTensor &tensor = tensors[value];
    llvm::Error error =
        conformTensor(*given, form.type, form.shape).moveInto(tensor);
    if (!error)
      error = checkCasts(value, tensor);
    if (error)
      return addContext(std::move(error), path + ": '" + key + "'");
  }
  return llvm::Error::success();
}

llvm::Expected<std::vector<ValueTensors>>
mid::readSamples(func::FuncOp function, ArrayRef<std::string> samples,
                 StringRef weights) {
  std::vector<NeededValue> needed = findNeeded(function);
  ValueTensors shared;
  if (!weights.empty())
    if (llvm::Error error = readArchive(weights, needed, shared))
      return error;
  std::vector<ValueTensors> all(samples.size(), shared);
  for (auto [path, tensors] : llvm::zip_equal(samples, all)) {
    if (llvm::Error error = readArchive(path, needed, tensors))
      return error;
    for (const NeededValue &input : needed)
      if (!tensors.contains(input.value))
        return makeError("neither {0} nor the weights give a value for '{1}'",
                         path, input.name);
  }
  return all;
}
