//===- Limits.cpp - Bounds on the numbers in a program --------------------===//

#include "tile/Target/Layout/Limits.h"

#include "tile/Support/Error.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace tile;

bool tile::isValidShape(ArrayRef<int64_t> shape) {
  int64_t elements = 1;
  return llvm::all_of(shape, [&](int64_t extent) {
    return extent > 0 && !llvm::MulOverflow(elements, extent, elements) &&
           elements <= kMaxElements;
  });
}

/// Whether no term or partial sum of `index` over `shape` can overflow.
static bool isBounded(const LinearIndex &index, ArrayRef<int64_t> shape) {
  auto isSmall = [](__int128 value) {
    return -kMaxElements <= value && value <= kMaxElements;
  };
  __int128 low = index.offset, high = index.offset;
  for (auto [coefficient, extent] : llvm::zip(index.coefficients, shape))
    (coefficient < 0 ? low : high) += __int128{coefficient} * (extent - 1);
  return isSmall(low) && isSmall(high);
}

llvm::Expected<View> tile::getCheckedView(ArrayRef<int64_t> source,
                                          ArrayRef<ViewStep> steps) {
  // An empty tensor can only be seen as it is.
  Shape filled(source);
  if (steps.empty())
    llvm::replace(filled, 0, 1);
  if (!isValidShape(filled) || !llvm::all_of(steps, [](const ViewStep &step) {
        return isValidShape(step.shape);
      }))
    return makeError("each shape of a view needs from 1 to {0} elements",
                     kMaxElements);
  View view(source);
  for (auto [number, step] : llvm::enumerate(steps)) {
    if (!view.canAppend(step))
      return makeError("step {0} does not apply to a tensor of shape [{1}]",
                       number, llvm::iterator_range(view.getShape()));
    for (const LinearIndex &index : step.indices)
      if (!isBounded(index, step.shape))
        return makeError("step {0} reaches an index beyond {1}", number,
                         kMaxElements);
    view.append(step);
  }
  return view;
}
