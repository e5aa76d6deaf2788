//===- Window.cpp - A window that slides over an image --------------------===//

#include "tile/Target/Layout/Window.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace tile;

std::pair<int64_t, int64_t> WindowAxis::getTapsInside(int64_t output) const {
  auto findTap = [&](int64_t input) {
    return std::clamp<int64_t>(
        llvm::divideCeilSigned(input + padding - output * stride, dilation), 0,
        taps);
  };
  return {findTap(0), findTap(inputs)};
}

bool WindowAxis::alwaysMeetsInput() const {
  auto meets = [&](int64_t output) {
    auto [first, end] = getTapsInside(output);
    return first < end;
  };
  // Between the ends, only taps that are far apart can step over the input.
  return meets(0) && meets(outputs - 1) &&
         (dilation <= inputs || taps == 1 || outputs <= 2);
}

Shape Window::get(int64_t WindowAxis::*field) const {
  return llvm::map_to_vector<6>(axes, std::mem_fn(field));
}

ViewStep tile::makeStep(ArrayRef<int64_t> shape,
                        ArrayRef<SparseIndex> indices) {
  ViewStep step{ViewStep::Kind::Linear, Shape(shape), {}};
  for (const auto &[offset, terms] : indices) {
    step.indices.push_back({offset, Index(shape.size(), 0)});
    for (auto [dim, coefficient] : terms)
      step.indices.back().coefficients[dim] = coefficient;
  }
  return step;
}

Shape Window::getImages(int64_t WindowAxis::*extent, int64_t batch,
                        int64_t channels) const {
  Shape images = {batch};
  images.append(get(extent));
  images.push_back(channels);
  return images;
}

View Window::getPatches(int64_t batch, int64_t channels) const {
  Shape shape = {batch};
  shape.append(get(&WindowAxis::outputs));
  SmallVector<SparseIndex> reads = {{0, {{0, 1}}}};
  for (auto [number, axis] : llvm::enumerate(axes)) {
    reads.push_back(
        {-axis.padding,
         {{number + 1, axis.stride}, {shape.size(), axis.dilation}}});
    shape.push_back(axis.taps);
  }
  reads.push_back({0, {{shape.size(), 1}}});
  shape.push_back(channels);
  return View(getImages(&WindowAxis::inputs, batch, channels))
      .append(makeStep(shape, reads))
      .reshape({batch * countOutputs(), countTaps() * channels});
}
