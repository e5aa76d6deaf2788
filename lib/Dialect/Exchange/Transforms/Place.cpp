//===- Place.cpp - Gives buffers addresses, and checks them ---------------===//

#include "Finalists.h"

#include "tile/Dialect/Exchange/Transforms/Passes.h"
#include "tile/Placement/SupportStorage.h"

namespace tile::exchange {
#define GEN_PASS_DEF_EXCHANGEPLACEPASS
#define GEN_PASS_DEF_EXCHANGEVERIFYPASS
#include "tile/Dialect/Exchange/Transforms/Passes.h.inc"
} // namespace tile::exchange

using namespace mlir;
using namespace tile;
using namespace tile::exchange;

constexpr size_t kMaxBuffersReported = 6;

void exchange::storePlacement(const FunctionProgram &program) {
  for (auto [op, buffer] : llvm::zip(program.bufferOps, program.buffers))
    BufferOp(op).setAllocations(buffer.allocations);
  Builder builder(program.function->getContext());
  ExchangeDialect::SupportEndAttrHelper(builder.getContext())
      .setAttr(program.function, builder.getI64IntegerAttr(program.supportEnd));
}

void exchange::dropSchedules(const FunctionProgram &program) {
  for (unsigned step : program.getPhases()) {
    PhaseOp phase = program.getPhaseOp(step);
    phase.removeTimingAttr();
    phase.setSchedule({});
    phase.setRows({});
    phase.setPatches({});
  }
}

static void describeBuffer(Diagnostic &note, BufferOp buffer, int64_t bytes) {
  note << bytes << " bytes: " << stringifyBufferKind(buffer.getKind());
  for (Operation *user : buffer->getUsers())
    if (auto bind = dyn_cast<BindOp>(user)) {
      note << " " << Attribute(bind.getNameAttr());
      break;
    }
  if (std::optional<uint32_t> members = buffer.getMembers())
    note << " (" << *members << " members)";
}

Diagnostic exchange::describeOverflow(const FunctionProgram &program,
                                      const Overflow &overflow) {
  Location location = program.stepOps.empty()
                          ? program.function->getLoc()
                          : program.stepOps[overflow.step]->getLoc();
  Diagnostic error(location, DiagnosticSeverity::Error);
  error << "the model does not fit in memory: tile " << overflow.tile
        << " needs " << overflow.needed << " bytes here, and "
        << overflow.available << " are available";
  if (overflow.needed <= overflow.available)
    error << ", but no arrangement was found that keeps the rules on "
             "interleaving, SRAM elements and the host window";
  for (auto [buffer, bytes] :
       ArrayRef(overflow.live).take_front(kMaxBuffersReported)) {
    BufferOp op = program.bufferOps[buffer];
    describeBuffer(error.attachNote(op.getLoc()), op, bytes);
  }
  error.attachNote(program.function->getLoc())
      << "of the bytes needed, " << overflow.permanent
      << " are parameters; code, rows, work tables and the runtime take "
         "another "
      << overflow.support
      << ". Try more tiles, a narrower precision or a smaller batch";
  return error;
}

static Diagnostic describeExcessCode(const FunctionProgram &program,
                                     SupportNeed need) {
  Diagnostic error(program.function->getLoc(), DiagnosticSeverity::Error);
  error << "the model does not fit in memory: tile " << need.tile
        << " needs at least " << need.executableEnd - kInterleavedBegin
        << " bytes more than are executable for its code, with "
        << program.stepOps.size() - program.getPhases().size()
        << " steps of kernel calls and " << program.getPhases().size()
        << " phases. Write steps that repeat as a loop";
  return error;
}

/// Drops the finalists whose code is too long under any schedule, before their
/// many buffers are packed. Fails if that is all of them.
static LogicalResult
dropLongFinalists(std::vector<FunctionProgram> &finalists) {
  auto needs = llvm::map_to_vector(finalists, [](const Program &program) {
    return SupportNeed(getLeastSupportSizes(program));
  });
  auto *shortest =
      std::ranges::min_element(needs, {}, &SupportNeed::executableEnd);
  if (!shortest->isExecutable()) {
    const FunctionProgram &program = finalists[shortest - needs.begin()];
    program.function->getContext()->getDiagEngine().emit(
        describeExcessCode(program, *shortest));
    return failure();
  }
  std::vector<FunctionProgram> kept;
  for (auto [program, need] : llvm::zip_equal(finalists, needs))
    if (need.isExecutable())
      kept.push_back(std::move(program));
    else
      dropUnfitFinalist(program);
  finalists = std::move(kept);
  return success();
}

static std::optional<Overflow> placeWithReserve(FunctionProgram &program) {
  std::vector<SupportSizes> sizes = getSupportSizes(program, /*summaries=*/{});
  int64_t least = SupportNeed(sizes).end;
  estimateRows(program, sizes);
  return place(program, least, SupportNeed(sizes).getUsefulEnd());
}

namespace {
struct PlacePass : exchange::impl::ExchangePlacePassBase<PlacePass> {
  void runOnOperation() override {
    auto finalists =
        getFinalists(getOperation(), FunctionProgram::Stage::Unplaced);
    if (failed(finalists) || failed(dropLongFinalists(*finalists)))
      return signalPassFailure();
    auto overflows = llvm::map_to_vector(*finalists, placeWithReserve);

    if (!llvm::is_contained(overflows, std::nullopt)) {
      auto *closest = std::ranges::min_element(
          overflows, {}, [](const std::optional<Overflow> &overflow) {
            return overflow->needed - overflow->available;
          });
      getContext().getDiagEngine().emit(describeOverflow(
          (*finalists)[closest - overflows.begin()], **closest));
      return signalPassFailure();
    }
    for (auto [program, overflow] : llvm::zip(*finalists, overflows)) {
      if (overflow) {
        dropUnfitFinalist(program);
      } else {
        storePlacement(program);
        dropSchedules(program);
      }
    }
  }
};

struct VerifyPass : exchange::impl::ExchangeVerifyPassBase<VerifyPass> {
  void runOnOperation() override {
    markAllAnalysesPreserved();
    auto program =
        FunctionProgram::get(getOperation(), FunctionProgram::Stage::Placed);
    if (failed(program) || failed(program->verifyPlacement()))
      return signalPassFailure();
    for (unsigned step : program->getPhases())
      if (PhaseOp phase = program->getPhaseOp(step);
          phase.getTiming() && failed(program->getTimedRows(phase)))
        return signalPassFailure();
  }
};
} // namespace
