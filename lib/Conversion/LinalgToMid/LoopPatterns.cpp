//===- LoopPatterns.cpp - Loops, in the forms that the frontend leaves ----===//

#include "Import.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace tile;

namespace {

/// The counter of such a loop only takes members.
struct ConvertFor : OpConversionPattern<scf::ForOp> {
  using OpConversionPattern::OpConversionPattern;

  LogicalResult
  matchAndRewrite(scf::ForOp loop, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    SmallVector<tensor::ExtractSliceOp> slices;
    SmallVector<Value> sequences;
    for (auto slice : loop.getBody()->getOps<tensor::ExtractSliceOp>()) {
      if (!llvm::is_contained(slice.getOffsets(), loop.getInductionVar()))
        continue;
      slices.push_back(slice);
      sequences.push_back(rewriter.getRemappedValue(slice.getSource()));
    }
    auto trips =
        cast<IntegerAttr>(mid::Elements(adaptor.getUpperBound()).getNumber());
    auto repeat = mid::RepeatOp::create(rewriter, loop.getLoc(), trips.getInt(),
                                        adaptor.getInitArgs(), sequences);

    rewriter.setInsertionPointToStart(repeat.getBody());
    for (auto [slice, member] :
         llvm::zip_equal(slices, repeat.getMemberArguments()))
      rewriter.replaceOp(slice, mid::FlatBuilder(rewriter, slice.getLoc())
                                    .reshape(member, mid::getShapeOf(slice)));
    // Nothing reads the counter now, so any value can stand for it.
    SmallVector<Value> arguments = {adaptor.getLowerBound()};
    llvm::append_range(arguments, repeat.getCarriedArguments());
    rewriter.mergeBlocks(loop.getBody(), repeat.getBody(), arguments);
    rewriter.replaceOp(loop, repeat);
    return success();
  }
};

/// Such a loop carries its condition first.
struct ConvertWhile : OpConversionPattern<scf::WhileOp> {
  ConvertWhile(const TypeConverter &converter, MLIRContext *context,
               int64_t maxTrips)
      : OpConversionPattern(converter, context), maxTrips(maxTrips) {}

  int64_t maxTrips;

  LogicalResult
  matchAndRewrite(scf::WhileOp loop, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    auto repeat = mid::RepeatOp::create(rewriter, loop.getLoc(), maxTrips,
                                        adaptor.getInits(), ValueRange());
    repeat.setConditional(true);
    rewriter.mergeBlocks(loop.getAfterBody(), repeat.getBody(),
                         repeat.getCarriedArguments());
    Value hasEnded = mid::FlatBuilder(rewriter, loop.getLoc())
                         .apply<arith::XOrIOp>(repeat.getResult(0), -1);
    mid::AssertOp::create(
        rewriter, loop.getLoc(), hasEnded,
        llvm::formatv("the loop has not ended after {0} trips; tile-compile "
                      "--max-trips allows more",
                      maxTrips)
            .str());
    rewriter.replaceOp(loop, repeat);
    return success();
  }
};

struct ConvertYield : OpConversionPattern<scf::YieldOp> {
  using OpConversionPattern::OpConversionPattern;

  LogicalResult
  matchAndRewrite(scf::YieldOp yield, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    rewriter.replaceOpWithNewOp<mid::YieldOp>(yield, adaptor.getResults());
    return success();
  }
};

} // namespace

void importer::populateLoopPatterns(const TypeConverter &converter,
                                    RewritePatternSet &patterns,
                                    int64_t maxTrips) {
  patterns.add<ConvertFor, ConvertYield>(converter, patterns.getContext());
  patterns.add<ConvertWhile>(converter, patterns.getContext(), maxTrips);
}
