//===- LoopBuilder.h - Builds the pieces of the attempt loop ----*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_OPHTOLOOPS_LOOPBUILDER_H
#define TILE_LIB_CONVERSION_OPHTOLOOPS_LOOPBUILDER_H

#include "tile/Conversion/OPHToLoops/LoopInterface.h"
#include "tile/Dialect/OPH/IR/OPHOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Builders.h"

namespace tile::oph {

/// The loop decodes an internal attempt with a table that has a row for each
/// template seam and coin: the four sites, the seam, the coin, and padding.
constexpr int64_t kSeamTableRows = 2 * kSeamsPerCarrier;
constexpr int64_t kSeamTableColumns = 8;

/// An element of a carrier's record, or, without an element, the record of a
/// plaquette or a glue seam.
struct Site {
  mlir::Value record;
  mlir::Value element;
};

/// One attempt, decoded.
struct Attempt {
  bool isOnScreen;
  mlir::Value position, coin;
  Site seam;
  std::array<Site, 2> ends, faces;
};

/// Declares the loop's function and builds accesses to its arguments.
class LoopBuilder : public mlir::ImplicitLocOpBuilder {
public:
  /// Leaves the insertion point inside the function, before its return.
  LoopBuilder(mlir::ModuleOp module, const LoopInterface &loop,
              const Sizes &sizes);

  mlir::Value getIndex(int64_t value);

  /// Returns `Op(value, constant)` in the type of `value`.
  template <typename Op>
  mlir::Value apply(mlir::Value value, int64_t constant) {
    return createOrFold<Op>(value, getConstant(value.getType(), constant));
  }
  mlir::Value compare(mlir::arith::CmpIPredicate predicate, mlir::Value value,
                      int64_t constant);

  /// Converts between integer and index types, extending with zeros.
  mlir::Value castUnsigned(mlir::Value value, mlir::Type type);
  /// Widens an integer: an i1 with zeros, any other with its sign.
  mlir::Value widen(mlir::Value value, mlir::Type type);

  /// Builds a branch that is laid out for a condition that rarely holds.
  void buildRareIf(mlir::Value condition, llvm::function_ref<void()> buildThen,
                   llvm::function_ref<void()> buildElse = nullptr);

  mlir::Value load(mlir::Value memory, mlir::ValueRange indices = {});
  void store(mlir::Value value, mlir::Value memory,
             mlir::ValueRange indices = {});
  void addTo(mlir::Value amount, mlir::Value memory,
             mlir::ValueRange indices = {});

  /// Returns a scalar that starts at 0 and that LLVM keeps in a register.
  mlir::Value makeVariable(mlir::Type type);

  /// Returns a copy in the scratch of a constant table; equal ones are shared.
  mlir::Value getTable(mlir::DenseElementsAttr contents);

  /// Returns `count` elements of `type`, from `offset` bytes into a record.
  mlir::Value view(const RecordArray &array, mlir::Value record, int64_t offset,
                   int64_t count, mlir::Type type);
  void prefetch(const RecordArray &array, mlir::Value record);

  mlir::Value read(FieldOp field, Site site);
  void write(FieldOp field, Site site, mlir::Value value);

  const LoopInterface &loop;
  const Sizes &sizes;

  /// The arguments, as LoopFunction describes them.
  mlir::Value state, scratch, glue, attempts, count, firstDepth, recording;
  /// Views of the state and the scratch.
  mlir::Value bands, rows;

  /// Returns where the loop sums one of its results. A sum that every attempt
  /// adds to is a variable; a rare one is not worth a register.
  mlir::Value getResult(int index, bool isRare);

  /// Adds the variables to the results in the scratch.
  void storeResults();

private:
  mlir::Value getConstant(mlir::Type type, int64_t value);

  /// Returns the part of `shape` that starts `offset` bytes into `memory`.
  mlir::Value viewPart(mlir::Value memory, int64_t offset,
                       llvm::ArrayRef<int64_t> shape, mlir::Type type);

  /// Returns the memory of `field` in the record of `site`, or null if the
  /// field has no element there.
  mlir::Value viewField(FieldOp field, Site site);
  mlir::Value getBitOffset(FieldOp field, Site site);

  mlir::SymbolTable symbols;
  llvm::DenseMap<mlir::Attribute, mlir::Value> tables;
  int64_t nextTable;
  llvm::SmallVector<mlir::Value> resultSlots, resultVariables;
};

/// Builds what `layer` does in one attempt. Each branch calls `decode` anew, so
/// that the sites which only it needs are not kept until then.
void lowerAttempt(LoopBuilder &builder, LayerOp layer,
                  llvm::function_ref<Attempt()> decode);

} // namespace tile::oph

#endif // TILE_LIB_CONVERSION_OPHTOLOOPS_LOOPBUILDER_H
