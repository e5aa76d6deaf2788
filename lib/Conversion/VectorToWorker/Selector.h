//===- Selector.h - What the patterns of instruction selection share ------===//
//
// A value becomes *parts*. Floats of up to 4 bytes in all take the low end of
// one a register, and longer vectors a pair for each 8 bytes. Integers take an
// m register for each lane, with an i1 as 0 or 1.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_CONVERSION_VECTORTOWORKER_SELECTOR_H
#define TILE_LIB_CONVERSION_VECTORTOWORKER_SELECTOR_H

#include "tile/Dialect/Worker/IR/Instructions.h"

#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/DialectConversion.h"

namespace tile::worker {

using Parts = SmallVector<mlir::Value, 4>;
using Operands = ArrayRef<mlir::ValueRange>;

int getLanes(mlir::Type type);
/// The bytes of one element in a registers.
int getLaneBytes(mlir::Type type);

/// A condition in a registers: all ones in each lane for which it holds.
struct Mask {
  Parts words;
  int laneBytes = 4;
  bool isInverted = false;
};

/// What is known of the values of one routine.
struct Facts {
  /// The bits of a register.
  llvm::DenseMap<mlir::Value, uint32_t> constants;
  /// The a register of which a part is a broadcast.
  llvm::DenseMap<mlir::Value, mlir::Value> scalars;
  /// By the original i1 value.
  llvm::DenseMap<mlir::Value, Mask> masks;
  /// The power of two by which casts to and from FP8 multiply.
  std::optional<int> fp8Exponent;
};

/// Writes the instructions for one op.
class Selector : public InstructionBuilder {
public:
  Selector(mlir::Location location, mlir::OpBuilder &builder, Facts &facts)
      : InstructionBuilder(location, builder), facts(facts) {}

  mlir::Value getKnownConstant(File file, uint32_t bits);
  /// `opcode` on two m registers, with an immediate where there is a form.
  mlir::Value computeInteger(ipu::Opcode opcode, mlir::Value left,
                             mlir::Value right);
  mlir::Value computeInteger(ipu::Opcode opcode, mlir::Value left,
                             int32_t right) {
    return computeInteger(opcode, left, getKnownConstant(File::M, right));
  }
  /// `name` is an instruction without its type and lanes, such as "add".
  mlir::Value computeFloat(StringRef name, int laneBytes, mlir::Value left,
                           mlir::Value right);
  /// And, Andc or Or, on a registers or on pairs.
  mlir::Value computeBits(ipu::Opcode opcode, mlir::Value left,
                          mlir::Value right);

  /// Between the parts of floats and their single registers.
  Parts toWords(mlir::ValueRange parts);
  Parts fromWords(mlir::ValueRange words);
  /// Packs the low `bytes` of each of `items` into words of the same file.
  Parts pack(mlir::ValueRange items, int bytes);
  /// The parts of a vector that has `scalar` in each lane.
  Parts broadcast(mlir::Value scalar, mlir::Type type);

  Facts &facts;
};

/// Gives the parts of each result of an op, from those of its operands.
using Selection = std::optional<SmallVector<Parts, 1>>;

/// Collects the conversion patterns.
class Patterns {
public:
  Patterns(mlir::RewritePatternSet &set, const mlir::TypeConverter &converter,
           Facts &facts)
      : set(set), converter(converter), facts(facts) {}

  /// `select` takes a Selector, an Op and its Operands. It returns a Selection,
  /// or the Parts of the only result; none if it does not serve the op.
  template <typename Op, typename Select>
  void add(Select select) {
    add(Op::getOperationName(),
        [=](Selector &selector, mlir::Operation *op, Operands operands) {
          return toSelection(select(selector, llvm::cast<Op>(op), operands));
        });
  }

private:
  using Function =
      std::function<Selection(Selector &, mlir::Operation *, Operands)>;
  class Pattern;

  static Selection toSelection(Selection selection) { return selection; }
  static Selection toSelection(Parts parts) {
    return parts.empty() ? Selection() : Selection({std::move(parts)});
  }
  void add(StringRef name, Function select);

  mlir::RewritePatternSet &set;
  const mlir::TypeConverter &converter;
  Facts &facts;
};

void addAccumulatorPatterns(Patterns &patterns);
void addConditionPatterns(Patterns &patterns);
void addFloatPatterns(Patterns &patterns);
void addIntegerPatterns(Patterns &patterns);
void addMemoryPatterns(Patterns &patterns);
void addVectorPatterns(Patterns &patterns);

/// Rewrites the sums in `block` that the accumulators can keep.
void useAccumulators(mlir::Block &block);
/// If each trip of `loop` adds the same F16 term to a sum, has the instructions
/// that drain one sum leave that term for the next.
void seedAccumulators(LoopOp loop);

/// Has accesses add the operand's address to their pointer, as far as there are
/// registers to spare.
void useBaseRegisters(RoutineOp routine);

} // namespace tile::worker

#endif // TILE_LIB_CONVERSION_VECTORTOWORKER_SELECTOR_H
