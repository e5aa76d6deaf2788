//===- InstructionFormats.td - Shapes of the tile's words --*- tablegen -*-===//
//
// The classes in which InstructionSet.td is written. Strings such as "M2" and
// "Worker" name enumerators of tile/Target/ISA/InstructionSet.h.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_WORKER_INSTRUCTIONFORMATS_TD
#define TILE_WORKER_INSTRUCTIONFORMATS_TD

//===----------------------------------------------------------------------===//
// Operands, encodings and mnemonics
//===----------------------------------------------------------------------===//

// Bits `high` down to `low` of a word.
class At<int high, int lowBit> {
  int low = lowBit;
  int width = !add(!sub(high, lowBit), 1);
}

class IsaOperand<string operandKind, list<At> ranges, bit isRead,
                 bit isWritten> {
  string kind = operandKind;
  // The most significant part comes first.
  list<At> parts = ranges;
  bit read = isRead;
  bit written = isWritten;
}

class Src<string kind, list<At> parts> : IsaOperand<kind, parts, 1, 0>;
class Dst<string kind, list<At> parts> : IsaOperand<kind, parts, 0, 1>;
class SrcDst<string kind, list<At> parts> : IsaOperand<kind, parts, 1, 1>;

// The four places in which a word can name a register.
defvar at20 = [At<23, 20>];
defvar at16 = [At<19, 16>];
defvar at12 = [At<15, 12>];
defvar at4 = [At<7, 4>];

// One form of an instruction. Every bit below 31 that belongs to no operand is
// fixed. The operands are in assembly order.
class IsaEncoding<int fixed, list<IsaOperand> args> {
  int fixedBits = fixed;
  list<IsaOperand> operands = args;
}

// An instruction, named after its record.
class Mnemonic<string text, string evidence, list<IsaEncoding> forms> {
  string name = NAME;
  string className = !toupper(!substr(NAME, 0, 1)) # !substr(NAME, 1);
  string summary = text;
  // How well the meaning is known.
  string status = evidence;
  bit forbidden = !eq(evidence, "Forbidden");
  list<IsaEncoding> encodings = forms;
  // Who may issue it. Only workers have a registers, whatever this says.
  string context = "Both";
  string klass = "Plain";
  // Whether it may be half of a bundle.
  bit coissue = 1;
  // How many of its turns a worker spends on it.
  int slots = 1;
}

class Reliable<string text, list<IsaEncoding> forms>
    : Mnemonic<text, "Reliable", forms>;
class Documented<string text, list<IsaEncoding> forms>
    : Mnemonic<text, "Documented", forms>;
class Inferred<string text, list<IsaEncoding> forms>
    : Mnemonic<text, "Inferred", forms>;
class Forbidden<string text, list<IsaEncoding> forms>
    : Mnemonic<text, "Forbidden", forms>;

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

class Fmt1<int fixed, string d, string x = d>
    : IsaEncoding<fixed, [Dst<d, at4>, Src<x, at20>]>;

class Fmt2<int fixed, string d, string x = d, string y = d>
    : IsaEncoding<fixed, [Dst<d, at4>, Src<x, at20>, Src<y, at12>]>;

class Fmt2Swapped<int fixed, string r>
    : IsaEncoding<fixed, [Dst<r, at4>, Src<r, at12>, Src<r, at20>]>;

class FmtImm<int fixed, string r, string imm, int high>
    : IsaEncoding<fixed, [Dst<r, at16>, Src<r, at20>, Src<imm, [At<high, 0>]>]>;

class FmtImm16<int fixed, string imm> : FmtImm<fixed, "M", imm, 15>;

class FmtImm12<int fixed, string r, string imm = "Unsigned">
    : FmtImm<fixed, r, imm, 11>;

class FmtImmFirst<int fixed, string imm>
    : IsaEncoding<fixed,
                  [Dst<"M", at16>, Src<imm, [At<15, 0>]>, Src<"M", at20>]>;

class FmtSet<int fixed, string r>
    : IsaEncoding<fixed, [Dst<r, at20>, Src<"Unsigned", [At<19, 0>]>]>;

// The same operation in either register file.
class EitherFile<int main, int aux> {
  list<IsaEncoding> forms = [Fmt2<main, "M">, Fmt2<aux, "A">];
}

// Lane-wise operations whose first source may be a broadcast.
class F32Lanes<int fixed> {
  list<IsaEncoding> forms = [Fmt2<fixed, "A2">,
                             Fmt2<!or(fixed, 0x80000), "A2", "AB">];
}

class F16Lanes<int fixed, string r> {
  list<IsaEncoding> forms = [Fmt2<fixed, r>,
                             Fmt2<!or(fixed, 0x80000), r, "ABL">,
                             Fmt2<!or(fixed, 0xC0000), r, "ABU">];
}

class FmtResult<int fixed, string d> : IsaEncoding<fixed, [Dst<d, at4>]>;

class FmtSource<int fixed, string x> : IsaEncoding<fixed, [Src<x, at20>]>;

class FmtProduct<int fixed, string r>
    : IsaEncoding<fixed, [Src<r, at20>, Src<r, at12>]>;

class FmtAmp<int fixed, string d, string x, string partials>
    : IsaEncoding<fixed, [Dst<d, at16>, Src<x, at12>, Src<partials, at20>,
                          Src<"Unsigned", [At<5, 0>]>]>;

//===----------------------------------------------------------------------===//
// Control
//===----------------------------------------------------------------------===//

defvar branchTarget = Src<"Pc", [At<18, 0>]>;
defvar lowByte = Src<"Unsigned", [At<7, 0>]>;

class FmtBranch<int fixed> : IsaEncoding<fixed, [Src<"M", at20>, branchTarget]>;

class FmtNumber<int fixed, int high>
    : IsaEncoding<fixed, [Src<"Unsigned", [At<high, 0>]>]>;

class FmtGet<int fixed, string r> : IsaEncoding<fixed, [Dst<r, at16>, lowByte]>;

class FmtPut<int fixed, string r> : IsaEncoding<fixed, [lowByte, Src<r, at20>]>;

class FmtLaunch<int fixed>
    : IsaEncoding<fixed, [Src<"M", at20>, Src<"M", at12>,
                          Src<"Unsigned", [At<19, 16>, At<11, 0>]>]>;

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

// value, base, delta, offset
class FmtIndexed<int fixed, IsaOperand value, IsaOperand offset>
    : IsaEncoding<fixed, [value, Src<"M", at20>, Src<"M", at12>, offset]>;

// value, base, delta+=, step
class FmtStepped<int fixed, IsaOperand value, IsaOperand step>
    : IsaEncoding<fixed, [value, Src<"M", at20>, SrcDst<"M", at12>, step]>;

// Each has a form with a register as its last operand, and one with a number.
class Loads<string r, int byRegister, int byNumber> {
  list<IsaEncoding> forms = [
    FmtIndexed<byRegister, Dst<r, at4>, Src<"M", at16>>,
    FmtIndexed<byNumber, Dst<r, at16>, Src<"Unsigned", [At<11, 0>]>>];
}

class SteppedLoads<string r, int byRegister, int byNumber> {
  list<IsaEncoding> forms = [
    FmtStepped<byRegister, Dst<r, at4>, Src<"M", at16>>,
    FmtStepped<byNumber, Dst<r, at16>, Src<"Signed", [At<7, 0>]>>];
}

class Stores<string r, int byRegister, int byNumber> {
  list<IsaEncoding> forms = [
    FmtIndexed<byRegister, Src<r, at4>, Src<"M", at16>>,
    FmtIndexed<byNumber, Src<r, at4>,
               Src<"Unsigned", [At<11, 8>, At<19, 16>, At<3, 0>]>>];
}

class SteppedStores<string r, int byRegister, int byNumber> {
  list<IsaEncoding> forms = [
    FmtStepped<byRegister, Src<r, at4>, Src<"M", at16>>,
    FmtStepped<byNumber, Src<r, at4>, Src<"Signed", [At<3, 0>, At<19, 16>]>>];
}

// values..., pointers+=, strides, flags
class FmtPace<int fixed, list<IsaOperand> values, list<At> flags = [At<3, 0>]>
    : IsaEncoding<fixed, !listconcat(values, [SrcDst<"M2", at12>,
                                              Src<"M", at20>,
                                              Src<"Unsigned", flags>])>;

// value, list, base, delta
class FmtGather<int fixed, string d>
    : IsaEncoding<fixed, [Dst<d, at4>, SrcDst<"M", at12>, Src<"M", at20>,
                          SrcDst<"M", at16>]>;

#endif // TILE_WORKER_INSTRUCTIONFORMATS_TD
