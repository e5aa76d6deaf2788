//===- ProgramBuilder.cpp - A tile's own program --------------------------===//

#include "tile/Target/Supervisor/ProgramBuilder.h"

#include "tile/Target/Machine/CallingConvention.h"
#include "tile/Target/Supervisor/Runtime.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"

using namespace tile;
using namespace tile::supervisor;
using ipu::Argument;
using ipu::m;
using enum ipu::Opcode;
namespace csr = ipu::csr;

constexpr Argument kLink = m(abi::kLinkRegister);
constexpr Argument kStack = m(abi::kStackRegister);
/// Rows find their moving base here.
constexpr Argument kMovingBase = m(6);
/// Holds the record's address within one sequence.
constexpr Argument kRecord = m(0);

/// Kernels keep no register, so a repeat's state lies in memory, so many words
/// after the stack register's address.
constexpr int kCountWord = (abi::kVariablesBegin - abi::kArgumentsBegin) / 4;
constexpr int kRecordWord = kCountWord + 1;
constexpr int kCallNumberWord =
    (abi::kCallNumberWord - abi::kArgumentsBegin) / 4;

void ProgramBuilder::loadRecord() {
  code.emit(Ld32, {kRecord, kStack, kZero, kRecordWord});
}

void ProgramBuilder::waitForWorkers() {
  const Routine &barrier = Runtime::get().workerBarrier;
  code.emit(Call, {m(kBarrierLinkRegister), barrier.address});
  code.wait(barrier.cycles);
}

void ProgramBuilder::callKernel(uint32_t kernel, uint32_t table,
                                ArrayRef<Pointer> operands) {
  auto forEachOperand = [&](bool inRecord, auto emit) {
    for (auto [index, operand] : llvm::enumerate(operands))
      if (operand.inRecord == inRecord)
        emit(m(abi::kFirstOperandRegister + index), operand.value);
  };
  auto set = [&](Argument to, uint32_t value) {
    code.emit(Setzi, {to, value});
  };
  // The offsets come first and their sums last, so at most one of these stalls.
  if (llvm::any_of(operands, std::mem_fn(&Pointer::inRecord)))
    loadRecord();
  forEachOperand(/*inRecord=*/true, set);
  forEachOperand(/*inRecord=*/false, set);
  set(m(abi::kWorkTableRegister), table);
  forEachOperand(/*inRecord=*/true, [&](Argument offset, uint32_t) {
    code.emit(Add, {offset, offset, kRecord});
  });
  code.emit(Call, {kLink, kernel});
}

void ProgramBuilder::patchRow(uint32_t sites, uint32_t values, uint32_t words) {
  const Runtime &runtime = Runtime::get();
  code.emit(Setzi, {m(2), sites});
  code.emit(Setzi, {m(3), values});
  code.emit(Setzi, {m(4), words - 1});
  code.emit(Call, {kLink, runtime.patchRow.address});
  code.wait(runtime.patchRow.cycles +
            runtime.cyclesPerPatchedWord * (words - 1));
}

void ProgramBuilder::joinPhase(int zone, uint32_t row) {
  int64_t arrival = code.getCycles();
  code.emit(Sync, {zone});
  code.emit(Call, {kLink, row});
  phaseCycles += code.getCycles() - arrival;
}

void ProgramBuilder::enterPhase(uint32_t row,
                                std::optional<Pointer> movingBase) {
  bool inRecord = movingBase && movingBase->inRecord;
  if (inRecord)
    loadRecord();
  if (movingBase)
    code.emit(Setzi, {kMovingBase, movingBase->value});
  code.emit(Put, {csr::kIncomingBase, kZero});
  if (inRecord)
    code.emit(Add, {kMovingBase, kMovingBase, kRecord});
  code.emit(Put, {csr::kOutgoingBase, movingBase ? kMovingBase : kZero});

  waitForWorkers();
  code.emit(Put, {csr::kIncomingDcount, m(1)});
  joinPhase(ipu::zone::kAllTiles, row);
}

void ProgramBuilder::sitOutPhase(uint32_t row) {
  code.emit(Sans, {0});
  joinPhase(ipu::zone::kWaived, row);
}

void ProgramBuilder::beginRepeat(uint32_t count, uint32_t record) {
  code.emit(Setzi, {kRecord, record});
  code.emit(Setzi, {m(1), count});
  code.emit(St32, {kRecord, kStack, kZero, kRecordWord});
  code.emit(St32, {m(1), kStack, kZero, kCountWord});
  scopes.emplace_back(code.getAddress());
}

void ProgramBuilder::testCondition(uint32_t condition) {
  code.emit(Setzi, {m(2), condition});
  waitForWorkers();
  code.emit(Ldz8, {m(1), m(2), kZero, 0});
  scopes.back().exit = code.getAddress();
  code.emit(Brz, {m(1), 0});
}

void ProgramBuilder::endRepeat(uint32_t stride) {
  loadRecord();
  code.emit(Ld32, {m(1), kStack, kZero, kCountWord});
  code.emit(Setzi, {m(2), stride});
  code.emit(Add, {kRecord, kRecord, m(2)});
  code.emit(Add, {m(1), m(1), -1});
  code.emit(St32, {kRecord, kStack, kZero, kRecordWord});
  code.emit(St32, {m(1), kStack, kZero, kCountWord});
  code.emit(Brnz, {m(1), scopes.back().begin});
  closeScope();
}

void ProgramBuilder::closeScope() {
  if (std::optional<uint32_t> exit = scopes.back().exit)
    code.land(*exit);
  scopes.pop_back();
}

void ProgramBuilder::saveLoop(uint32_t address) {
  code.emit(Setzi, {m(2), address});
  loadRecord();
  code.emit(Ld32, {m(1), kStack, kZero, kCountWord});
  code.emit(St32, {kRecord, m(2), kZero, 0});
  code.emit(St32, {m(1), m(2), kZero, 1});
}

void ProgramBuilder::restoreLoop(uint32_t address) {
  code.emit(Setzi, {m(2), address});
  code.emit(Ld32, {kRecord, m(2), kZero, 0});
  code.emit(Ld32, {m(1), m(2), kZero, 1});
  code.emit(St32, {kRecord, kStack, kZero, kRecordWord});
  code.emit(St32, {m(1), kStack, kZero, kCountWord});
}

void ProgramBuilder::beginCase(uint32_t entry) {
  code.emit(Ld32, {m(1), kStack, kZero, kCallNumberWord});
  code.emit(Add, {m(1), m(1), -int32_t(entry)});
  scopes.emplace_back(0, code.getAddress());
  code.emit(Brnz, {m(1), 0});
}

void ProgramBuilder::endCase() { closeScope(); }

void ProgramBuilder::stop() {
  const Routine &stop = Runtime::get().stop;
  code.emit(Bri, {stop.address});
  code.wait(stop.cycles);
}

//===----------------------------------------------------------------------===//
// Costs
//===----------------------------------------------------------------------===//

template <typename... Parameters, typename... Arguments>
static Cost measure(void (ProgramBuilder::*sequence)(Parameters...),
                    const Arguments &...arguments) {
  ProgramBuilder builder(/*address=*/0);
  (builder.*sequence)(arguments...);
  return builder.getCost();
}

Cost supervisor::getCallCost(int operands, int operandsInRecord) {
  // A program may have millions of calls.
  constexpr int kChoices = abi::kMaxOperands + 1;
  static const auto costs = [] {
    std::array<std::array<Cost, kChoices>, kChoices> costs;
    for (int all = 0; all < kChoices; ++all)
      for (int inRecord = 0; inRecord <= all; ++inRecord) {
        SmallVector<Pointer> pointers(inRecord, {.inRecord = true});
        pointers.resize(all);
        costs[all][inRecord] =
            measure(&ProgramBuilder::callKernel, 0U, 0U, pointers);
      }
    return costs;
  }();
  return costs[operands][operandsInRecord];
}

Cost supervisor::getPatchCost(uint32_t words) {
  return words ? measure(&ProgramBuilder::patchRow, 0U, 0U, words) : Cost();
}

Cost supervisor::getEntryCost(bool hasMovingBase) {
  std::optional<Pointer> base;
  if (hasMovingBase)
    base = {.inRecord = true};
  return measure(&ProgramBuilder::enterPhase, 0U, base);
}

Cost supervisor::getSitOutCost() {
  return measure(&ProgramBuilder::sitOutPhase, 0U);
}

Cost supervisor::getBeginRepeatCost() {
  return measure(&ProgramBuilder::beginRepeat, 1U, 0U);
}

/// The same for a sequence that needs an open repeat.
static Cost measureInRepeat(void (ProgramBuilder::*sequence)(uint32_t)) {
  ProgramBuilder builder(/*address=*/0);
  builder.beginRepeat(1, 0);
  Cost before = builder.getCost();
  (builder.*sequence)(0);
  Cost after = builder.getCost();
  return {after.cycles - before.cycles, after.bytes - before.bytes};
}

Cost supervisor::getTestCost() {
  return measureInRepeat(&ProgramBuilder::testCondition);
}

Cost supervisor::getEndRepeatCost() {
  return measureInRepeat(&ProgramBuilder::endRepeat);
}

Cost supervisor::getSaveLoopCost() {
  return measure(&ProgramBuilder::saveLoop, 0U);
}

Cost supervisor::getRestoreLoopCost() {
  return measure(&ProgramBuilder::restoreLoop, 0U);
}

Cost supervisor::getCaseCost() {
  return measure(&ProgramBuilder::beginCase, 0U);
}

Cost supervisor::getStopCost() { return measure(&ProgramBuilder::stop); }
