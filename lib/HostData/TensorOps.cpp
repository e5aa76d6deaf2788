//===- TensorOps.cpp - The steps of a recipe that have no body ------------===//

#include "tile/HostData/TensorOps.h"

#include "tile/HostData/Packing.h"
#include "tile/Target/Layout/Digits.h"
#include "tile/Target/Layout/FloatFormats.h"

#include <cstring>

using namespace tile;

HostTensor tile::applyView(const HostTensor &tensor, const View &view,
                           ScalarType type) {
  ArrayRef<ViewStep> steps = view.getSteps();
  if (type == tensor.type && tensor.size() == getNumElements(view.getShape()) &&
      llvm::all_of(steps, [](const ViewStep &step) {
        return step.kind == ViewStep::Kind::Reshape;
      }))
    return {type, Shape(view.getShape()), tensor.bytes, tensor.owner};

  constexpr int64_t kTasks = 8;
  Binding binding{.hostType = tensor.type, .view = view, .deviceType = type};
  if (view.getShape().empty())
    binding.view.reshape({1});
  for (int64_t extent : binding.view.getShape())
    binding.layout.dims.push_back(
        Partition::deal(extent, binding.layout.dims.empty() ? kTasks : 1));
  return HostTensor::own(type, view.getShape(),
                         llvm::cantFail(pack(binding, tensor)).bytes);
}

HostTensor tile::keep(const HostTensor &tensor) {
  return tensor.owner ? tensor
                      : HostTensor::own(tensor.type, tensor.shape,
                                        tensor.bytes.vec(), tensor.kind);
}

HostTensor tile::gatherRows(const HostTensor &table,
                            const HostTensor &indices) {
  size_t rowBytes = table.bytes.size() / table.shape.front();
  std::vector<uint8_t> bytes(indices.size() * rowBytes);
  for (int64_t row = 0; row < indices.size(); ++row)
    if (int64_t index = indices.getInteger(row);
        index >= 0 && index < table.shape.front())
      llvm::copy(table.bytes.slice(index * rowBytes, rowBytes),
                 &bytes[row * rowBytes]);
  return HostTensor::own(table.type, {indices.size(), table.shape.back()},
                         std::move(bytes));
}

bool Factor::hasRows(const Strides &positions, int64_t width) {
  Boundaries boundaries(positions.size());
  return boundaries.add(positions.getBoundaries()) && boundaries.add({width});
}

namespace {
/// Reads the rows of a factor.
struct RowReader {
  RowReader(const Factor &factor, int64_t width)
      : positions(factor.positions), elements(factor.tensor.size()) {
    for (auto [position, element] : llvm::enumerate(elements))
      element = factor.tensor.getReal(position);
    for (int64_t column = 0; column < width; ++column)
      columns.push_back(getValueAt(positions, column) - positions.offset);
  }

  const double *getRow(int64_t row) const {
    return &elements[getValueAt(positions, row * std::ssize(columns))];
  }

  Strides positions;
  std::vector<double> elements;
  /// How far each element of a row lies from its first.
  std::vector<int64_t> columns;
};
} // namespace

HostTensor tile::contractRows(const Factor &lhs, const Factor &rhs,
                              int64_t width, ScalarType type) {
  RowReader left(lhs, width), right(rhs, width);
  int64_t rows = lhs.positions.size() / width, size = getByteSize(type);
  std::vector<uint8_t> bytes(rows * size);
  forEachChunk(rows, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const double *first = left.getRow(row), *second = right.getRow(row);
      double sum = 0;
      for (int64_t column = 0; column < width; ++column)
        sum += first[left.columns[column]] * second[right.columns[column]];
      if (type == ScalarType::F64)
        std::memcpy(&bytes[row * size], &sum, size);
      else
        encodeFloats(type, narrowFor(type, sum), &bytes[row * size]);
    }
  });
  return HostTensor::own(type, rows, std::move(bytes));
}

HostTensor tile::makeIota(const Strides &values, ScalarType type,
                          ArrayRef<int64_t> shape) {
  int64_t size = getByteSize(type);
  std::vector<uint8_t> bytes(values.size() * size);
  forEachChunk(values.size(), [&](int64_t begin, int64_t end) {
    for (int64_t position = begin; position < end; ++position) {
      int64_t value = getValueAt(values, position);
      std::memcpy(&bytes[position * size], &value, size);
    }
  });
  return HostTensor::own(type, shape, std::move(bytes));
}
