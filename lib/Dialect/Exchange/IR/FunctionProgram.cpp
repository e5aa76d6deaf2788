//===- FunctionProgram.cpp - A function seen as plain structs -------------===//

#include "tile/Dialect/Exchange/IR/FunctionProgram.h"

#include "tile/Dialect/Worker/IR/Assembler.h"
#include "tile/Placement/Placement.h"
#include "tile/Placement/ResourceModel.h"
#include "tile/Scheduler/Verifier.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace tile;
using namespace tile::exchange;

namespace {
class ProgramReader {
public:
  explicit ProgramReader(FunctionProgram &program) : program(program) {}

  LogicalResult read(mlir::Block &block);

private:
  void addBuffer(BufferOp op);
  Program::Step &addStep(Operation *op);
  LogicalResult addCalls(exchange::CallOp op);
  LogicalResult addRepeat(RepeatOp op);
  LogicalResult addCase(CaseOp op);

  FunctionProgram &program;
  /// How many repeats are open.
  int depth = 0;
  DenseMap<Value, unsigned> numbers;
  DenseMap<Operation *, unsigned> kernelNumbers;
  SymbolTableCollection symbols;
};
} // namespace

void ProgramReader::addBuffer(BufferOp op) {
  BufferKind kind = op.getKind();
  bool isPermanent = kind == BufferKind::Parameter ||
                     kind == BufferKind::State || op.getMembers();
  numbers[op] = program.buffers.size();
  program.bufferOps.push_back(op);
  program.buffers.push_back(
      {.allocations = *op.getAllocations(),
       .liveAtStart = kind == BufferKind::Input || isPermanent,
       .liveAtEnd = kind == BufferKind::Output || isPermanent,
       .isInput = kind == BufferKind::Input || kind == BufferKind::State,
       .isResult = kind == BufferKind::Output || kind == BufferKind::State,
       .interleaved = op.getInterleaved(),
       .members = int(op.getMembers().value_or(0))});
}

Program::Step &ProgramReader::addStep(Operation *op) {
  program.stepOps.push_back(op);
  Program::Step &step = program.steps.emplace_back();
  step.executions = countExecutions(op);
  for (Value buffer : op->getOperands())
    step.buffers.push_back(numbers.at(buffer));
  return step;
}

LogicalResult ProgramReader::addCalls(exchange::CallOp op) {
  Program::Step &step = addStep(op);
  step.calls = &*op.getCalls();
  for (worker::KernelOp kernel : op.getKernelOps(symbols)) {
    auto [known, isNew] =
        kernelNumbers.try_emplace(kernel, program.kernels.size());
    step.kernels.push_back(known->second);
    if (!isNew)
      continue;
    FailureOr<CompiledKernel> compiled = worker::assemble(kernel);
    if (failed(compiled))
      return failure();
    program.kernels.push_back(std::move(*compiled));
  }
  return success();
}

LogicalResult ProgramReader::addRepeat(RepeatOp op) {
  unsigned begin = program.steps.size();
  if (llvm::SaveAndRestore inside(depth, depth + 1);
      failed(read(*op.getBody())))
    return failure();
  if (program.steps.size() == begin)
    return success();
  Program::Repeat &repeat = program.repeats.emplace_back(
      begin, unsigned(program.steps.size()), int(op.getExecutions()));
  if (op.getCondition())
    repeat.condition = numbers.at(op.getCondition());
  repeat.depth = depth;
  return success();
}

LogicalResult ProgramReader::addCase(CaseOp op) {
  unsigned begin = program.steps.size(), firstBuffer = program.buffers.size();
  if (failed(read(*op.getBody())))
    return failure();
  if (program.steps.size() == begin)
    return success();
  for (Program::Buffer &own : llvm::drop_begin(program.buffers, firstBuffer))
    own.owner = program.cases.size();
  program.cases.push_back(
      {begin, unsigned(program.steps.size()), op.getNumber()});
  return success();
}

LogicalResult ProgramReader::read(mlir::Block &block) {
  for (Operation &op : block) {
    if (auto buffer = dyn_cast<BufferOp>(op)) {
      addBuffer(buffer);
    } else if (auto bind = dyn_cast<BindOp>(op)) {
      if (bind.getBuffer() && bind.getKind() == BufferKind::Output)
        program.buffers[numbers.at(bind.getBuffer())].liveAtEnd = true;
    } else if (auto phase = dyn_cast<PhaseOp>(op)) {
      Program::Step &step = addStep(phase);
      step.transfers = &*phase.getTransfers();
      step.name = phase.getName().str();
    } else if (auto call = dyn_cast<exchange::CallOp>(op)) {
      if (failed(addCalls(call)))
        return failure();
    } else if (auto repeat = dyn_cast<RepeatOp>(op)) {
      if (failed(addRepeat(repeat)))
        return failure();
    } else if (auto branch = dyn_cast<CaseOp>(op)) {
      if (failed(addCase(branch)))
        return failure();
    } else if (!isa<func::ReturnOp>(op)) {
      return emitError(op.getLoc())
             << "'" << op.getName() << "' is not allowed at the exchange level";
    }
  }
  return success();
}

static LogicalResult checkStage(FunctionProgram &program,
                                FunctionProgram::Stage stage) {
  if (stage == FunctionProgram::Stage::Unplaced)
    return success();
  Location location = program.function.getLoc();
  if (!program.supportEnd ||
      llvm::any_of(program.buffers, [](const Program::Buffer &buffer) {
        return !buffer.allocations.isPlaced();
      }))
    return emitError(location,
                     "the function is not placed; run exchange-place");
  if (stage == FunctionProgram::Stage::Scheduled && !program.isScheduled())
    return emitError(location,
                     "the function is not scheduled; run exchange-schedule");
  return success();
}

FailureOr<FunctionProgram> FunctionProgram::get(func::FuncOp function,
                                                Stage stage) {
  if (!function.getBody().hasOneBlock() || function.getNumArguments() != 0 ||
      function.getNumResults() != 0)
    return emitError(function.getLoc(),
                     "a function at the exchange level has one block, and no "
                     "arguments or results");
  FunctionProgram program;
  program.function = function;
  program.numTiles = mid::getNumTiles(function);
  program.mapping = getIdentityMapping(program.numTiles);
  if (auto mapping = function->getAttrOfType<DenseI32ArrayAttr>(
          ExchangeDialect::MappingAttrHelper::getNameStr()))
    program.mapping = mapping.asArrayRef();
  if (auto end = function->getAttrOfType<IntegerAttr>(
          ExchangeDialect::SupportEndAttrHelper::getNameStr()))
    program.supportEnd = end.getInt();
  if (failed(ProgramReader(program).read(function.front())) ||
      failed(checkStage(program, stage)))
    return failure();
  return program;
}

bool FunctionProgram::isScheduled() const {
  return supportEnd && llvm::all_of(getPhases(), [&](unsigned step) {
           return getPhaseOp(step).getTiming().has_value();
         });
}

LogicalResult FunctionProgram::verifyPlacement() const {
  std::optional<Misplacement> broken = tile::verifyPlacement(*this);
  if (!broken)
    return success();
  InFlightDiagnostic error =
      emitError(bufferOps[broken->buffer]->getLoc(), broken->message);
  if (broken->other)
    error.attachNote(bufferOps[*broken->other]->getLoc())
        << "the other buffer is here";
  return error;
}

FailureOr<std::vector<TimedRow>>
FunctionProgram::getTimedRows(PhaseOp phase) const {
  ExchangePhase resolved =
      resolve(steps[llvm::find(stepOps, phase) - stepOps.begin()]);
  llvm::Error error = verify(resolved);
  std::vector<TimedRow> rows;
  if (!error)
    error = getVerifiedRows(*phase.getSchedule(), resolved).moveInto(rows);
  if (error)
    return emitError(phase.getLoc())
           << "the schedule of phase " << phase.getNameAttr()
           << " is not valid: " << llvm::toString(std::move(error));
  return rows;
}

ExchangeProblem FunctionProgram::getProblem() const {
  ExchangeProblem problem;
  for (unsigned phase : getPhases())
    problem.phases.push_back(resolve(steps[phase]));
  return problem;
}

static std::vector<PhaseSummary> getSummaries(const FunctionProgram &program) {
  std::vector<PhaseSummary> summaries(program.steps.size());
  for (unsigned step : program.getPhases()) {
    PhaseOp phase = program.getPhaseOp(step);
    summaries[step] = {phase.getTimingAttr().getHorizon(), &*phase.getRows(),
                       &*phase.getPatches()};
  }
  return summaries;
}

int64_t FunctionProgram::getPredictedCycles(unsigned entry) const {
  return getCycles(*this, getSummaries(*this), entry);
}

int64_t FunctionProgram::getMeanCycles() const {
  return tile::getMeanCycles(*this, getSummaries(*this));
}
