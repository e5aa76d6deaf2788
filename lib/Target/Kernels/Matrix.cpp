//===- Matrix.cpp - Rows of a matrix in a tile's memory -------------------===//

#include "Matrix.h"

using namespace tile;
using namespace tile::kernels;

constexpr int64_t kGrainBytes = getGrain(ScalarType::I8);

int64_t Matrix::getBytes() const {
  return rows * roundUp(columns * getByteSize(type), left ? kGrainBytes : 1);
}

KernelOperand Matrix::asOutput(StringRef name) const {
  return output(name, getBytes());
}

Floats Matrix::readRow(const uint8_t *data, int64_t row) const {
  int64_t bytes = columns * getByteSize(type);
  if (!left)
    return load(type, data + row * bytes, columns, fp8Scale);
  SmallVector<uint8_t, 4096> elements;
  elements.resize_for_overwrite(roundUp(bytes, kGrainBytes));
  for (int64_t at = 0; at < bytes; at += kGrainBytes)
    std::memcpy(&elements[at], data + at * rows + row * kGrainBytes,
                kGrainBytes);
  return load(type, elements.data(), columns, fp8Scale);
}

int64_t Matrix::writeRow(uint8_t *data, int64_t row,
                         ArrayRef<float> values) const {
  int64_t bytes = columns * getByteSize(type);
  if (!left)
    return encodeFloats(type, values, data + row * bytes, fp8Scale);
  SmallVector<uint8_t, 4096> elements;
  elements.resize_for_overwrite(bytes);
  int64_t saturated = encodeFloats(type, values, elements.data(), fp8Scale);
  for (int64_t at = 0; at < bytes; at += kGrainBytes)
    std::memcpy(data + at * rows + row * kGrainBytes, &elements[at],
                std::min(kGrainBytes, bytes - at));
  return saturated;
}
