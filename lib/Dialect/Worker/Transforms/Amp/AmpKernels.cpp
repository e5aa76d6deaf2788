//===- AmpKernels.cpp - Matrix products on the AMP unit -------------------===//
//
// For each 16 columns, and each panel of the inner dimension, the supervisor
// loads 512 bytes of weights and has the workers stream all rows past them. The
// first panel overwrites the result, and the others feed it back in as partial
// sums.
//
//===----------------------------------------------------------------------===//

#include "tile/Dialect/Worker/Transforms/AmpKernels.h"

#include "AmpRoutines.h"

#include "tile/Dialect/Worker/IR/Status.h"
#include "tile/Target/Layout/StorageOrder.h"
#include "tile/Target/Machine/CallingConvention.h"

using namespace mlir;
using namespace tile;
using namespace tile::worker;
using namespace tile::worker::amp;
using ipu::Opcode;

static std::string getLabel(GemmKind kind) {
  std::string label =
      ((kind.numTaps ? "conv_" : "gemm_") +
       Twine(kind.type == ScalarType::F8 ? "f8"
                                         : stringifyScalarType(kind.type)))
          .str();
  return getNumPasses(kind) > 1 ? label + "_f32" : label;
}

static SmallVector<OperandRule, 4> getRules(GemmKind kind) {
  constexpr int kQuadBytes = 16, kResult = 0, kLeft = 1;
  SmallVector<OperandRule, 4> rules = {
      {.written = true,
       .alignment = kQuadBytes,
       .interleaved = true,
       .overRead = 2 * kNumWorkers * getResultPitch(kind)},
      {.read = true,
       .alignment = kWordBytes,
       .apartFrom = kResult,
       .overRead = getLeftOverRead(kind)},
      {.read = true,
       .alignment = kind.interleaved ? kQuadBytes : kWordBytes,
       .interleaved = kind.interleaved}};
  // The bias is read as partial sums are, so it may lie beside the result.
  if (kind.hasBias)
    rules.push_back({.read = true,
                     .alignment = kQuadBytes,
                     .interleaved = true,
                     .apartFrom = kLeft});
  return rules;
}

/// Memory holds the columns in order, but the AMP interleaves its two sets if
/// both work.
static void loadWeights(InstructionBuilder &builder, GemmKind kind,
                        ArrayRef<int> quarters = {0, 1, 2, 3}) {
  constexpr int kWordsPerUnit = 4;
  int quarter = kPanelColumns / getNumPasses(kind) / 4;
  for (int column :
       llvm::seq(quarter * quarters.front(), quarter * (quarters.back() + 1))) {
    int unit = getNumPasses(kind) > 1
                   ? column
                   : 2 * (column / 4) + column % 2 + 8 * (column % 4 / 2);
    for (int word = 0; word < kWordsPerUnit; word += kind.interleaved ? 2 : 1)
      builder.issue(kind.interleaved ? Opcode::Ld128putcs : Opcode::Ld64putcs,
                    {kWordsPerUnit * unit + word});
  }
}

static void writeLoop(InstructionBuilder builder, Word word, Value last,
                      llvm::function_ref<void(InstructionBuilder)> writeBody) {
  auto loop = LoopOp::create(builder, Trips{Trips::Kind::Count, word, 1}, last);
  builder.setInsertionPointToStart(loop.getBody());
  writeBody(builder);
  Value next = builder.addConstant(loop.getBody()->getArgument(0), -1);
  YieldOp::create(builder, ValueRange(next), next);
}

/// Sets the control registers, and leaves the workers their addresses.
static void writeStart(InstructionBuilder &builder, GemmKind kind,
                       ValueRange operands) {
  constexpr int kWeights = 2;
  SmallVector<std::pair<int, Value>> controls = {
      {ipu::csr::kCccsLoad, operands[kWeights]}};
  auto addControl = [&](int control, uint32_t value) {
    controls.emplace_back(control, builder.getConstant(File::M, value));
  };
  addControl(ipu::csr::kFpIctl,
             kind.checksOverflow ? ipu::csr::kOverflowToNan : 0);
  if (kind.type == ScalarType::F8) {
    addControl(ipu::csr::kFpInfmt,
               ipu::csr::kWeightsF143 | ipu::csr::kRegistersF143);
    addControl(ipu::csr::kFpIscl, 2 * kind.fp8Scale & ipu::csr::kScaleMask);
  }
  auto leave = [&](Value address, Address number) {
    builder.issue(Opcode::St32,
                  {address,
                   builder.getFixed(File::M, tile::abi::kStackRegister),
                   builder.getZero(File::M), number});
  };
  leave(operands[0], kResultAddress);
  leave(operands[1], kLeftAddress);
  if (kind.hasBias)
    leave(operands.back(), kBiasAddress);
  if (kind.checksOverflow)
    storeCaller(builder);
  for (auto [control, value] : controls)
    builder.issue(Opcode::Put, {control, value});
}

using Passes = SmallVector<Value, 2>;

static Passes createPanel(InstructionBuilder &builder, GemmKind kind,
                          PanelRole role) {
  Passes passes;
  for (int pass = 0; pass < getNumPasses(kind); ++pass)
    passes.push_back(createPass(builder, kind, role, pass));
  return passes;
}

static Value readWord(InstructionBuilder &builder, Value table, Word word) {
  return builder.compute(Opcode::Ld32, {table, builder.getZero(File::M), word},
                         File::M);
}

/// Runs the last `count` taps of the plane at `plane`.
static void writePlane(InstructionBuilder builder, GemmKind kind,
                       const Passes &passes, Value table, Value plane,
                       int count) {
  // The counter doubles as the way through the table.
  constexpr int kStep = sizeof(int32_t);
  auto loop = LoopOp::create(
      builder, Trips{.constant = count},
      builder.compute(Opcode::Setzi, {kStep * (count - 1)}, File::M));
  builder.setInsertionPointToStart(loop.getBody());
  Value number = loop.getBody()->getArgument(0);
  // Loading the weights hides the wait for each result.
  loadWeights(builder, kind, {0});
  Value offset =
      builder.compute(Opcode::Ld32, {table, number, kTapOffsets}, File::M);
  loadWeights(builder, kind, {1});
  Value tap = builder.compute(Opcode::Add, {plane, offset});
  loadWeights(builder, kind, {2, 3});
  for (auto [pass, routine] : llvm::enumerate(passes)) {
    if (pass > 0)
      loadWeights(builder, kind);
    RunOp::create(builder, routine, tap);
  }
  Value next = builder.addConstant(number, -kStep);
  YieldOp::create(builder, ValueRange(next), next);
}

/// Runs all panels of a convolution. Each launch gives the workers the address
/// of its tap. With two passes, that takes all of the supervisor's registers.
static void writeTaps(InstructionBuilder &builder, GemmKind kind, Value setup,
                      Value table) {
  Value columns = readWord(builder, table, kColumnPanels);
  Passes first = createPanel(builder, kind, {.isFirst = true}), later;
  if (kind.panels > 1)
    later = createPanel(builder, kind, {});
  RunOp::create(builder, setup, table);
  writeLoop(builder, kColumnPanels, columns, [&](InstructionBuilder inner) {
    Value left =
        inner.compute(Opcode::Ld32,
                      {inner.getFixed(File::M, tile::abi::kStackRegister),
                       inner.getZero(File::M), kLeftAddress},
                      File::M);
    for (Value routine : first) {
      loadWeights(inner, kind);
      RunOp::create(inner, routine, left);
    }
    if (kind.numTaps > 1)
      writePlane(inner, kind, later, table, left, kind.numTaps - 1);
    if (!kind.hasPlanes)
      return;
    auto planes = LoopOp::create(inner, Trips{Trips::Kind::Count, kPlanes, 1},
                                 {readWord(inner, table, kPlanes), left});
    inner.setInsertionPointToStart(planes.getBody());
    Value plane =
        inner.compute(Opcode::Add, {planes.getBody()->getArgument(1),
                                    readWord(inner, table, kPlaneStep)});
    writePlane(inner, kind, later, table, plane, kind.numTaps);
    Value next = inner.addConstant(planes.getBody()->getArgument(0), -1);
    YieldOp::create(inner, {next, plane}, next);
  });
  if (kind.checksOverflow)
    RunOp::create(builder, createReport(builder, kind), table);
}

/// Runs all panels. The later ones go in pairs, to halve the branches.
static void writePanels(InstructionBuilder &builder, GemmKind kind, Value setup,
                        Value table) {
  bool hasOdd = kind.panels % 2 == 0, hasPair = kind.panels > 2,
       hasLoop = kind.panels > 3;
  Value columns = readWord(builder, table, kColumnPanels);
  Value pairs = hasLoop ? readWord(builder, table, kPanelPairs) : nullptr;
  Passes first =
      createPanel(builder, kind,
                  {.isFirst = true, .leavesRotated = rotates(kind) && hasOdd});
  Passes closing, opening;
  if (kind.panels > 1)
    closing = opening =
        createPanel(builder, kind, {.readsRotated = rotates(kind)});
  if (rotates(kind))
    opening = createPanel(builder, kind, {.leavesRotated = true});
  Value report = kind.checksOverflow ? createReport(builder, kind) : nullptr;

  auto run = [&](InstructionBuilder &inner, const Passes &passes) {
    for (Value routine : passes) {
      loadWeights(inner, kind);
      RunOp::create(inner, routine, table);
    }
  };
  auto runPair = [&](InstructionBuilder inner) {
    run(inner, opening);
    run(inner, closing);
  };
  RunOp::create(builder, setup, table);
  writeLoop(builder, kColumnPanels, columns, [&](InstructionBuilder inner) {
    run(inner, first);
    if (hasOdd)
      run(inner, closing);
    if (hasLoop)
      writeLoop(inner, kPanelPairs, pairs, runPair);
    else if (hasPair)
      runPair(inner);
  });
  if (report)
    RunOp::create(builder, report, table);
}

KernelOp worker::createGemmKernel(OpBuilder &outer, Location location,
                                  GemmKind kind) {
  std::string label = getLabel(kind);
  auto kernel =
      KernelOp::create(outer, location, label, label, getNumWords(kind),
                       getRules(kind), /*overflowToNan=*/kind.checksOverflow);
  if (kind.checksOverflow)
    kernel.setCheck(Check::OverflowFlag);
  Block *body = kernel.getBody();
  InstructionBuilder builder(location, body, body->end());
  for (int number : llvm::seq_inclusive<int>(0, kernel.getRules().size()))
    body->addArgument(builder.getRegisters(
                          File::M, 1, tile::abi::kWorkTableRegister + number),
                      location);

  // Its address must be set some cycles before the launch reads it.
  Value setup = createSetup(builder, kind);
  writeStart(builder, kind, body->getArguments().drop_front());
  if (kind.numTaps)
    writeTaps(builder, kind, setup, body->getArgument(0));
  else
    writePanels(builder, kind, setup, body->getArgument(0));
  return kernel;
}
