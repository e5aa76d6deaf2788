//===- ChannelOrder.cpp - Channels first, or last -------------------------===//

#include "tile/Target/Layout/ChannelOrder.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

using namespace tile;

/// `view` without the reshapes at its end.
static View dropReshapes(const View &view) {
  ArrayRef<ViewStep> steps = view.getSteps();
  while (!steps.empty() && steps.back().kind == ViewStep::Kind::Reshape)
    steps = steps.drop_back();
  View shorter(view.getSourceShape());
  for (const ViewStep &step : steps)
    shorter.append(step);
  return shorter;
}

/// How a step along `dim` of the view's result moves in its source. Padding may
/// hide that, so this looks at both ends and in the middle.
static std::optional<Index> traceStep(const View &view, size_t dim) {
  ArrayRef<int64_t> shape = view.getShape();
  for (int halves : {0, 1, 2}) {
    Line line{{}, Index(shape.size(), 0), 2};
    for (auto [own, extent] : llvm::enumerate(shape))
      line.start.push_back((extent - 1 - (own == dim)) * halves / 2);
    line.step[dim] = 1;
    if (view.traceToSource(line) && line.length == 2)
      return line.step;
  }
  return std::nullopt;
}

std::optional<ChannelOrder> ChannelOrder::ofResult(const View &view) {
  View linear = dropReshapes(view);
  ArrayRef<int64_t> shape = linear.getShape();
  for (size_t dim : llvm::reverse(llvm::seq(shape.size()))) {
    std::optional<Index> step =
        shape[dim] > 1 ? traceStep(linear, dim) : std::nullopt;
    if (!step || linearize(*step, view.getSourceShape()) != 1)
      continue;
    ChannelOrder order{getNumElements(shape.take_front(dim)), shape[dim],
                       getNumElements(shape.drop_front(dim + 1))};
    return order.pixels > 1 ? std::optional(order) : std::nullopt;
  }
  return std::nullopt;
}

std::optional<ChannelOrder> ChannelOrder::ofSource(const View &view) {
  View linear = dropReshapes(view);
  ArrayRef<int64_t> shape = linear.getShape(), source = view.getSourceShape();
  while (!shape.empty() && shape.back() == 1)
    shape = shape.drop_back();
  std::optional<Index> step =
      shape.empty() ? std::nullopt : traceStep(linear, shape.size() - 1);
  if (!step)
    return std::nullopt;
  int64_t pixels = linearize(*step, source), channels = shape.back();
  // The view may read only some of the channels.
  if (const int64_t *moved = llvm::find(*step, 1); moved != step->end())
    channels = source[moved - step->begin()];
  int64_t size = getNumElements(source);
  if (pixels <= 1 || size % (channels * pixels) != 0)
    return std::nullopt;
  return ChannelOrder{size / (channels * pixels), channels, pixels};
}
