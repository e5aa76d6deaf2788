//===- AssertIndices.cpp - Asserts that computed indices are in range -----===//

#include "Loops/CountedLoops.h"
#include "Loops/CounterUses.h"
#include "Rewriting.h"

#include "tile/Frontend/UseConditions.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

namespace tile::frontend {
#define GEN_PASS_DEF_ASSERTINDICESPASS
#include "tile/Frontend/Passes.h.inc"
} // namespace tile::frontend

using namespace mlir;
using namespace tile;
using namespace tile::frontend;

namespace {
/// Asserts the indices of one op.
class Asserter {
public:
  Asserter(Operation *op, Value isUsed) : op(op), isUsed(isUsed) {}

  void assertElement(Value tensor, ValueRange indices);
  void assertSlice(Value tensor);

private:
  void assertBelow(OpBuilder &builder, Value index, Value limit,
                   const Twine &message);

  Operation *op;
  Value isUsed;
};
} // namespace

void Asserter::assertBelow(OpBuilder &builder, Value index, Value limit,
                           const Twine &message) {
  Value inside = builder.createOrFold<arith::CmpIOp>(
      op->getLoc(), arith::CmpIPredicate::ult, index, limit);
  if (matchPattern(inside, m_One()))
    return;
  inside = UseConditions::excuse(builder, inside, isUsed);
  cf::AssertOp::create(builder, op->getLoc(), inside, message.str());
}

static std::string describeDimension(Value tensor, int64_t dim) {
  std::string text;
  llvm::raw_string_ostream(text)
      << "dimension " << dim << " of " << tensor.getType();
  return text;
}

void Asserter::assertElement(Value tensor, ValueRange indices) {
  for (auto [dim, index] : llvm::enumerate(indices)) {
    OpBuilder builder(op);
    assertBelow(builder, index,
                builder.createOrFold<tensor::DimOp>(op->getLoc(), tensor, dim),
                "an index is outside " + describeDimension(tensor, dim));
  }
}

void Asserter::assertSlice(Value tensor) {
  auto slice = cast<OffsetSizeAndStrideOpInterface>(op);
  for (auto [dim, offset, size, stride] :
       llvm::enumerate(slice.getMixedOffsets(), slice.getMixedSizes(),
                       slice.getMixedStrides())) {
    if ((!isa<Value>(offset) && !isa<Value>(stride)) || isZeroInteger(size))
      continue;
    ImplicitLocOpBuilder builder(op->getLoc(), op);
    auto get = [&](OpFoldResult value) {
      return getValueOrCreateConstantIndexOp(builder, op->getLoc(), value);
    };
    auto subtract = [&](Value lhs, Value rhs) {
      return builder.createOrFold<arith::SubIOp>(lhs, rhs);
    };
    // The lowest index must leave room for the others, in either direction.
    Value zero = get(builder.getIndexAttr(0));
    Value travel = builder.createOrFold<arith::MulIOp>(
        subtract(get(size), get(builder.getIndexAttr(1))), get(stride));
    Value back = builder.createOrFold<arith::MinSIOp>(travel, zero);
    Value ahead = builder.createOrFold<arith::MaxSIOp>(travel, zero);
    Value room = subtract(builder.createOrFold<tensor::DimOp>(tensor, dim),
                          subtract(ahead, back));
    assertBelow(builder, builder.createOrFold<arith::AddIOp>(get(offset), back),
                builder.createOrFold<arith::MaxSIOp>(room, zero),
                "a slice reaches outside " + describeDimension(tensor, dim));
  }
}

/// Whether upstream would fold the read `op` without a look at its indices.
static bool mayBeFolded(Operation *op) {
  // A slice in a loop may be a member, which needs no check.
  if (!isa<tensor::ExtractOp>(op) &&
      (!isa<tensor::ExtractSliceOp>(op) ||
       op->getParentOfType<LoopLikeOpInterface>()))
    return false;
  Operation *source = op->getOperand(0).getDefiningOp();
  while (
      isa_and_present<linalg::BroadcastOp, linalg::TransposeOp, tensor::CastOp,
                      tensor::CollapseShapeOp, tensor::ExpandShapeOp,
                      tensor::ExtractSliceOp, tensor::ReshapeOp>(source))
    source = source->getOperand(0).getDefiningOp();
  SplatElementsAttr splat;
  return source &&
         (isa<linalg::FillOp, tensor::GenerateOp, tensor::SplatOp>(source) ||
          matchPattern(source, m_Constant(&splat)));
}

namespace {
struct AssertIndices : frontend::impl::AssertIndicesPassBase<AssertIndices> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    Base::getDependentDialects(registry);
    registry.insert<cf::ControlFlowDialect>();
  }

  void runOnOperation() override {
    // These are known to be in range, and their loop needs no counter.
    DenseSet<Operation *> members;
    getOperation().walk([&](scf::ForOp loop) {
      if (onlyFoldable || !getTrips(loop))
        return;
      CounterUses uses(loop);
      for (const MemberSlice &member : uses.getMembers())
        members.insert(member.slice);
    });

    SmallVector<Operation *> accesses;
    getOperation().walk([&](Operation *op) {
      if (isa<tensor::ExtractOp, tensor::InsertOp, tensor::ExtractSliceOp,
              tensor::InsertSliceOp>(op) &&
          !members.contains(op) && !op->hasAttr(kSpeculatedAttrName) &&
          !op->use_empty() && (!onlyFoldable || mayBeFolded(op)))
        accesses.push_back(op);
    });
    // An assertion would count as a use of the index that another read gave.
    UseConditions conditions;
    auto uses = llvm::map_to_vector(accesses, [&](Operation *op) {
      return isa<tensor::ExtractOp>(op) ? conditions.get(op->getResult(0))
                                        : nullptr;
    });

    for (auto [op, isUsed] : llvm::zip_equal(accesses, uses)) {
      Asserter asserter(op, isUsed);
      TypeSwitch<Operation *>(op)
          .Case([&](tensor::ExtractOp read) {
            asserter.assertElement(read.getTensor(), read.getIndices());
          })
          .Case([&](tensor::InsertOp write) {
            asserter.assertElement(write.getDest(), write.getIndices());
          })
          .Case([&](tensor::ExtractSliceOp read) {
            asserter.assertSlice(read.getSource());
          })
          .Case([&](tensor::InsertSliceOp write) {
            asserter.assertSlice(write.getDest());
          });
    }
  }
};
} // namespace
