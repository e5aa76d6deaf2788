//===- Passes.cpp - The parts of a call's tensors -------------------------===//

#include "Passes.h"

#include "tile/Support/Error.h"

#include "llvm/ADT/Sequence.h"

using namespace tile;

/// Calls `visit` for each run of bytes that a pass has of a tensor, with its
/// offsets in the whole tensor and in the pass's.
static void forEachRun(
    const BatchPasses &passes, const Binding &binding, size_t dim, int64_t pass,
    function_ref<void(size_t inWhole, size_t inPart, size_t size)> visit) {
  ArrayRef<int64_t> shape = binding.getHostShape();
  int64_t slice = getNumElements(shape.drop_front(dim)) / passes.part *
                  getByteSize(binding.hostType);
  for (int64_t outer : llvm::seq(getNumElements(shape.take_front(dim))))
    visit((outer * passes.whole + passes.getFirstSlice(pass)) * slice,
          outer * passes.part * slice, passes.part * slice);
}

llvm::Expected<PackedFile> tile::packPasses(const BatchPasses &passes,
                                            const Binding &binding,
                                            const HostTensor &tensor) {
  std::optional<size_t> dim =
      BatchPasses::findDim(passes.arguments, binding.position);
  if (!dim)
    return pack(binding, tensor);

  std::vector<uint8_t> bytes(tensor.bytes.size() / passes.whole * passes.part);
  HostTensor part{tensor.type, Shape(binding.getHostShape()), bytes, nullptr,
                  tensor.kind};
  PackedFile all{.vanished = true};
  for (int64_t pass : llvm::seq(passes.getCount())) {
    forEachRun(passes, binding, *dim, pass,
               [&](size_t inWhole, size_t inPart, size_t size) {
                 llvm::copy(tensor.bytes.slice(inWhole, size), &bytes[inPart]);
               });
    llvm::Expected<PackedFile> file = pack(binding, part);
    if (!file)
      return addContext(file.takeError(), "pass " + llvm::Twine(pass));
    llvm::append_range(all.bytes, file->bytes);
    all.saturated += file->saturated;
    all.vanished &= file->vanished;
  }
  return all;
}

llvm::Error tile::unpackPasses(const Package &package, const Driver &driver,
                               size_t output,
                               MutableArrayRef<uint8_t> elements) {
  const BatchPasses &passes = package.passes;
  const Binding &binding = package.outputs[output];
  std::optional<size_t> dim =
      BatchPasses::findDim(passes.results, binding.position);
  if (!dim)
    return unpack(binding, driver.readOutput(output), elements);

  std::vector<uint8_t> part(elements.size() / passes.whole * passes.part);
  for (int64_t pass : llvm::seq(passes.getCount())) {
    // Another binding may have given the elements that this one leaves out.
    forEachRun(passes, binding, *dim, pass,
               [&](size_t inWhole, size_t inPart, size_t size) {
                 llvm::copy(elements.slice(inWhole, size), &part[inPart]);
               });
    if (llvm::Error error =
            unpack(binding, driver.readOutput(output, pass), part))
      return error;
    forEachRun(passes, binding, *dim, pass,
               [&](size_t inWhole, size_t inPart, size_t size) {
                 std::copy_n(&part[inPart], size, &elements[inWhole]);
               });
  }
  return llvm::Error::success();
}
