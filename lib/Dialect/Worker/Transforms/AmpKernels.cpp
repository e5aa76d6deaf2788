//===- AmpKernels.cpp - Matrix products on the AMP unit -------------------===//
//
// For each 16 columns, and each panel of the inner dimension, the supervisor
// loads 512 bytes of weights and has the workers stream all rows past them.
// Worker n takes the rows n, n + 6, ... The first panel overwrites the result,
// and the others feed it back in as partial sums.
//
// A row takes P phases, one a slot. In slot j the AMP takes word j of the
// partial sums and phase j - P of the left rows, and gives word j - 2P of the
// result. The main lane meanwhile loads the left operand for slot j + 1, loads
// the partial sums for slot j + 2, and stores what slot j - 1 gave. So the two
// words of the result that it touches are an odd distance apart, in two banks.
//
// With F16 operands and F32 sums only half of the AMP's units work. A panel
// then takes two passes over the same left rows, each for 8 of its columns.
//
// Each launch starts with a clear FP_STS, so a kernel that checks for overflow
// reads it after every panel. The next panel has a free slot to report it in.
//
//===----------------------------------------------------------------------===//

#include "tile/Dialect/Worker/Transforms/AmpKernels.h"
#include "tile/Dialect/Worker/IR/Status.h"
#include "tile/Target/Layout/StorageOrder.h"
#include "tile/Target/Machine/CallingConvention.h"

using namespace mlir;
using namespace tile;
using namespace tile::worker;
using ipu::Opcode;

constexpr int kWordBytes = 8;
constexpr int kLeftRowWords = 4;
constexpr int kLeftRowBytes = kLeftRowWords * kWordBytes;

namespace {
/// The work table. Counts are one less than the trips.
enum Word {
  kRows,
  kLeftOffset,
  kResultOffset,
  kStrides,
  /// From 16 columns of the result to the next.
  kResultStep,
  /// From where the first pass leaves the left pointer to where the next
  /// starts.
  kLeftJump,
  kColumnPanels,
  /// The panels after the first go in twos, to halve the supervisor's branches.
  kPanelPairs,
  kOddPanel,
  kNumWords
};

/// What a worker keeps from one run to the next, by its m register.
enum Kept {
  kLeft = 0,
  kResult = 2,
  kPartials,
  kKeptStrides,
  kKeptRows,
  kLeftStart,
  kKeptResultStep,
  kKeptLeftJump,
  /// The pointers of a panel's second pass.
  kSecondResult,
  kSecondPartials,
  /// With one pass: the Reporter, and the FP_STS of the panel before.
  kCallerAddress = kSecondResult,
  kCaller,
  kLastStatus,
  kNumKept
};

/// How a pace instruction moves a pointer: by a word, or by a field of the
/// strides. Only F32 reads a word twice, and it has an `add` for the jump. So
/// has the jump back for a second pass, which is too long for a field.
enum Stride { kNextWord, kNextLeftRow, kNextResultRow, kJump, kStay = kJump };
} // namespace

static ArrayRef<int> getFlags(ScalarType type) {
  return ipu::getAmpFlags(type == ScalarType::F32   ? ipu::AmpType::F32
                          : type == ScalarType::F16 ? ipu::AmpType::F16
                                                    : ipu::AmpType::F8);
}

static int getResultRowBytes(GemmKind kind) {
  return kPanelColumns * getByteSize(kind.sumType);
}

static int getNumPasses(GemmKind kind) {
  return kind.type == ScalarType::F16 && kind.sumType == ScalarType::F32 ? 2
                                                                         : 1;
}

/// Whether an `add`, and not a stride, moves the left pointer after `pass`.
static bool addsJump(GemmKind kind, int pass) {
  return kind.type == ScalarType::F32 || pass + 1 < getNumPasses(kind);
}

static Opcode getAmpOpcode(GemmKind kind) {
  if (kind.type == ScalarType::F32)
    return Opcode::F32sisov2amp;
  if (kind.type == ScalarType::F8)
    return Opcode::F8v8hihov4amp;
  return kind.sumType == ScalarType::F32 ? Opcode::F16v4sisoamp
                                         : Opcode::F16v4hihov4amp;
}

static StringRef getLabel(GemmKind kind) {
  if (kind.type == ScalarType::F32)
    return "gemm_f32";
  if (kind.type == ScalarType::F8)
    return "gemm_f8";
  return kind.sumType == ScalarType::F32 ? "gemm_f16_f32" : "gemm_f16";
}

WorkTable worker::getGemmWork(GemmKind kind, int64_t rows, int64_t inner,
                              int64_t columns) {
  constexpr int kStrideBits = 10;
  assert((kind.hasFewRows || rows >= kNumWorkers) && "a worker would be idle");
  bool isSingle = kind.type == ScalarType::F32;
  int64_t rowBytes = getResultRowBytes(kind),
          phases = getFlags(kind.type).size();
  int64_t laterPanels = inner / getGrain(kind.type) - 1;
  WorkTable table(kNumWorkers * kNumWords);
  for (int worker = 0; worker < kNumWorkers; ++worker) {
    int32_t *block = &table[worker * kNumWords];
    int64_t own = (rows + kNumWorkers - 1 - worker) / kNumWorkers;
    // The loads run two phases into the row after the last.
    int64_t rewind = -kNumWorkers * own * kLeftRowWords - (isSingle ? 1 : 2);
    int64_t jump = rewind + rows * kLeftRowWords;
    block[kRows] = own - 1;
    block[kLeftOffset] = worker * kLeftRowBytes;
    block[kResultOffset] = (worker - rows) * rowBytes;
    block[kStrides] =
        (1 + (kNumWorkers - 1) * kLeftRowWords) |
        (1 + kNumWorkers * rowBytes / kWordBytes - phases) << kStrideBits |
        (isSingle ? 0 : jump & ((1 << kStrideBits) - 1)) << 2 * kStrideBits;
    block[kResultStep] = rows * rowBytes;
    block[kLeftJump] = (getNumPasses(kind) > 1 ? rewind : jump) * kWordBytes;
    block[kColumnPanels] = columns / kPanelColumns - 1;
    block[kPanelPairs] = laterPanels / 2 - 1;
    block[kOddPanel] = laterPanels % 2 - 1;
  }
  return table;
}

//===----------------------------------------------------------------------===//
// Workers
//===----------------------------------------------------------------------===//

namespace {
using KeptValues = std::array<Value, kNumKept>;

/// Writes the slots of one pass of a panel.
class Panel {
public:
  Panel(InstructionBuilder &builder, GemmKind kind, KeptValues &kept,
        bool isFirst, int pass)
      : builder(builder), kind(kind), flags(getFlags(kind.type)),
        phases(flags.size()), kept(kept), isFirst(isFirst), pass(pass),
        resultPointer(kept[pass == 0 ? kResult : kSecondResult]),
        partialsPointer(kept[pass == 0 ? kPartials : kSecondPartials]),
        zero(builder.getZero(File::M)), zeros(builder.getZero(File::A, 2)) {}

  void write();

private:
  void writeOverwritingStart();
  void writeAccumulatingStart();
  void writeSlot(int slot);
  void writeEnd();

  /// Issues `opcode`, and the AMP's instruction for `slot` together with it.
  Operation *issueWithAmp(int slot, std::optional<Opcode> opcode,
                          ArrayRef<Argument> arguments);
  Stride getResultStride(int word) const {
    return word % phases == phases - 1 ? kNextResultRow : kNextWord;
  }

  InstructionBuilder &builder;
  GemmKind kind;
  ArrayRef<int> flags;
  int phases;
  KeptValues &kept;
  bool isFirst;
  int pass;
  Value &resultPointer, &partialsPointer;
  Value zero, zeros;
  /// The pace pointers, the AMP's next operands and its last result.
  Value packed, left, output;
  SmallVector<Value, 4> partials;
};
} // namespace

static void reportLastStatus(InstructionBuilder &builder,
                             const KeptValues &kept) {
  Reporter{kept[kCallerAddress], kept[kCaller]}.report(builder,
                                                       kept[kLastStatus]);
}

Operation *Panel::issueWithAmp(int slot, std::optional<Opcode> opcode,
                               ArrayRef<Argument> arguments) {
  Value input = left ? left : zeros;
  if (kind.type == ScalarType::F32) {
    auto [even, odd] = builder.split(input);
    input = slot % 2 == 0 ? even : odd;
  }
  Value addend = isFirst || partials.empty() ? zeros : partials.front();
  if (!partials.empty())
    partials.erase(partials.begin());

  Operation *main = nullptr;
  if (opcode)
    setBundled(main = builder.issue(*opcode, arguments), true);
  output = builder.compute(getAmpOpcode(kind),
                           {input, addend, flags[slot % phases]});
  return main;
}

/// With zeros in the accumulators, the first P slots need not run.
void Panel::writeOverwritingStart() {
  for (Value *pointer : {&resultPointer, &partialsPointer})
    *pointer = builder.compute(Opcode::Add, {*pointer, kept[kKeptResultStep]});
  if (kind.checksOverflow)
    reportLastStatus(builder, kept);
  builder.issue(Opcode::Uput,
                {ipu::csr::kFpClr,
                 builder.getConstant(File::A, ipu::csr::kZeroAccumulators)});
  packed = builder.compute(Opcode::Tapack,
                           {kept[kLeftStart], partialsPointer, resultPointer});
}

/// Up to slot P - 2. Loading two words at once frees a slot for `tapack`.
void Panel::writeAccumulatingStart() {
  auto load = [&](int quad) {
    return builder.issue(Opcode::Ld128, {resultPointer, zero, quad});
  };
  auto addPartials = [&](Operation *load) {
    auto [low, high] = builder.split(load->getResult(0));
    partials.append({low, high});
  };
  auto pack = [&](int slot) {
    packed = issueWithAmp(slot, Opcode::Tapack,
                          {kept[kLeft], partialsPointer, resultPointer})
                 ->getResult(0);
  };
  addPartials(load(0));
  if (kind.checksOverflow) {
    // What the accumulators held would come out first, and might overflow.
    Value bits = builder.getConstant(File::A, ipu::csr::kZeroAccumulators);
    Operation *second = load(1);
    setBundled(second, true);
    builder.issue(Opcode::Uput, {ipu::csr::kFpClr, bits});
    addPartials(second);
    pack(0);
    reportLastStatus(builder, kept);
    issueWithAmp(1, std::nullopt, {});
  } else {
    for (int slot = 0; slot < phases - 2; ++slot) {
      if (slot % 2 == 0)
        addPartials(issueWithAmp(slot, Opcode::Ld128,
                                 {resultPointer, zero, slot / 2 + 1}));
      else if (slot == 1)
        pack(slot);
      else
        issueWithAmp(slot, std::nullopt, {});
    }
  }
  Operation *next =
      issueWithAmp(phases - 2, Opcode::Ld64,
                   {resultPointer, zero,
                    kNumWorkers * getResultRowBytes(kind) / kWordBytes});
  partials.push_back(next->getResult(0));
}

/// From slot P - 1 on, both operands are loaded; from 2P + 1, the result
/// stored.
void Panel::writeSlot(int slot) {
  int phase = (slot + 1) % phases;
  Stride leftStride = phase == phases - 1 ? kNextLeftRow
                      : kind.type == ScalarType::F32 && phase % 2 == 0
                          ? kStay
                          : kNextWord;
  int strides = leftStride | getResultStride(slot + 2) << 2;
  SmallVector<Argument, 4> arguments = {packed, kept[kKeptStrides], strides};

  Operation *access;
  Value loaded;
  if (slot > 2 * phases) {
    arguments.back() = strides | getResultStride(slot - 1) << 4;
    arguments.insert(arguments.begin(), output);
    access = issueWithAmp(slot, Opcode::Ld2xst64pace, arguments);
    std::tie(left, loaded) = builder.split(access->getResult(0));
  } else {
    access = isFirst && slot < phases
                 ? builder.issue(Opcode::Ld2x64pace, arguments)
                 : issueWithAmp(slot, Opcode::Ld2x64pace, arguments);
    std::tie(left, loaded) =
        std::pair(access->getResult(0), access->getResult(1));
  }
  if (!isFirst)
    partials.push_back(loaded);
  packed = access->getResults().back();
}

/// Stores the last row, and moves the left pointer to the next pass.
void Panel::writeEnd() {
  left = nullptr;
  partials.clear();
  for (int word = 0; word < phases; ++word) {
    bool jumps = word == 0 && !addsJump(kind, pass);
    Opcode opcode = jumps ? Opcode::Ldst64pace : Opcode::St64pace;
    SmallVector<Argument, 4> arguments = {output, packed, kept[kKeptStrides],
                                          jumps ? kJump : kNextWord};
    Operation *store = word + 1 < phases
                           ? issueWithAmp(word + 1, opcode, arguments)
                           : builder.issue(opcode, arguments);
    packed = store->getResults().back();
  }
  kept[kLeft] = builder.split(packed).first;
  if (addsJump(kind, pass))
    kept[kLeft] =
        builder.compute(Opcode::Add, {kept[kLeft], kept[kKeptLeftJump]});
  if (kind.checksOverflow)
    kept[kLastStatus] = readFloatStatus(builder);
}

void Panel::write() {
  isFirst ? writeOverwritingStart() : writeAccumulatingStart();
  for (int slot = phases - 1; slot <= 2 * phases; ++slot)
    writeSlot(slot);

  auto getState = [&] {
    SmallVector<Value> state = {packed, left, output};
    state.append(partials);
    return state;
  };
  auto setState = [&](ValueRange state) {
    std::tie(packed, left, output) = std::tuple(state[0], state[1], state[2]);
    partials = state.drop_front(3);
  };
  auto repeat = RepeatOp::create(builder, Trips{Trips::Kind::Count, kRows, 0},
                                 getState(), kept[kKeptRows]);
  builder.setInsertionPointToStart(repeat.getBody());
  setState(repeat.getBody()->getArguments());
  for (int slot = 2 * phases + 1; slot <= 3 * phases; ++slot)
    writeSlot(slot);
  YieldOp::create(builder, getState());
  builder.setInsertionPointAfter(repeat);
  setState(repeat.getResults());
  writeEnd();
}

/// Puts each kept value in its register. m1 is the other half of the pointers.
static SmallVector<Value> pin(InstructionBuilder &builder, KeptValues &kept) {
  SmallVector<Value> pinned;
  for (auto [number, value] : llvm::enumerate(kept))
    if (value) {
      value.setType(builder.getRegisters(File::M, 1, number));
      pinned.push_back(value);
    }
  return pinned;
}

static Value createRoutine(
    InstructionBuilder builder,
    llvm::function_ref<void(InstructionBuilder &, KeptValues &)> write) {
  auto routine = RoutineOp::create(builder, builder.getRegisters(File::M));
  builder.createBlock(&routine.getRegion());
  KeptValues kept;
  write(builder, kept);
  YieldOp::create(builder, pin(builder, kept));
  return routine;
}

static void takeKept(Block &block, InstructionBuilder &builder,
                     KeptValues &kept, GemmKind kind) {
  size_t count = kind.checksOverflow      ? kNumKept
                 : getNumPasses(kind) > 1 ? kSecondPartials + 1
                                          : kSecondResult;
  for (auto [number, value] : llvm::enumerate(kept))
    if (number != kLeft + 1 && number < count)
      value = block.addArgument(builder.getRegisters(File::M, 1, number),
                                builder.getLoc());
}

static void writeSetup(InstructionBuilder &builder, KeptValues &kept,
                       GemmKind kind) {
  Value arguments = builder.getConstant(File::M, tile::abi::kArgumentsBegin);
  auto getPointer = [&](int operand, Word offset) {
    Value base = builder.compute(
        Opcode::Ld32, {arguments, builder.getZero(File::M), operand}, File::M);
    return builder.compute(Opcode::Add,
                           {base, builder.getWord(File::M, offset)});
  };
  kept[kResult] = getPointer(0, kResultOffset);
  kept[kLeftStart] = getPointer(1, kLeftOffset);
  // The pace loads begin with the second word of the second row.
  kept[kPartials] = builder.addConstant(
      kept[kResult], kNumWorkers * getResultRowBytes(kind) + kWordBytes);
  if (getNumPasses(kind) > 1) {
    int passBytes = getResultRowBytes(kind) / 2;
    kept[kSecondResult] = builder.addConstant(kept[kResult], passBytes);
    kept[kSecondPartials] = builder.addConstant(kept[kPartials], passBytes);
  }
  kept[kKeptStrides] = builder.getWord(File::M, kStrides);
  kept[kKeptRows] = builder.getWord(File::M, kRows);
  kept[kKeptResultStep] = builder.getWord(File::M, kResultStep);
  if (addsJump(kind, /*pass=*/0))
    kept[kKeptLeftJump] = builder.getWord(File::M, kLeftJump);
  if (kind.checksOverflow) {
    Reporter reporter = Reporter::load(builder);
    kept[kCallerAddress] = reporter.address;
    kept[kCaller] = reporter.caller;
    kept[kLastStatus] = builder.compute(Opcode::Setzi, {int64_t{0}}, File::M);
  }
}

static void writePanel(InstructionBuilder &builder, KeptValues &kept,
                       GemmKind kind, bool isFirst, int pass) {
  takeKept(*builder.getBlock(), builder, kept, kind);
  if (!kind.hasFewRows)
    return Panel(builder, kind, kept, isFirst, pass).write();

  SmallVector<Kept> changing = {kLeft, pass == 0 ? kResult : kSecondResult,
                                pass == 0 ? kPartials : kSecondPartials};
  if (kind.checksOverflow)
    changing.push_back(kLastStatus);
  auto getChanging = [&] {
    pin(builder, kept);
    return llvm::map_to_vector(changing,
                               [&](Kept entry) { return kept[entry]; });
  };
  auto setChanging = [&](ValueRange values) {
    for (auto [entry, value] : llvm::zip_equal(changing, values))
      kept[entry] = value;
  };
  auto busy = WhenOp::create(builder, Trips{Trips::Kind::AtLeast, kRows, 0},
                             getChanging(), kept[kKeptRows]);
  builder.setInsertionPointToStart(busy.getBody());
  setChanging(busy.getBody()->getArguments());
  Panel(builder, kind, kept, isFirst, pass).write();
  YieldOp::create(builder, getChanging());
  builder.setInsertionPointAfter(busy);
  setChanging(busy.getResults());
}

//===----------------------------------------------------------------------===//
// The supervisor
//===----------------------------------------------------------------------===//

/// Memory holds the columns in order, but the AMP interleaves its two sets if
/// both work.
static void loadWeights(InstructionBuilder &builder, GemmKind kind) {
  constexpr int kWordsPerUnit = 4;
  for (int column = 0; column < kPanelColumns / getNumPasses(kind); ++column) {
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

static void
writeGuarded(InstructionBuilder builder, Word word, Value last,
             llvm::function_ref<void(InstructionBuilder)> writeBody) {
  auto when = WhenOp::create(builder, Trips{Trips::Kind::AtLeast, word, 0},
                             ValueRange(), last);
  builder.setInsertionPointToStart(when.getBody());
  writeBody(builder);
  YieldOp::create(builder);
}

static SmallVector<OperandRule, 3> getRules(GemmKind kind) {
  constexpr int kQuadBytes = 16;
  return {{.written = true,
           .alignment = kQuadBytes,
           .interleaved = true,
           .overRead = 2 * kNumWorkers * getResultRowBytes(kind)},
          {.read = true,
           .alignment = kWordBytes,
           .apartFrom = 0,
           .overRead = kNumWorkers * kLeftRowBytes},
          {.read = true,
           .alignment = kind.interleaved ? kQuadBytes : kWordBytes,
           .interleaved = kind.interleaved}};
}

KernelOp worker::createGemmKernel(OpBuilder &outer, Location location,
                                  GemmKind kind) {
  StringRef label = getLabel(kind);
  auto kernel = KernelOp::create(outer, location, label, label, kNumWords,
                                 getRules(kind), /*overflowToNan=*/true);
  Block *body = kernel.getBody();
  InstructionBuilder builder(location, body, body->end());
  auto addArgument = [&]() -> Value {
    int number = tile::abi::kWorkTableRegister + body->getNumArguments();
    return body->addArgument(builder.getRegisters(File::M, 1, number),
                             location);
  };
  Value table = addArgument(), result = addArgument(), left = addArgument(),
        weights = addArgument(), zero = builder.getZero(File::M);

  Value setup =
      createRoutine(builder, [&](InstructionBuilder &inner, KeptValues &kept) {
        writeSetup(inner, kept, kind);
      });
  SmallVector<std::pair<int, Value>> controls = {
      {ipu::csr::kCccsLoad, weights}};
  auto addControl = [&](int control, uint32_t value) {
    controls.emplace_back(control, builder.getConstant(File::M, value));
  };
  addControl(ipu::csr::kFpIctl, ipu::csr::kOverflowToNan);
  if (kind.type == ScalarType::F8) {
    addControl(ipu::csr::kFpInfmt,
               ipu::csr::kWeightsF143 | ipu::csr::kRegistersF143);
    addControl(ipu::csr::kFpIscl, 2 * kind.fp8Scale & ipu::csr::kScaleMask);
  }
  Value stack = builder.getFixed(File::M, tile::abi::kStackRegister);
  builder.issue(Opcode::St32, {result, stack, zero, int64_t{0}});
  builder.issue(Opcode::St32, {left, stack, zero, 1});
  if (kind.checksOverflow) {
    kernel.setCheck(Check::OverflowFlag);
    storeCaller(builder);
  }
  for (auto [control, value] : controls)
    builder.issue(Opcode::Put, {control, value});

  auto read = [&](Word word) {
    return builder.compute(Opcode::Ld32, {table, zero, word}, File::M);
  };
  auto createPanel = [&](bool isFirst) {
    SmallVector<Value, 2> passes;
    for (int pass = 0; pass < getNumPasses(kind); ++pass)
      passes.push_back(createRoutine(
          builder, [&](InstructionBuilder &inner, KeptValues &kept) {
            writePanel(inner, kept, kind, isFirst, pass);
          }));
    return passes;
  };
  Value columns = read(kColumnPanels), pairs = read(kPanelPairs),
        odd = read(kOddPanel);
  SmallVector<Value, 2> first = createPanel(true), later = createPanel(false);
  Value lastReport;
  if (kind.checksOverflow)
    lastReport = createRoutine(
        builder, [&](InstructionBuilder &inner, KeptValues &kept) {
          takeKept(*inner.getBlock(), inner, kept, kind);
          reportLastStatus(inner, kept);
        });
  RunOp::create(builder, setup, table);

  auto runPanel = [&](InstructionBuilder inner, ArrayRef<Value> passes) {
    for (Value routine : passes) {
      loadWeights(inner, kind);
      RunOp::create(inner, routine, table);
    }
  };
  writeLoop(builder, kColumnPanels, columns, [&](InstructionBuilder inner) {
    runPanel(inner, first);
    writeGuarded(inner, kOddPanel, odd,
                 [&](InstructionBuilder once) { runPanel(once, later); });
    writeGuarded(inner, kPanelPairs, pairs, [&](InstructionBuilder guarded) {
      writeLoop(guarded, kPanelPairs, pairs, [&](InstructionBuilder twice) {
        runPanel(twice, later);
        runPanel(twice, later);
      });
    });
  });
  if (lastReport)
    RunOp::create(builder, lastReport, table);
  return kernel;
}
