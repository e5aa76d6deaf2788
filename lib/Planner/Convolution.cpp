//===- Convolution.cpp - How a convolution is dealt to the tiles ----------===//
//
// Boxes of pixels would waste no rows on the padding, but would need a launch
// for each line, which costs as much as 37 rows. So tiles get stretches.
//
//===----------------------------------------------------------------------===//

#include "tile/Planner/Convolution.h"

#include "tile/Target/Machine/Machine.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace tile;
using namespace tile::planner;
using llvm::divideCeilSigned;

/// What one load of the kernel takes, and a panel.
static constexpr int kWordBytes = 8, kPanelBytes = 32;
/// The kernel's strides reach no further from one row to the next.
static constexpr int64_t kLongestStepBytes = 512;

//===----------------------------------------------------------------------===//
// The sequence
//===----------------------------------------------------------------------===//

/// The rows that a line of `axis` takes beyond its outputs. Its padding at the
/// end may be that at the start of the next line.
static int64_t countSpareRows(const WindowAxis &axis) {
  int64_t spare = axis.getReach() / axis.stride;
  int64_t after =
      (axis.outputs + spare) * axis.stride - axis.padding - axis.inputs;
  return spare - std::clamp<int64_t>(
                     std::min(axis.padding, after) / axis.stride, 0, spare);
}

PixelSequence::PixelSequence(const Convolution &convolution,
                             Threading threading)
    : convolution(convolution), threading(threading) {
  ArrayRef<WindowAxis> window = convolution.window.axes;
  for (auto [number, axis] : llvm::enumerate(window)) {
    int64_t pitch = axis.outputs + countSpareRows(axis);
    int64_t shift = std::gcd(axis.stride, axis.dilation);
    if (threading.apart >> number & 1)
      axes.push_back({axis.outputs, 1, axis.taps, axis.dilation});
    else if (number + 1 == window.size())
      axes.push_back({pitch, axis.stride, 1, 0});
    else
      // Lines that a stride skips lie in other copies.
      axes.push_back({pitch, 1,
                      std::min(axis.stride - 1, axis.getReach()) / shift + 1,
                      shift});
  }
  for (size_t axis = axes.size() - 1; axis > 0; --axis)
    axes[axis - 1].place =
        axes[axis].place * axes[axis].pitch * axes[axis].step;
}

SmallVector<Threading>
PixelSequence::getThreadings(const Convolution &convolution) {
  ArrayRef<WindowAxis> axes = convolution.window.axes;
  const WindowAxis &last = axes.back();
  int bytes = getByteSize(convolution.type), panel = kPanelBytes / bytes;
  SmallVector<Threading> threadings;
  // The results of products come in grains of 16, whatever their type.
  for (int grain = std::max(panel, kPanelColumns); grain * bytes >= kWordBytes;
       grain /= 2) {
    int fold = panel / grain;
    // Some taps are then read twice, once with a weight of zero. That would
    // turn an infinity of F32 into NaN.
    bool mayFold = fold > 1 && last.dilation == 1 && fold <= last.taps &&
                   (last.taps % fold == 0 || bytes < 4);
    if (grain < kPanelColumns && fold > 1 &&
        convolution.channels % (2 * grain) == 0)
      break;
    if ((fold > 1 && !mayFold) || (fold == 0 && convolution.channels <= panel))
      continue;
    for (unsigned apart : llvm::seq(1U << axes.size())) {
      bool isLastApart = apart >> (axes.size() - 1);
      bool isUseless =
          llvm::any_of(llvm::enumerate(axes.drop_back()), [&](auto axis) {
            return apart >> axis.index() & 1 && axis.value().taps == 1;
          });
      if (!isUseless &&
          (isLastApart ? fold <= 1
                       : last.stride * grain * bytes <= kLongestStepBytes))
        threadings.push_back({grain, apart});
    }
  }
  return threadings;
}

int64_t PixelSequence::getFold() const {
  return std::max(1, tile::getGrain(convolution.type) / threading.grain);
}

int64_t PixelSequence::getNumRows() const {
  int64_t last = convolution.batch - 1;
  for (auto [axis, own] : llvm::zip_equal(convolution.window.axes, axes))
    last = last * own.pitch + axis.outputs - 1;
  return last + 1;
}

int64_t PixelSequence::countOutputs(int64_t row) const {
  int64_t count = 0, outputs = 1;
  for (auto [axis, own] :
       llvm::reverse(llvm::zip_equal(convolution.window.axes, axes))) {
    int64_t digit = row % own.pitch;
    count =
        digit < axis.outputs ? count + digit * outputs : axis.outputs * outputs;
    outputs *= axis.outputs;
    row /= own.pitch;
  }
  return std::min(count + row * outputs, convolution.batch * outputs);
}

std::pair<int64_t, int64_t> PixelSequence::locate(size_t number,
                                                  int64_t tap) const {
  const WindowAxis &axis = convolution.window.axes[number];
  int64_t distance = tap * axis.dilation;
  if (threading.apart >> number & 1)
    return {tap, 0};
  if (number + 1 == axes.size())
    return {0, distance};
  return {distance % axis.stride / axes[number].shift,
          distance / axis.stride * axes[number].place};
}

int64_t PixelSequence::getLength(int64_t rows) const {
  int64_t length = (rows - 1) * getStep() + 1;
  for (auto [number, axis] : llvm::enumerate(convolution.window.axes))
    length += locate(number, axis.taps - 1).second;
  return length;
}

int64_t PixelSequence::countPixels(int64_t rows) const {
  int64_t pixels = getLength(rows);
  for (const Axis &axis : axes)
    pixels *= axis.copies;
  return pixels;
}

int64_t PixelSequence::countTerms() const {
  const Window &window = convolution.window;
  int64_t taps = window.axes.back().taps;
  return window.countTaps() / taps * llvm::alignTo(taps, getFold()) *
         threading.grain;
}

Index PixelSequence::getOffsets(int64_t rows) const {
  Shape panels = convolution.window.get(&WindowAxis::taps);
  int64_t fold = getFold(), lastStart = panels.back() - fold;
  panels.back() = divideCeilSigned(panels.back(), fold);
  int64_t length = getLength(rows);
  Index offsets;
  for (int64_t panel : llvm::seq(getNumElements(panels))) {
    Index taps = delinearize(panel, panels);
    // The last panel of a line ends with its last tap, so that no pixel outside
    // the window can spoil the sum.
    taps.back() = std::min(taps.back() * fold, lastStart);
    int64_t copy = 0, pixel = 0;
    for (auto [number, tap] : llvm::enumerate(taps)) {
      auto [own, distance] = locate(number, tap);
      copy = copy * axes[number].copies + own;
      pixel += distance;
    }
    for (int part = 0; part < threading.grain;
         part += tile::getGrain(convolution.type))
      offsets.push_back((copy * length + pixel) * threading.grain + part);
  }
  return offsets;
}

//===----------------------------------------------------------------------===//
// Views
//===----------------------------------------------------------------------===//

View PixelSequence::getStretches(int64_t stretches, int64_t rows) const {
  const Window &window = convolution.window;
  int64_t batch = convolution.batch, groups = convolution.groups,
          channels = convolution.channels;
  size_t rank = axes.size();
  Shape images =
      window.getImages(&WindowAxis::inputs, batch, groups * channels);

  // [copies..., batch, lines..., channels]
  Shape padded = llvm::map_to_vector<6>(axes, std::mem_fn(&Axis::copies));
  int64_t copies = getNumElements(padded);
  padded.push_back(batch);
  SmallVector<SparseIndex> reads = {{0, {{rank, 1}}}};
  for (auto [number, axis, own] : llvm::enumerate(window.axes, axes)) {
    reads.push_back(
        {-axis.padding,
         {{number, own.shift}, {padded.size(), axis.stride / own.step}}});
    padded.push_back(own.pitch * own.step);
  }
  reads.push_back({0, {{padded.size(), 1}}});
  padded.push_back(groups * channels);

  int64_t pixels = getNumElements(ArrayRef(padded).slice(rank, rank + 1));
  return View(images)
      .append(makeStep(padded, reads))
      .reshape({copies, pixels, groups * channels})
      .append(makeStep({groups, stretches, copies, getLength(rows), channels},
                       {{0, {{2, 1}}},
                        {0, {{1, rows * getStep()}, {3, 1}}},
                        {0, {{0, channels}, {4, 1}}}}))
      .reshape({groups, stretches, countPixels(rows), channels});
}

View PixelSequence::getTerms() const {
  int64_t groups = convolution.groups, channels = convolution.channels,
          columns = convolution.columns, grain = threading.grain;
  Shape source = convolution.window.get(&WindowAxis::taps);
  int64_t taps = source.back(), lines = getNumElements(source) / taps;
  source.append({channels, groups * columns});
  View view(source);
  view.reshape({lines, taps, channels, groups * columns});

  // Zeros stand for the taps that the last panel of a line reads again.
  int64_t width = llvm::alignTo(taps, getFold());
  if (width != taps) {
    int64_t before = width - getFold(), half = std::max(before, taps - before);
    int64_t longer = half + width - taps;
    view.slice({0, before - half, 0, 0},
               {lines, 2 * half, channels, groups * columns})
        .reshape({2 * lines, half, channels, groups * columns})
        .slice({0, 0, 0, 0}, {2 * lines, longer, channels, groups * columns})
        .reshape({lines, 2 * longer, channels, groups * columns})
        .slice({0, half - before, 0, 0},
               {lines, width, channels, groups * columns});
  }
  int64_t planes = divideCeilSigned(channels, grain);
  return view
      .append(makeStep({groups, planes, lines, width, grain, columns},
                       {{0, {{2, 1}}},
                        {0, {{3, 1}}},
                        {0, {{1, grain}, {4, 1}}},
                        {0, {{0, columns}, {5, 1}}}}))
      .reshape({groups, planes * countTerms(), columns});
}

View PixelSequence::getOutputs(int64_t slices, int64_t rows) const {
  int64_t groups = convolution.groups, columns = convolution.columns;
  Shape lines = {convolution.batch};
  llvm::append_range(lines, llvm::map_range(axes, std::mem_fn(&Axis::pitch)));
  Shape shape = {slices, convolution.batch};
  shape.append(convolution.window.get(&WindowAxis::outputs));
  SparseIndex row;
  for (auto [number, stride] :
       llvm::enumerate(LinearIndex::position(lines).coefficients))
    row.terms.push_back({number + 1, stride});
  size_t group = shape.size();
  shape.append({groups, columns});
  return View({slices, groups, rows, columns})
      .append(makeStep(
          shape,
          {{0, {{0, 1}}}, {0, {{group, 1}}}, row, {0, {{group + 1, 1}}}}))
      .reshape({slices, convolution.batch * convolution.window.countOutputs(),
                groups * columns});
}

//===----------------------------------------------------------------------===//
// Forms and calls
//===----------------------------------------------------------------------===//

ConvolutionForms ConvolutionForms::get(const Partition &groups,
                                       const Partition &rows, int64_t pixels,
                                       Partition channels, Partition columns,
                                       int grain, ScalarType type,
                                       ScalarType sumType, int64_t step,
                                       Index offsets) {
  channels.pad = grain;
  columns.pad = kPanelColumns;
  auto singly = [](const Partition &dim) -> Partition {
    return {std::vector<int64_t>(dim.size(), 1), dim.tiles};
  };
  Partition terms{channels.extents, channels.tiles, getGrain(type)};
  for (int64_t &extent : terms.extents)
    extent = divideCeilSigned(extent, grain) * offsets.size() * terms.pad;

  ConvolutionForms forms{
      {{.dims = {groups, singly(rows), Partition::deal(pixels, 1), channels},
        .order = StorageOrder::left(grain),
        .replicas = columns.tiles},
       type},
      {{.dims = {groups, terms, columns},
        .order = StorageOrder::weight(terms.pad),
        .replicas = rows.tiles},
       type},
      {{.dims = {singly(channels), groups, rows, columns},
        .order = StorageOrder::left(kPanelColumns)},
       sumType},
      step,
      std::move(offsets)};
  for (Form *form : {&forms.input, &forms.weights, &forms.parts})
    form->layout.zeroPadding = form->layout.hasPadding();
  return forms;
}

/// The kernel's work for the first group of `shard`. It refers to `offsets`,
/// which this fills.
static Gemm getGemm(const ConvolutionForms &forms, const Shard &shard,
                    Index &offsets) {
  const Layout &input = forms.input.layout;
  int64_t bytes = getByteSize(forms.input.type);
  int64_t pixel = input.order.grain * bytes;
  for (int64_t offset : forms.offsets)
    offsets.push_back(offset * bytes);
  return {.type = forms.input.type,
          .rows = shard.padded[2],
          .inner = forms.weights.layout.dims[1].extents[shard.origin.front()],
          .columns = shard.padded.back(),
          .sumType = forms.parts.type,
          .taps = Taps{offsets, forms.step * pixel,
                       input.dims[2].extents.front() * pixel}};
}

bool ConvolutionForms::hasKernel(const KernelLibrary &library) const {
  Index bytes;
  Gemm gemm = getGemm(*this, parts.layout.getShard(0), bytes);
  int64_t room =
      gemm.taps->planeStep - (gemm.rows - 1) * gemm.taps->rowStep - kPanelBytes;
  return llvm::all_equal(parts.layout.dims[2].extents) &&
         gemm.rows % kNumWorkers == 0 && gemm.taps->rowStep % kWordBytes == 0 &&
         gemm.taps->planeStep % kWordBytes == 0 && bytes.front() == 0 &&
         llvm::all_of(bytes,
                      [&](int64_t offset) {
                        return offset >= 0 && offset <= room &&
                               offset % kWordBytes == 0;
                      }) &&
         library.hasKernel(gemm);
}

Calls ConvolutionForms::getCalls(KernelLibrary &library, int64_t shard,
                                 bool interleaved, int fp8Scale) const {
  Shard own = parts.layout.getShard(shard);
  Index bytes;
  Gemm gemm = getGemm(*this, own, bytes);
  gemm.interleaved = interleaved;
  gemm.fp8Scale = fp8Scale;
  int64_t planes = gemm.inner / getGrain(gemm.type) / offsets.size();
  Calls calls;
  for (int64_t group : llvm::seq(own.extents[1])) {
    gemm.result = {0,
                   group * gemm.rows * gemm.columns * getByteSize(parts.type)};
    gemm.left = {1, group * planes * gemm.taps->planeStep};
    gemm.weights = {2,
                    group * gemm.inner * gemm.columns * getByteSize(gemm.type)};
    library.appendCalls(gemm, calls);
  }
  return calls;
}
