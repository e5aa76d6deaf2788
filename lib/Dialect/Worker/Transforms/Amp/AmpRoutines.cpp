//===- AmpRoutines.cpp - What the workers of a GEMM run -------------------===//
//
// Each worker streams a sixth of the rows past the weights. A row takes P
// phases, one a slot. In slot j the AMP takes word j of the partial sums and
// phase j - P of the left rows, and gives word j - 2P of the result. The main
// lane meanwhile stores what slot j - 1 gave, and loads for slot j + 1.
//
// That would touch two words of the result in one bank. There are two cures:
//
// - Load the partial sums for slot j + 2. That fills all four pairs of
//   registers, so the `rpt` takes a slot of its own.
// - Store each row rotated by a word, and have the next panel rotate it back.
//   The spare pair lets the loads get ahead, and the `rpt` rides with the AMP.
//
// Each launch starts with a clear FP_STS, so a kernel that checks for overflow
// reads it after every panel. The next panel has a free slot to take note of
// it.
//
//===----------------------------------------------------------------------===//

#include "AmpRoutines.h"

#include "tile/Dialect/Worker/IR/Status.h"
#include "tile/Target/Machine/CallingConvention.h"

#include <map>

using namespace mlir;
using namespace tile;
using namespace tile::worker;
using namespace tile::worker::amp;
using ipu::Opcode;

//===----------------------------------------------------------------------===//
// What workers keep from one run to the next
//===----------------------------------------------------------------------===//

namespace {
enum class Kept {
  /// Within a panel, these two make way for the pace pointers.
  Left,
  LastStatus,
  /// FP_STS of all panels before the last.
  Status,
  Rows,
  LeftStart,
  LeftRewind,
  LeftJump,
  Bias,
  ResultStep,
  /// Where the stores start, and the pace loads of partial sums.
  Result,
  Partials,
  /// The same for a second pass, or for rotated rows.
  OtherResult,
  OtherPartials,
  FirstStrides,
  Count = FirstStrides + kMostStrideRegisters
};

class KeptValues {
public:
  /// Gives a register to each value that the kernel needs.
  explicit KeptValues(GemmKind kind);

  bool has(Kept name) const { return numbers.contains(name); }
  Value &operator[](Kept name) { return values[llvm::to_underlying(name)]; }

  /// Makes them the arguments of the builder's routine.
  void take(InstructionBuilder &builder);
  /// Puts each in its register, and lists them.
  SmallVector<Value> pin(InstructionBuilder &builder);

private:
  std::map<Kept, int> numbers;
  std::array<Value, llvm::to_underlying(Kept::Count)> values;
};
} // namespace

static Kept getKeptStrides(int number) {
  return Kept(llvm::to_underlying(Kept::FirstStrides) + number);
}

KeptValues::KeptValues(GemmKind kind) {
  using enum Kept;
  int next = 0;
  auto add = [&](Kept name, bool isNeeded = true) {
    if (isNeeded)
      numbers[name] = next++;
  };
  add(Left, !kind.numTaps);
  add(LastStatus, kind.checksOverflow);
  next = 2;
  bool hasOther = rotates(kind) || getNumPasses(kind) > 1;
  add(Status, kind.checksOverflow);
  add(Rows);
  add(LeftStart);
  add(LeftRewind, getNumPasses(kind) > 1 && !kind.numTaps);
  add(LeftJump, countJumps(kind) == 0 && kind.panels > 1 && !kind.numTaps);
  add(Bias, kind.hasBias);
  add(ResultStep);
  add(Result);
  add(Partials, kind.panels > 1);
  add(OtherResult, hasOther);
  add(OtherPartials, hasOther && kind.panels > 1);
  for (int number : llvm::seq<int>(getStrideRegisters(kind).size()))
    add(getKeptStrides(number));
  assert(next <= getNumAllocatable(File::M) && "too much to keep");
}

void KeptValues::take(InstructionBuilder &builder) {
  for (auto [name, number] : numbers)
    (*this)[name] = builder.getBlock()->addArgument(
        builder.getRegisters(File::M, 1, number), builder.getLoc());
}

SmallVector<Value> KeptValues::pin(InstructionBuilder &builder) {
  SmallVector<Value> pinned;
  for (auto [name, number] : numbers)
    if (Value value = (*this)[name]) {
      value.setType(builder.getRegisters(File::M, 1, number));
      pinned.push_back(value);
    }
  return pinned;
}

static Value createRoutine(InstructionBuilder &builder, GemmKind kind,
                           llvm::function_ref<void(KeptValues &)> write) {
  auto routine = RoutineOp::create(builder, builder.getRegisters(File::M));
  builder.createBlock(&routine.getRegion());
  KeptValues kept(kind);
  write(kept);
  YieldOp::create(builder, kept.pin(builder));
  return routine;
}

//===----------------------------------------------------------------------===//
// A pass
//===----------------------------------------------------------------------===//

namespace {
/// Writes the slots of one pass of a panel.
class PassWriter {
public:
  PassWriter(InstructionBuilder &builder, GemmKind kind, KeptValues &kept,
             PanelRole role, int pass)
      : builder(builder), kind(kind), kept(kept), role(role), pass(pass),
        flags(getPhaseFlags(kind)), phases(flags.size()),
        hasPartials(!role.isFirst || kind.hasBias),
        isAhead(!role.isFirst && rotates(kind)), zero(builder.getZero(File::M)),
        zeros(builder.getZero(File::A, 2)) {}

  void write();

private:
  void advanceColumns();
  void writeZeroStart();
  void writeFill();
  void writeSlot(int slot);
  void writeRepeat();
  void writeDrain();

  /// Issues `opcode`, and the AMP's instruction for `slot` together with it.
  Operation *issueWithAmp(int slot, std::optional<Opcode> opcode = {},
                          ArrayRef<Argument> arguments = {});
  /// The operands of a pace instruction whose accesses make these strides.
  SmallVector<Argument, 4> getPaceArguments(Value stored,
                                            ArrayRef<Stride> strides);
  Stride getLeftStride(int slot) const;
  Stride getSumStride(int word, bool isRotated) const;
  Value getStorePointer() {
    return kept[pass || role.leavesRotated ? Kept::OtherResult : Kept::Result];
  }
  Value getLeftPointer() {
    // The supervisor finds each tap of a convolution.
    if (kind.numTaps)
      return builder.compute(
          Opcode::Add, {builder.getFixed(File::M, ipu::kVertexBaseRegister),
                        kept[Kept::LeftStart]});
    return kept[role.isFirst ? Kept::LeftStart : Kept::Left];
  }

  InstructionBuilder &builder;
  GemmKind kind;
  KeptValues &kept;
  PanelRole role;
  int pass;
  ArrayRef<int> flags;
  int phases;
  bool hasPartials;
  /// Both operands are loaded two slots ahead until the `rpt`.
  bool isAhead;
  Value zero, zeros;
  /// The pace pointers, and the AMP's last result.
  Value packed, output;
  /// The AMP's operands that have been loaded, by the slot that takes them.
  std::map<int, Value> lefts, partials;
};
} // namespace

Operation *PassWriter::issueWithAmp(int slot, std::optional<Opcode> opcode,
                                    ArrayRef<Argument> arguments) {
  auto take = [&](std::map<int, Value> &loaded) {
    auto node = loaded.extract(slot);
    return node ? node.mapped() : zeros;
  };
  Value input = take(lefts), addend = take(partials);
  Opcode amp = kind.type == ScalarType::F8       ? Opcode::F8v8hihov4amp
               : kind.sumType == ScalarType::F16 ? Opcode::F16v4hihov4amp
                                                 : Opcode::F16v4sisoamp;
  if (kind.type == ScalarType::F32) {
    auto [even, odd] = builder.split(input);
    input = slot % 2 == 0 ? even : odd;
    amp = Opcode::F32sisov2amp;
  }

  Operation *main = nullptr;
  if (opcode)
    setBundled(main = builder.issue(*opcode, arguments), true);
  output = builder.compute(amp, {input, addend, flags[slot % phases]});
  // Until the first row comes out, no register can be spared for the result.
  if (slot < 2 * phases)
    output.setType(zeros.getType());
  return main;
}

SmallVector<Argument, 4>
PassWriter::getPaceArguments(Value stored, ArrayRef<Stride> strides) {
  for (auto [number, fields] : llvm::enumerate(getStrideRegisters(kind))) {
    int selectors = 0;
    bool hasAll = true;
    for (auto [access, stride] : llvm::enumerate(strides)) {
      if (stride == Stride::NextWord)
        continue;
      const Stride *field = llvm::find(fields, stride);
      hasAll &= field != fields.end();
      selectors |= (field - fields.begin() + 1) << 2 * access;
    }
    if (!hasAll)
      continue;
    SmallVector<Argument, 4> arguments = {packed, kept[getKeptStrides(number)],
                                          selectors};
    if (stored)
      arguments.insert(arguments.begin(), stored);
    return arguments;
  }
  llvm_unreachable("no register has these strides");
}

/// After the load for `slot`. F32 loads each word for two phases.
Stride PassWriter::getLeftStride(int slot) const {
  int phase = slot % phases;
  if (phase == phases - 1)
    return Stride::NextLeftRow;
  if (kind.type == ScalarType::F32 && phase % 2 == 0)
    return Stride::Stay;
  return kind.leftOrder == LeftOrder::HalfGrains && phase == 1
             ? Stride::NextHalf
             : Stride::NextWord;
}

/// After an access to a word of the result.
Stride PassWriter::getSumStride(int word, bool isRotated) const {
  int rest = phases - 1 - word % phases;
  if (rest == 0)
    return isRotated ? Stride::NextRotatedRow : Stride::NextRow;
  return isRotated && rest == 1 ? Stride::Wrap : Stride::NextWord;
}

void PassWriter::advanceColumns() {
  using enum Kept;
  for (Kept name : {Result, Partials, OtherResult, OtherPartials})
    if (kept.has(name) && (rotates(kind) || (name >= OtherResult) == pass))
      kept[name] = builder.compute(Opcode::Add, {kept[name], kept[ResultStep]});
}

/// With zeros in the accumulators, the first P slots need not run.
void PassWriter::writeZeroStart() {
  if (kind.checksOverflow)
    kept[Kept::Status] = builder.compute(
        Opcode::Or, {kept[Kept::Status], kept[Kept::LastStatus]});
  builder.issue(Opcode::Uput,
                {ipu::csr::kFpClr,
                 builder.getConstant(File::A, ipu::csr::kZeroAccumulators)});
  packed = builder.compute(
      Opcode::Tapack, {getLeftPointer(), getStorePointer(), getStorePointer()});
}

/// The slots before the first pace load, which take the first row's partial
/// sums. Loading two words at once frees a slot for `tapack`.
void PassWriter::writeFill() {
  Value row = kept[role.isFirst ? Kept::Bias
                   : pass       ? Kept::OtherResult
                                : Kept::Result];
  Value paced = role.isFirst
                    ? builder.addConstant(row, kWordBytes)
                    : kept[pass || role.readsRotated ? Kept::OtherPartials
                                                     : Kept::Partials];
  int quads = 0;
  auto addQuad = [&](Operation *load) {
    auto [low, high] = builder.split(load->getResult(0));
    int word = 2 * quads++ - role.readsRotated;
    partials[llvm::mod(word, phases)] = low;
    partials[word + 1] = high;
  };
  auto loadQuad = [&](int slot) {
    addQuad(issueWithAmp(slot, Opcode::Ld128, {row, zero, quads}));
  };

  addQuad(builder.issue(Opcode::Ld128, {row, zero, quads}));
  if (kind.checksOverflow) {
    // What the accumulators held would come out first, and might overflow.
    Value bits = builder.getConstant(File::A, ipu::csr::kZeroAccumulators);
    Operation *second = builder.issue(Opcode::Ld128, {row, zero, quads});
    setBundled(second, true);
    builder.issue(Opcode::Uput, {ipu::csr::kFpClr, bits});
    addQuad(second);
    kept[Kept::Status] =
        issueWithAmp(0, Opcode::Or,
                     {kept[Kept::Status], kept[Kept::LastStatus]})
            ->getResult(0);
  } else {
    loadQuad(0);
  }
  packed = issueWithAmp(1, Opcode::Tapack,
                        {getLeftPointer(), paced, getStorePointer()})
               ->getResult(0);
  for (int slot = 2; slot < phases - 2; slot += 2) {
    loadQuad(slot);
    issueWithAmp(slot + 1);
  }
  if (isAhead)
    return;
  int nextRow =
      role.isFirst ? 0 : getRowStep(kind) * getResultPitch(kind) / kWordBytes;
  Operation *load =
      issueWithAmp(phases - 2, Opcode::Ld64, {row, zero, nextRow});
  partials[phases] = load->getResult(0);
}

/// A slot with a pace instruction. From 2P + 1 on, that also stores.
void PassWriter::writeSlot(int slot) {
  bool stores = slot > 2 * phases;
  int leftSlot = slot + (isAhead && !stores ? 2 : 1);
  int word = isAhead ? leftSlot : slot + 2;
  SmallVector<Stride, 3> strides = {getLeftStride(leftSlot)};
  if (hasPartials) {
    Stride stride = getSumStride(word, role.readsRotated);
    strides.push_back(role.isFirst && stride == Stride::NextRow ? Stride::Wrap
                                                                : stride);
  }
  if (stores)
    strides.push_back(getSumStride(slot - 1, role.leavesRotated));

  // No pace instruction loads through one pointer only.
  Opcode opcode = !stores       ? Opcode::Ld2x64pace
                  : hasPartials ? Opcode::Ld2xst64pace
                                : Opcode::Ldst64pace;
  auto arguments = getPaceArguments(stores ? output : Value(), strides);
  Operation *access = !hasPartials && slot < phases
                          ? builder.issue(opcode, arguments)
                          : issueWithAmp(slot, opcode, arguments);
  std::pair<Value, Value> loaded(access->getResult(0), access->getResult(1));
  if (opcode == Opcode::Ld2xst64pace)
    loaded = builder.split(loaded.first);
  lefts[leftSlot] = loaded.first;
  if (hasPartials)
    partials[word] = loaded.second;
  packed = access->getResults().back();
}

/// The rows after the first.
void PassWriter::writeRepeat() {
  auto getState = [&] {
    SmallVector<Value> state = {packed, output};
    llvm::append_range(state, llvm::make_second_range(lefts));
    llvm::append_range(state, llvm::make_second_range(partials));
    return state;
  };
  auto repeat = RepeatOp::create(builder, Trips{Trips::Kind::Count, kRows, 0},
                                 getState(), kept[Kept::Rows]);
  builder.setInsertionPointToStart(repeat.getBody());
  auto argument = repeat.getBody()->args_begin();
  packed = *argument++;
  output = *argument++;
  for (std::map<int, Value> *loaded : {&lefts, &partials})
    for (Value &value : llvm::make_second_range(*loaded))
      value = *argument++;
  for (int slot = 2 * phases + 1; slot <= 3 * phases; ++slot)
    writeSlot(slot);
  YieldOp::create(builder, getState());
  builder.setInsertionPointAfter(repeat);
  packed = repeat.getResult(0);
  output = repeat.getResult(1);
}

/// Stores the last row, and moves the left pointer to the next pass.
void PassWriter::writeDrain() {
  lefts.clear();
  partials.clear();
  bool rewinds = pass + 1 < getNumPasses(kind);
  int jumps = rewinds ? 0 : countJumps(kind);
  for (int word = 0; word < phases; ++word) {
    SmallVector<Stride, 2> strides;
    // Loads whose values nobody needs move the pointer for free.
    if (word < jumps)
      strides.push_back(word + 1 < jumps ? Stride::PartOfJump : Stride::Jump);
    if (word + 1 < phases)
      strides.push_back(getSumStride(word, role.leavesRotated));
    Opcode opcode = word < jumps ? Opcode::Ldst64pace : Opcode::St64pace;
    auto arguments = getPaceArguments(output, strides);
    Operation *store = word + 1 < phases ? issueWithAmp(2 * phases + word + 1,
                                                        opcode, arguments)
                                         : builder.issue(opcode, arguments);
    packed = store->getResults().back();
  }
  if (!kept.has(Kept::Left))
    return;
  Value &left = kept[Kept::Left] = builder.split(packed).first;
  if (Kept distance = rewinds ? Kept::LeftRewind : Kept::LeftJump;
      kept.has(distance))
    left = builder.compute(Opcode::Add, {left, kept[distance]});
}

void PassWriter::write() {
  if (role.isFirst)
    advanceColumns();
  hasPartials ? writeFill() : writeZeroStart();
  int ahead = isAhead;
  for (int slot = phases - 1 - ahead; slot <= 2 * phases - ahead; ++slot)
    writeSlot(slot);
  if (isAhead)
    issueWithAmp(2 * phases);
  if (!kind.hasFewRows)
    writeRepeat();
  writeDrain();
  if (role.isFirst && kind.hasBias)
    kept[Kept::Bias] =
        builder.addConstant(kept[Kept::Bias], getResultRowBytes(kind));
  if (kind.checksOverflow)
    kept[Kept::LastStatus] = readFloatStatus(builder);
}

/// Has the workers that have no row skip what `write` writes.
static void writeIfBusy(InstructionBuilder &builder, KeptValues &kept,
                        llvm::function_ref<void()> write) {
  using enum Kept;
  auto changing =
      llvm::filter_to_vector(ArrayRef{Left, LastStatus, Status, Bias, Result,
                                      Partials, OtherResult, OtherPartials},
                             [&](Kept name) { return kept.has(name); });
  auto getChanging = [&] {
    kept.pin(builder);
    return llvm::map_to_vector(changing, [&](Kept name) { return kept[name]; });
  };
  auto setChanging = [&](ValueRange values) {
    for (auto [name, value] : llvm::zip_equal(changing, values))
      kept[name] = value;
  };
  auto busy = WhenOp::create(builder, Trips{Trips::Kind::AtLeast, kRows, 0},
                             getChanging(), kept[Rows]);
  builder.setInsertionPointToStart(busy.getBody());
  setChanging(busy.getBody()->getArguments());
  write();
  YieldOp::create(builder, getChanging());
  builder.setInsertionPointAfter(busy);
  setChanging(busy.getResults());
}

Value amp::createPass(InstructionBuilder builder, GemmKind kind, PanelRole role,
                      int pass) {
  return createRoutine(builder, kind, [&](KeptValues &kept) {
    kept.take(builder);
    auto write = [&] { PassWriter(builder, kind, kept, role, pass).write(); };
    kind.hasFewRows ? writeIfBusy(builder, kept, write) : write();
  });
}

//===----------------------------------------------------------------------===//
// Before and after
//===----------------------------------------------------------------------===//

Value amp::createSetup(InstructionBuilder builder, GemmKind kind) {
  return createRoutine(builder, kind, [&](KeptValues &kept) {
    using enum Kept;
    Value addresses = builder.getConstant(File::M, tile::abi::kArgumentsBegin);
    auto getAddress = [&](Address number) {
      return builder.compute(
          Opcode::Ld32, {addresses, builder.getZero(File::M), number}, File::M);
    };
    auto getPointer = [&](Address number, Word offset) {
      Value base = getAddress(number);
      return builder.compute(Opcode::Add,
                             {base, builder.getWord(File::M, offset)});
    };
    if (kind.hasBias)
      kept[Bias] = getAddress(kBiasAddress);
    kept[Result] = getPointer(kResultAddress, kResultOffset);
    kept[LeftStart] = kind.numTaps ? builder.getWord(File::M, kLeftOffset)
                                   : getPointer(kLeftAddress, kLeftOffset);

    auto offsetResult = [&](Kept name, int bytes) {
      if (kept.has(name))
        kept[name] = builder.addConstant(kept[Result], bytes);
    };
    // The pace loads begin in the second row.
    int rowBytes = getResultRowBytes(kind);
    int paced = getRowStep(kind) * getResultPitch(kind) +
                (rotates(kind) ? 0 : kWordBytes);
    int other = rotates(kind) ? kWordBytes : rowBytes / 2;
    offsetResult(Partials, paced);
    offsetResult(OtherResult, other);
    offsetResult(OtherPartials, other + paced);

    auto read = [&](Kept name, int word) {
      if (kept.has(name))
        kept[name] = builder.getWord(File::M, word);
    };
    read(Rows, kRows);
    read(ResultStep, kResultStep);
    read(LeftRewind, kLeftRewind);
    read(LeftJump, kLeftJump);
    for (int number : llvm::seq(kMostStrideRegisters))
      read(getKeptStrides(number), kFirstStrides + number);
    if (kind.checksOverflow)
      for (Kept name : {Status, LastStatus})
        kept[name] = builder.compute(Opcode::Setzi, {int64_t{0}}, File::M);
  });
}

Value amp::createReport(InstructionBuilder builder, GemmKind kind) {
  return createRoutine(builder, kind, [&](KeptValues &kept) {
    kept.take(builder);
    Value status = builder.compute(
        Opcode::Or, {kept[Kept::Status], kept[Kept::LastStatus]});
    Reporter::load(builder).report(builder, status);
    kept = KeptValues(kind);
  });
}
