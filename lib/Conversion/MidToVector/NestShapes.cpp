//===- NestShapes.cpp - Between mid.nest and its plain shape --------------===//

#include "tile/Conversion/MidToVector/NestShapes.h"

using namespace mlir;
using namespace tile;
using namespace tile::vectorizer;

static_assert(kDynamic == ShapedType::kDynamic);

NestShape tile::getNestShape(mid::NestOp op) {
  NestShape shape;
  shape.numParallel = op.getParallel();
  shape.trips.assign(shape.numParallel, kDynamic);
  llvm::append_range(shape.trips, op.getReductions());
  shape.lanes = op.getLanes();
  shape.lanesReduce = op.getReduced();
  shape.maskedLoop = op.getMasked();
  shape.isLong = op.getIsLong();
  for (mid::StreamAttr stream : op.getStreams())
    shape.streams.push_back({stream.getStart(), Index(stream.getSteps()),
                             static_cast<int>(stream.getGranule()),
                             stream.getGathered()});
  shape.numScalars = op.getScalarArguments().size();
  return shape;
}

mid::NestOp tile::createNest(OpBuilder &builder, Location location,
                             const NestShape &shape, size_t numOutputs,
                             size_t numInputs,
                             ArrayRef<Attribute> initialValues) {
  MLIRContext *context = builder.getContext();
  auto getStreams = [&](ArrayRef<StreamShape> streams) {
    return mid::StreamsAttr::get(
        context, llvm::map_to_vector(streams, [&](const StreamShape &stream) {
          return mid::StreamAttr::get(context, stream.start, stream.steps,
                                      stream.granule, stream.gathered);
        }));
  };
  ArrayRef<StreamShape> streams = shape.streams;
  ArrayRef<StreamShape> counters = streams.drop_front(numOutputs + numInputs);
  return mid::NestOp::create(
      builder, location, shape.numParallel,
      ArrayRef(shape.trips).drop_front(shape.numParallel), shape.lanes,
      shape.lanesReduce,
      shape.maskedLoop ? builder.getI32IntegerAttr(*shape.maskedLoop) : nullptr,
      shape.isLong, getStreams(streams.take_front(numOutputs)),
      getStreams(streams.slice(numOutputs, numInputs)),
      counters.empty() ? nullptr : getStreams(counters),
      initialValues.empty() ? nullptr : builder.getArrayAttr(initialValues));
}
