//===- Packing.cpp - Between host tensors and packed files ----------------===//

#include "tile/HostData/Packing.h"

#include "tile/Support/Error.h"
#include "tile/Support/Parallel.h"
#include "tile/Target/Layout/FloatFormats.h"

#include <atomic>
#include <cfloat>
#include <cmath>

using namespace tile;

/// Converts from a binding's host type to its device type, or back. With
/// `saturated`, finite values stay finite, and those that had to be clamped for
/// it are counted there.
static llvm::Expected<HostTensor> convert(const HostTensor &tensor,
                                          ScalarType type, int fp8Scale,
                                          int64_t *saturated = nullptr) {
  if (tensor.type == type || !isFloat(tensor.type) || !isFloat(type))
    return convertTensor(tensor, type);
  float limit = type == ScalarType::F16 ? kLargestF16 : FLT_MAX;
  // The card's FP8 saturates as it is encoded.
  bool clamps =
      saturated && (type == ScalarType::F16 || type == ScalarType::F32);
  std::vector<uint8_t> bytes(tensor.size() * getByteSize(type));
  std::atomic<int64_t> count = 0;
  forEachChunk(tensor.size(), [&](int64_t begin, int64_t end) {
    std::vector<float> values(end - begin);
    if (tensor.type == ScalarType::F64)
      for (int64_t i = begin; i < end; ++i)
        values[i - begin] = narrowFor(type, tensor.getReal(i));
    else
      decodeFloats(tensor.type, &tensor.bytes[begin * getByteSize(tensor.type)],
                   values, fp8Scale);
    for (int64_t i = begin; i < end && clamps; ++i) {
      float &value = values[i - begin];
      if (std::fabs(value) > limit && !std::isinf(tensor.getReal(i))) {
        value = std::copysign(limit, value);
        ++count;
      }
    }
    count +=
        encodeFloats(type, values, &bytes[begin * getByteSize(type)], fp8Scale);
  });
  if (saturated)
    *saturated += count;
  return HostTensor::own(type, tensor.shape, std::move(bytes));
}

namespace {

/// Elements that are consecutive in the packed file and evenly spaced in the
/// host tensor.
struct Run {
  int64_t filePosition, hostPosition, hostStride, length;
};

/// The shards of a binding's packed file, member after member.
class FileMap {
public:
  explicit FileMap(const Binding &binding) : binding(binding) {
    for (int64_t number = 0; number < binding.layout.getNumShards(); ++number) {
      shards.push_back(binding.layout.getShard(number));
      starts.push_back(starts.back() + shards.back().size());
    }
  }

  size_t size() const { return shards.size() * binding.members; }

  /// Visits what is not padding in one shard of one member.
  template <typename Visit>
  void forEachRun(size_t number, Visit visit) const {
    int64_t member = number / shards.size();
    const Shard &shard = shards[number % shards.size()];
    int64_t base = member * starts.back() + starts[number % shards.size()];
    ArrayRef<int64_t> hostShape = binding.getHostShape();
    Line rest, traced;
    shard.forEachLine(0, shard.size(), [&](int64_t offset, const Line &line) {
      rest = line;
      if (binding.view.getShape().size() > binding.layout.getRank()) {
        rest.start.insert(rest.start.begin(), member);
        rest.step.insert(rest.step.begin(), 0);
      }
      for (; rest.length > 0; rest.dropFront(traced.length)) {
        traced = rest;
        if (binding.view.traceToSource(traced))
          visit(Run{base + offset, linearize(traced.start, hostShape),
                    linearize(traced.step, hostShape), traced.length});
        offset += traced.length;
      }
    });
  }

private:
  const Binding &binding;
  std::vector<Shard> shards;
  /// Where each shard of the first member starts, and where the last ends.
  std::vector<int64_t> starts = {0};
};

} // namespace

template <int Bytes>
static void copyStrided(const uint8_t *from, int64_t fromStride, uint8_t *to,
                        int64_t toStride, int64_t count) {
  for (int64_t i = 0; i < count; ++i)
    std::memcpy(to + i * toStride * Bytes, from + i * fromStride * Bytes,
                Bytes);
}

static auto getCopier(int bytes) {
  return bytes == 1   ? copyStrided<1>
         : bytes == 2 ? copyStrided<2>
         : bytes == 4 ? copyStrided<4>
                      : copyStrided<8>;
}

HostTensor tile::getData(const Binding &constant) {
  bool fills = std::ssize(constant.data) == getByteSize(constant.hostType);
  return {constant.hostType, fills ? Shape() : Shape(constant.getHostShape()),
          constant.data};
}

llvm::Error tile::checkConstants(const Package &package) {
  for (auto [bindings, role] : {std::pair(&package.weights, "constant '"),
                                std::pair(&package.state, "state '")})
    for (const Binding &binding : *bindings)
      if (!binding.data.empty() && !binding.slices.empty())
        if (llvm::Error error =
                checkNarrowing(getData(binding), binding.deviceType))
          return addContext(std::move(error), role + binding.name + "'");
  return llvm::Error::success();
}

llvm::Expected<PackedFile> tile::pack(const Binding &binding,
                                      const HostTensor &tensor) {
  if (llvm::Error error = checkNarrowing(tensor, binding.deviceType))
    return error;
  PackedFile file;
  llvm::Expected<HostTensor> narrow =
      convert(tensor, binding.deviceType, binding.fp8Scale,
              binding.isRoundedByModel ? nullptr : &file.saturated);
  if (!narrow)
    return narrow.takeError();
  file.vanished = hasVanished(tensor, *narrow);
  file.bytes.resize(binding.getFileSize());
  int bytes = getByteSize(binding.deviceType);
  auto copy = getCopier(bytes);
  bool fills = tensor.size() == 1;
  FileMap map(binding);
  parallelFor(0, map.size(), [&](size_t shard) {
    map.forEachRun(shard, [&](const Run &run) {
      copy(&narrow->bytes[fills ? 0 : run.hostPosition * bytes],
           fills ? 0 : run.hostStride, &file.bytes[run.filePosition * bytes], 1,
           run.length);
    });
  });
  // Only the packed elements matter, but the error names a place in the tensor.
  if (binding.mustBeFinite && binding.deviceType == ScalarType::F16 &&
      llvm::errorToBool(checkFinite(
          {ScalarType::F16, {std::ssize(file.bytes) / bytes}, file.bytes})))
    return checkFinite(*narrow);
  return file;
}

llvm::Error tile::unpack(const Binding &binding, ArrayRef<uint8_t> file,
                         MutableArrayRef<uint8_t> elements) {
  if (elements.empty())
    return llvm::Error::success();
  int64_t count = file.size() / getByteSize(binding.deviceType);
  llvm::Expected<HostTensor> wide = convert({binding.deviceType, {count}, file},
                                            binding.hostType, binding.fp8Scale);
  if (!wide)
    return wide.takeError();
  int bytes = getByteSize(binding.hostType);
  auto copy = getCopier(bytes);
  FileMap map(binding);
  for (size_t shard = 0; shard < map.size(); ++shard)
    map.forEachRun(shard, [&](const Run &run) {
      copy(&wide->bytes[run.filePosition * bytes], 1,
           &elements[run.hostPosition * bytes], run.hostStride, run.length);
    });
  return llvm::Error::success();
}
