//===- Batches.cpp - Views of many like tensors ---------------------------===//

#include "tile/Target/Layout/Batches.h"

using namespace tile;

View tile::applyToEach(const View &view, int64_t count) {
  Shape source(view.getSourceShape());
  source.insert(source.begin(), count);
  View stacked(source);
  for (ViewStep step : view.getSteps()) {
    step.shape.insert(step.shape.begin(), count);
    if (step.kind == ViewStep::Kind::Linear) {
      for (LinearIndex &index : step.indices)
        index.coefficients.insert(index.coefficients.begin(), 0);
      step.indices.insert(step.indices.begin(),
                          {0, Index(step.shape.size(), 0)});
      step.indices.front().coefficients.front() = 1;
    }
    stacked.append(std::move(step));
  }
  return stacked;
}
