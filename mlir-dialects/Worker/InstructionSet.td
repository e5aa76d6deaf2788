//===- InstructionSet.td - The tile processor --------------*- tablegen -*-===//
//
// Every instruction of the C600's supervisor and workers. The worker dialect's
// ops, the encoder, the decoder and the disassembler all come from here.
//
// The bit patterns are facts from the Colossus target of
// graphcore/llvm-project-fork, and from osmarks/ipu-stack.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_WORKER_INSTRUCTIONSET_TD
#define TILE_WORKER_INSTRUCTIONSET_TD

include "Worker/InstructionFormats.td"

//===----------------------------------------------------------------------===//
// Integers and bits
//===----------------------------------------------------------------------===//

def add : Reliable<"Add",
    [Fmt2<0x44000001, "M">, FmtImm16<0x22000000, "Signed">,
     FmtImm16<0x20000000, "Unsigned">]>;
def sub : Reliable<"Subtract",
    [Fmt2Swapped<0x44000602, "M">, FmtImmFirst<0x39000000, "Signed">,
     FmtImmFirst<0x37000000, "Unsigned">]>;
def mul : Reliable<"Multiply",
    [Fmt2<0x44000300, "M">, FmtImm16<0x36000000, "Signed">]>;
def abs : Documented<"Magnitude", [Fmt1<0x42007000, "M">]>;
def max : Documented<"Signed maximum",
    [Fmt2<0x44000202, "M">, FmtImm16<0x30000000, "Signed">,
     FmtImm16<0x2E000000, "Unsigned">]>;
def min : Reliable<"Signed minimum",
    [Fmt2<0x44000203, "M">, FmtImm16<0x33000000, "Signed">,
     FmtImm16<0x31000000, "Unsigned">]>;
def cmpeq : Reliable<"1 if equal, else 0",
    [Fmt2<0x44000102, "M">, FmtImm16<0x28000000, "Signed">,
     FmtImm16<0x26000000, "Unsigned">]>;
def cmpne : Documented<"1 if different, else 0", [Fmt2<0x44000103, "M">]>;
def cmpslt : Reliable<"1 if less as signed, else 0",
    [Fmt2<0x44000200, "M">, FmtImm16<0x29000000, "Signed">]>;
def cmpult : Reliable<"1 if less as unsigned, else 0",
    [Fmt2<0x44000201, "M">, FmtImm16<0x2A000000, "Unsigned">]>;
def shl : Reliable<"Shift left",
    [Fmt2<0x44000401, "M">, FmtImm12<0x4200A000, "M">]>;
def shr : Reliable<"Shift right, filling with zeros",
    [Fmt2<0x44000402, "M">, FmtImm12<0x4200D000, "M">]>;
def shrs : Documented<"Shift right, filling with the sign",
    [Fmt2<0x44000403, "M">, FmtImm12<0x4200E000, "M">]>;
def clz : Documented<"Count leading zeros", [Fmt1<0x42002000, "M">]>;
def cms : Documented<"Count the copies of the sign bit",
    [Fmt1<0x42001000, "M">]>;
def popc : Documented<"Count ones", [Fmt1<0x42003000, "M">]>;
def bitrev8 : Documented<"Reverse the bits of each byte",
    [Fmt1<0x42000000, "M">]>;
def setzi : Reliable<"Set to a 20-bit constant",
    [FmtSet<0x19000000, "M">, FmtSet<0x1A000000, "A">]>;
def movz : Documented<"Move if the test is not zero",
    [IsaEncoding<0x47000A00, [SrcDst<"M", at12>, Src<"M", at20>,
     Src<"M", at16>]>]>;
def atom : Documented<"Move from an a to an m register",
    [IsaEncoding<0x5D000000, [Dst<"M", at16>, Src<"A", at4>]>]>;

def and : Reliable<"Bitwise and",
    [Fmt2<0x44000003, "M">, FmtImm12<0x42008000, "M">, Fmt2<0x58000600, "A">,
     FmtImm12<0x52008000, "A">, FmtImm12<0x5200C000, "A", "Top">]>;
def andc : Reliable<"Bitwise and with the complement",
    [Fmt2<0x44000100, "M">, FmtImm12<0x4200B000, "M">, Fmt2<0x58000601, "A">,
     FmtImm12<0x5200B000, "A">, FmtImm12<0x5200F000, "A", "Top">]>;
def or : Reliable<"Bitwise or",
    [Fmt2<0x44000301, "M">, FmtImm12<0x42009000, "M">,
     FmtImm12<0x4200C000, "M", "Top">, Fmt2<0x58000E00, "A">,
     FmtImm12<0x52009000, "A">, FmtImm12<0x5200D000, "A", "Top">]>;
def xor : Reliable<"Bitwise exclusive or", [Fmt2<0x44000701, "M">]>;
def xnor : Documented<"Bitwise equality", [Fmt2<0x44000700, "M">]>;
def not : Documented<"Complement", [Fmt1<0x52007800, "A">]>;
def and64 : Documented<"Bitwise and of pairs", [Fmt2<0x58000602, "A2">]>;
def andc64 : Documented<"Bitwise and of a pair and a complement",
    [Fmt2<0x58000603, "A2">]>;
def or64 : Reliable<"Bitwise or of pairs", [Fmt2<0x58000E01, "A2">]>;
def not64 : Documented<"Complement a pair", [Fmt1<0x52007900, "A2">]>;

//===----------------------------------------------------------------------===//
// Shuffles, which number the items of both sources from 0
//===----------------------------------------------------------------------===//

def roll8l : Inferred<"Bytes 3, 4, 5, 6",
    EitherFile<0x44000303, 0x58000605>.forms>;
def roll8r : Documented<"Bytes 1, 2, 3, 4",
    EitherFile<0x44000400, 0x58000606>.forms>;
def shuf8x8lo : Documented<"Bytes 0, 4, 1, 5",
    EitherFile<0x44000501, 0x58000801>.forms>;
def shuf8x8hi : Documented<"Bytes 2, 6, 3, 7",
    EitherFile<0x44000500, 0x58000800>.forms>;
def sort8x8lo : Documented<"Bytes 0, 2, 4, 6",
    EitherFile<0x44000601, 0x58000803>.forms>;
def sort8x8hi : Inferred<"Bytes 1, 3, 5, 7",
    EitherFile<0x44000600, 0x58000802>.forms>;
def sort8 : Inferred<"Bytes 0, 2, 1, 3",
    [Fmt1<0x42004000, "M">, Fmt1<0x52007B00, "A">]>;
def swap8 : Inferred<"Bytes 1, 0, 3, 2",
    [Fmt1<0x42005000, "M">, Fmt1<0x52007C00, "A">]>;
def roll16 : Reliable<"Half words 1, 2",
    EitherFile<0x44000302, 0x58000604>.forms>;
def sort4x16lo : Reliable<"Half words 0, 2",
    [Fmt2<0x44000503, "M">, Fmt2<0x5800060C, "A">,
     Fmt2<0x580C060C, "A", "ABU">]>;
def sort4x16hi : Documented<"Half words 1, 3",
    [Fmt2<0x44000502, "M">, Fmt2<0x58000608, "A">,
     Fmt2<0x58080608, "A", "ABL">]>;
def roll32 : Documented<"Words 1, 2", [Fmt2<0x58000607, "A2">]>;
def sort4x32lo : Documented<"Words 0, 2", [Fmt2<0x5800060F, "A2">]>;
def sort4x32hi : Documented<"Words 1, 3", [Fmt2<0x5800060B, "A2">]>;

//===----------------------------------------------------------------------===//
// Control
//===----------------------------------------------------------------------===//

let klass = "Control" in {
  def br : Reliable<"Branch to a register's address",
      [FmtSource<0x43000000, "M">]>;
  def bri : Reliable<"Branch", [IsaEncoding<0x40800000, [branchTarget]>]>;
  def brz : Reliable<"Branch if zero", [FmtBranch<0x13000000>]>;
  def brnz : Reliable<"Branch if not zero", [FmtBranch<0x11000000>]>;
  def brneg : Reliable<"Branch if negative", [FmtBranch<0x10000000>]>;
  def brpos : Reliable<"Branch if not negative", [FmtBranch<0x12000000>]>;
  def brnzdec : Reliable<"If not zero, count down and branch",
      [IsaEncoding<0x13080000, [SrcDst<"M", at20>, branchTarget]>]>;
  def call : Reliable<"Branch, keeping the return address",
      [IsaEncoding<0x18000000, [Dst<"M", at20>, branchTarget]>]>;
}

let klass = "Control", context = "Worker" in {
  def rpt : Reliable<"Repeat the next bundles",
      [IsaEncoding<0x4300A000, [Src<"M", at20>, lowByte]>,
       IsaEncoding<0x40000000, [Src<"Unsigned", [At<19, 8>]>, lowByte]>]>;
}

let klass = "Control", context = "Worker", coissue = 0 in {
  def exitz : Reliable<"End the worker, well if zero",
      [FmtSource<0x43004000, "M">]>;
  def exitnz : Documented<"End the worker, well if not zero",
      [FmtSource<0x43002000, "M">]>;
  def exitneg : Documented<"End the worker, well if negative",
      [FmtSource<0x43001000, "M">]>;
  def exitpos : Documented<"End the worker, well if not negative",
      [FmtSource<0x43003000, "M">]>;
}

let klass = "System" in {
  def get : Reliable<"Read a control register",
      [FmtGet<0x41000000, "M">]> { let slots = 2; }
  def put : Reliable<"Write a control register", [FmtPut<0x43008000, "M">]>;
  def uget : Reliable<"Read a floating-point control register",
      [FmtGet<0x51000800, "A">]>;
  def uput : Reliable<"Write a floating-point control register",
      [FmtPut<0x51008000, "A">]>;
  def trap : Documented<"Stop the tile", [FmtNumber<0x41801000, 3>]>;
}

let klass = "System", context = "Supervisor", coissue = 0 in {
  def run : Documented<"Start one worker", [FmtLaunch<0x14000000>]>;
  def runall : Reliable<"Start all six workers", [FmtLaunch<0x15000000>]>;
  def sync : Reliable<"Wait for the workers, or at a barrier",
      [FmtNumber<0x41800000, 3>]>;
  def sans : Reliable<"Waive barriers", [FmtNumber<0x40C00000, 19>]>;
}

let context = "Supervisor", coissue = 0 in {
  def ld64putcs : Reliable<"Load one weight register",
      [FmtNumber<0x4100C000, 7>]>;
  def ld128putcs : Reliable<"Load two weight registers",
      [FmtNumber<0x4100D000, 7>]>;
}

//===----------------------------------------------------------------------===//
// Loads and stores
//===----------------------------------------------------------------------===//

def ldz8 : Documented<"Load a byte, zero-extended",
    Loads<"M", 0x4D000105, 0x07000000>.forms>;
def ldz8step : Documented<"Load a byte, zero-extended, then step",
    SteppedLoads<"M", 0x47000700, 0x1C000700>.forms>;
def lds8 : Documented<"Load a byte, sign-extended",
    Loads<"M", 0x4D000101, 0x05000000>.forms>;
def lds8step : Documented<"Load a byte, sign-extended, then step",
    SteppedLoads<"M", 0x47000500, 0x1C000500>.forms>;
def ldb8 : Documented<"Load four copies of a byte",
    Loads<"A", 0x4D00000C, 0x02000000>.forms>;
def ldb8step : Documented<"Load four copies of a byte, then step",
    SteppedLoads<"A", 0x47000701, 0x1E000700>.forms>;
def ldz16 : Reliable<"Load 16 bits, zero-extended",
    Loads<"M", 0x4D000104, 0x06000000>.forms>;
def ldz16step : Reliable<"Load 16 bits, zero-extended, then step",
    SteppedLoads<"M", 0x47000600, 0x1C000600>.forms>;
def lds16 : Reliable<"Load 16 bits, sign-extended",
    Loads<"M", 0x4D000100, 0x04000000>.forms>;
def lds16step : Reliable<"Load 16 bits, sign-extended, then step",
    SteppedLoads<"M", 0x47000400, 0x1C000400>.forms>;
def ldb16 : Reliable<"Load two copies of 16 bits",
    Loads<"A", 0x4D000904, 0x0E000000>.forms>;
def ldb16step : Reliable<"Load two copies of 16 bits, then step",
    SteppedLoads<"A", 0x47000601, 0x1E000600>.forms>;
def ld32 : Reliable<"Load 32 bits",
    Loads<"M", 0x4D000000, 0x01000000>.forms #
     Loads<"A", 0x4D000800, 0x08000000>.forms>;
def ld32step : Reliable<"Load 32 bits, then step",
    SteppedLoads<"M", 0x47000100, 0x1C000100>.forms #
     SteppedLoads<"A", 0x47000101, 0x1E000100>.forms>;
def ld64 : Reliable<"Load 64 bits", Loads<"A2", 0x4D000801, 0x09000000>.forms>;
def ld64step : Reliable<"Load 64 bits, then step",
    SteppedLoads<"A2", 0x47000201, 0x1E000200>.forms>;
def ld128 : Reliable<"Load 128 bits",
    Loads<"A4", 0x4D000805, 0x0B000000>.forms>;
def ld128step : Reliable<"Load 128 bits, then step",
    SteppedLoads<"A4", 0x47000203, 0x1E000A00>.forms>;
def st32 : Reliable<"Store 32 bits",
    [FmtIndexed<0x4F000000, Src<"M", at16>, Src<"Unsigned", [At<11, 0>]>>] #
     Stores<"A", 0x54000000, 0x5E000000>.forms>;
def st32step : Reliable<"Store 32 bits, then step",
    [FmtStepped<0x4E000000, Src<"M", at16>, Src<"Signed", [At<7, 0>]>>] #
     SteppedStores<"A", 0x55000000, 0x5C000000>.forms>;
def st64 : Reliable<"Store 64 bits",
    Stores<"A2", 0x54000100, 0x5F000000>.forms>;
def st64step : Reliable<"Store 64 bits, then step",
    SteppedStores<"A2", 0x55000100, 0x5C000100>.forms>;
def stm32 : Documented<"Store an m register",
    [IsaEncoding<0x4C000000, [Src<"M", at16>, Src<"M", at20>,
     Src<"M", at12>]>]>;
def stm32step : Documented<"Store an m register, then step",
    [IsaEncoding<0x47000900, [Src<"M", at16>, SrcDst<"M", at12>,
     Src<"M", at20>]>]>;

let context = "Worker" in {
  def tapack : Reliable<"Pack three pointers into a pair",
      [IsaEncoding<0x4D000001, [Dst<"M2", at4>, Src<"M", at20>, Src<"M", at12>,
       Src<"M", at16>]>]>;
}

def ld2x64pace : Reliable<"Load 64 bits through each of two pointers",
    [FmtPace<0x46000000, [Dst<"A2", at16>, Dst<"A2", at4>]>]>;
def ld64a32pace : Inferred<"Load 64 and 32 bits through two pointers",
    [FmtPace<0x46000300, [Dst<"A2", at16>, Dst<"A", at4>]>]>;
def ld64b16pace : Inferred<"Load 64 bits and two copies of 16 bits",
    [FmtPace<0x46000200, [Dst<"A2", at16>, Dst<"A", at4>]>]>;
def ldst64pace : Reliable<"Load and store 64 bits through two pointers",
    [FmtPace<0x56000100, [Dst<"A2", at16>, Src<"A2", at4>]>]>;
def ld2xst64pace : Reliable<"Load 64 bits twice and store 64 bits",
    [FmtPace<0x56000800, [Dst<"A4", at16>, Src<"A2", at4>], [At<9, 8>,
     At<3, 0>]>]>;
def st64pace : Reliable<"Store 64 bits through the third pointer",
    [FmtPace<0x5C000200, [Src<"A2", at4>], [At<3, 0>, At<19, 16>]>]>;

def ldd16a32 : Documented<"Gather 32 bits and load the next delta",
    [FmtGather<0x45000A00, "A">]>;
def ldd16a64 : Documented<"Gather 64 bits and load the next delta",
    [FmtGather<0x45000B00, "A2">]>;
def ldd16b16 : Documented<"Gather 16 bits twice and load the next delta",
    [FmtGather<0x45000C00, "A">]>;
def ldd16v2a32 : Forbidden<"Gather with two deltas",
    [FmtGather<0x45000800, "A">]>;
def ldb16b16 : Forbidden<"Load two broadcasts",
    [IsaEncoding<0x45000900, [Dst<"A2", at4>, Src<"M", at20>,
     SrcDst<"M", at16>, SrcDst<"M", at12>]>]>;
def ld64a32 : Forbidden<"Load 64 and 32 bits",
    [IsaEncoding<0x47000703, [Dst<"A4", at4>, SrcDst<"M", at12>,
     Src<"M", at20>, Src<"M", at16>]>]>;

//===----------------------------------------------------------------------===//
// Lane-wise floating point
//===----------------------------------------------------------------------===//

def f32add : Reliable<"Add F32", [Fmt2<0x58000000, "A">]>;
def f32sub : Reliable<"Subtract F32", [Fmt2<0x58000304, "A">]>;
def f32mul : Reliable<"Multiply F32", [Fmt2<0x58000300, "A">]>;
def f32div : Documented<"Divide F32",
    [Fmt2<0x58000500, "A">]> { let slots = 3; }
def f32absadd : Documented<"Add the magnitudes of F32",
    [Fmt2<0x58000008, "A">]>;
def f32max : Reliable<"Maximum of F32", [Fmt2<0x58000204, "A">]>;
def f32min : Reliable<"Minimum of F32", [Fmt2<0x5800020C, "A">]>;
def f32absmax : Documented<"Larger magnitude of F32", [Fmt2<0x58000208, "A">]>;
def f32clamp : Reliable<"Clamp F32", [Fmt2<0x5800040C, "A", "A", "A2">]>;
def f32cmpeq : Documented<"Mask of F32 ==", [Fmt2<0x5800000C, "A">]>;
def f32cmpne : Documented<"Mask of F32 !=", [Fmt2<0x58000200, "A">]>;
def f32cmpge : Documented<"Mask of F32 >=", [Fmt2<0x58000100, "A">]>;
def f32cmpgt : Documented<"Mask of F32 >", [Fmt2<0x58000104, "A">]>;
def f32cmple : Documented<"Mask of F32 <=", [Fmt2<0x58000108, "A">]>;
def f32cmplt : Documented<"Mask of F32 <", [Fmt2<0x5800010C, "A">]>;
def f32exp : Reliable<"Exponential of F32",
    [Fmt1<0x52003100, "A">]> { let slots = 3; }
def f32exp2 : Documented<"Two to the power of F32",
    [Fmt1<0x52002100, "A">]> { let slots = 3; }
def f32ln : Documented<"Natural logarithm of F32",
    [Fmt1<0x52001100, "A">]> { let slots = 6; }
def f32log2 : Documented<"Binary logarithm of F32",
    [Fmt1<0x52000100, "A">]> { let slots = 6; }
def f32tanh : Reliable<"Hyperbolic tangent of F32",
    [Fmt1<0x52005100, "A">]> { let slots = 5; }
def f32sigm : Reliable<"Logistic function of F32",
    [Fmt1<0x52005900, "A">]> { let slots = 5; }
def f32sqrt : Documented<"Square root of F32",
    [Fmt1<0x52006100, "A">]> { let slots = 5; }
def f32oox : Documented<"Reciprocal of F32",
    [Fmt1<0x52000B00, "A">]> { let slots = 3; }
def f32oorx : Documented<"Reciprocal square root of F32",
    [Fmt1<0x52000A00, "A">]> { let slots = 4; }
def f32int : Documented<"Round F32 to a whole number",
    [FmtImm<0x51000000, "A", "Unsigned", 3>]>;
def f32sufromui : Forbidden<"Random bits to F32", [Fmt1<0x52004900, "A">]>;
def f32class : Forbidden<"Classify F32", [Fmt1<0x52002900, "A">]>;

def f32v2add : Reliable<"Add 2 x F32", F32Lanes<0x58000003>.forms>;
def f32v2sub : Documented<"Subtract 2 x F32", F32Lanes<0x58000307>.forms>;
def f32v2mul : Reliable<"Multiply 2 x F32", F32Lanes<0x58000303>.forms>;
def f32v2absadd : Documented<"Add the magnitudes of 2 x F32",
    [Fmt2<0x5800030F, "A2">]>;
def f32v2max : Reliable<"Maximum of 2 x F32", [Fmt2<0x58000207, "A2">]>;
def f32v2min : Reliable<"Minimum of 2 x F32", [Fmt2<0x5800020F, "A2">]>;
def f32v2absmax : Documented<"Larger magnitude of 2 x F32",
    [Fmt2Swapped<0x5800020B, "A2">]>;
def f32v2clamp : Reliable<"Clamp 2 x F32", [Fmt2<0x5800040F, "A2">]>;
def f32v2cmpeq : Documented<"Mask of 2 x F32 ==", F32Lanes<0x5800000F>.forms>;
def f32v2cmpne : Documented<"Mask of 2 x F32 !=", F32Lanes<0x58000203>.forms>;
def f32v2cmpge : Documented<"Mask of 2 x F32 >=", F32Lanes<0x58000103>.forms>;
def f32v2cmpgt : Documented<"Mask of 2 x F32 >", F32Lanes<0x58000107>.forms>;
def f32v2cmple : Documented<"Mask of 2 x F32 <=", F32Lanes<0x5800010B>.forms>;
def f32v2cmplt : Documented<"Mask of 2 x F32 <", F32Lanes<0x5800010F>.forms>;
def f32v2sufromui : Forbidden<"Random bits to 2 x F32",
    [Fmt1<0x52004B00, "A2">]>;
def f32v2grand : Forbidden<"Gaussian noise as 2 x F32",
    [FmtResult<0x50000300, "A2">]>;
def f32v2rmask : Forbidden<"Randomly mask 2 x F32",
    [Fmt2<0x5800050B, "A2", "A2", "A">]>;
def f32v2class : Forbidden<"Classify 2 x F32", [Fmt1<0x52002F00, "A", "A2">]>;

def f16v2add : Reliable<"Add 2 x F16", F16Lanes<0x58000001, "A">.forms>;
def f16v2sub : Documented<"Subtract 2 x F16", F16Lanes<0x58000305, "A">.forms>;
def f16v2mul : Reliable<"Multiply 2 x F16", F16Lanes<0x58000301, "A">.forms>;
def f16v2absadd : Documented<"Add the magnitudes of 2 x F16",
    [Fmt2<0x5800030D, "A">]>;
def f16v2max : Reliable<"Maximum of 2 x F16", [Fmt2<0x58000205, "A">]>;
def f16v2min : Reliable<"Minimum of 2 x F16", [Fmt2<0x5800020D, "A">]>;
def f16v2absmax : Documented<"Larger magnitude of 2 x F16",
    [Fmt2Swapped<0x58000209, "A">]>;
def f16v2clamp : Reliable<"Clamp 2 x F16", [Fmt2<0x5800040D, "A">]>;
def f16v2cmpeq : Documented<"Mask of 2 x F16 ==",
    F16Lanes<0x5800000D, "A">.forms>;
def f16v2cmpne : Documented<"Mask of 2 x F16 !=",
    F16Lanes<0x58000201, "A">.forms>;
def f16v2cmpge : Documented<"Mask of 2 x F16 >=",
    F16Lanes<0x58000101, "A">.forms>;
def f16v2cmpgt : Documented<"Mask of 2 x F16 >",
    F16Lanes<0x58000105, "A">.forms>;
def f16v2cmple : Documented<"Mask of 2 x F16 <=",
    F16Lanes<0x58000109, "A">.forms>;
def f16v2cmplt : Documented<"Mask of 2 x F16 <",
    F16Lanes<0x5800010D, "A">.forms>;
def f16v2exp : Reliable<"Exponential of 2 x F16",
    [Fmt1<0x52003200, "A">]> { let slots = 2; }
def f16v2exp2 : Documented<"Two to the power of 2 x F16",
    [Fmt1<0x52002200, "A">]> { let slots = 2; }
def f16v2ln : Documented<"Natural logarithm of 2 x F16",
    [Fmt1<0x52001200, "A">]> { let slots = 2; }
def f16v2log2 : Documented<"Binary logarithm of 2 x F16",
    [Fmt1<0x52000200, "A">]> { let slots = 2; }
def f16v2tanh : Reliable<"Hyperbolic tangent of 2 x F16",
    [Fmt1<0x52005200, "A">]>;
def f16v2sigm : Reliable<"Logistic function of 2 x F16",
    [Fmt1<0x52005A00, "A">]> { let slots = 2; }
def f16v2sum : Documented<"Add neighbours of 2 x F16, in F32",
    [Fmt1<0x52004200, "A">]>;
def f16v2maxc : Inferred<"Maximum of neighbours of 2 x F16",
    [Fmt1<0x52006A00, "A">]>;
def f16v2sufromui : Forbidden<"Random bits to 2 x F16",
    [Fmt1<0x52004A00, "A">]>;
def f16v2grand : Forbidden<"Gaussian noise as 2 x F16",
    [FmtResult<0x50000200, "A">]>;
def f16v2class : Forbidden<"Classify 2 x F16", [Fmt1<0x52002A00, "A">]>;

def f16v4add : Reliable<"Add 4 x F16", F16Lanes<0x58000002, "A2">.forms>;
def f16v4sub : Documented<"Subtract 4 x F16", F16Lanes<0x58000306, "A2">.forms>;
def f16v4mul : Reliable<"Multiply 4 x F16", F16Lanes<0x58000302, "A2">.forms>;
def f16v4absadd : Documented<"Add the magnitudes of 4 x F16",
    [Fmt2<0x5800030E, "A2">]>;
def f16v4max : Reliable<"Maximum of 4 x F16", [Fmt2<0x58000206, "A2">]>;
def f16v4min : Reliable<"Minimum of 4 x F16", [Fmt2<0x5800020E, "A2">]>;
def f16v4absmax : Documented<"Larger magnitude of 4 x F16",
    [Fmt2Swapped<0x5800020A, "A2">]>;
def f16v4clamp : Documented<"Clamp 4 x F16",
    [Fmt2<0x5800040E, "A2", "A2", "A">]>;
def f16v4cmpeq : Documented<"Mask of 4 x F16 ==",
    F16Lanes<0x5800000E, "A2">.forms>;
def f16v4cmpne : Documented<"Mask of 4 x F16 !=",
    F16Lanes<0x58000202, "A2">.forms>;
def f16v4cmpge : Documented<"Mask of 4 x F16 >=",
    F16Lanes<0x58000102, "A2">.forms>;
def f16v4cmpgt : Documented<"Mask of 4 x F16 >",
    F16Lanes<0x58000106, "A2">.forms>;
def f16v4cmple : Documented<"Mask of 4 x F16 <=",
    F16Lanes<0x5800010A, "A2">.forms>;
def f16v4cmplt : Documented<"Mask of 4 x F16 <",
    F16Lanes<0x5800010E, "A2">.forms>;
def f16v4sum : Documented<"Add neighbours of 4 x F16, in F32",
    [Fmt1<0x52004600, "A2">]>;
def f16v4maxc : Inferred<"Maximum of neighbours of 4 x F16",
    [Fmt1<0x52006E00, "A", "A2">]>;
def f16v4sufromui : Forbidden<"Random bits to 4 x F16",
    [Fmt1<0x52004E00, "A2">]>;
def f16v4rmask : Forbidden<"Randomly mask 4 x F16",
    [Fmt2<0x5800050A, "A2", "A2", "A">]>;
def f16v4class : Forbidden<"Classify 4 x F16", [Fmt1<0x52002E00, "A", "A2">]>;

def f8v4class : Forbidden<"Classify 4 x FP8", [Fmt1<0x52002B00, "A">]>;
def urand32 : Forbidden<"32 random bits", [FmtResult<0x50000000, "A">]>;
def urand64 : Forbidden<"64 random bits", [FmtResult<0x50000100, "A2">]>;

//===----------------------------------------------------------------------===//
// Conversions
//===----------------------------------------------------------------------===//

def f32fromi32 : Documented<"Signed integer to F32", [Fmt1<0x52007000, "A">]>;
def f32fromui32 : Documented<"Unsigned integer to F32",
    [Fmt1<0x52000000, "A">]>;
def f32toi32 : Documented<"F32 to a signed integer", [Fmt1<0x52004000, "A">]>;
def f32toui32 : Documented<"F32 to an unsigned integer",
    [Fmt1<0x52005000, "A">]>;
def f16tof32 : Reliable<"The low F16 to F32", [Fmt1<0x52000400, "A">]>;
def f16v2tof32 : Reliable<"2 x F16 to F32", [Fmt1<0x52001400, "A2", "A">]>;
def f32tof16 : Reliable<"F32 to two copies of an F16", [Fmt1<0x52003500, "A">]>;
def f32v2tof16 : Reliable<"2 x F32 to F16", [Fmt1<0x52006700, "A", "A2">]>;
def f32v4tof16 : Documented<"4 x F32 to F16", [Fmt1<0x52006500, "A2", "A4">]>;
def f8v2tof16 : Documented<"2 x FP8 to F16, scaled", [Fmt1<0x52006C00, "A">]>;
def f8v4tof16 : Documented<"4 x FP8 to F16, scaled",
    [Fmt1<0x52006800, "A2", "A">]>;
def f16v2tof8 : Reliable<"2 x F16 to FP8, scaled", [Fmt1<0x52006D00, "A">]>;
def f16v8tof8 : Reliable<"8 x F16 to FP8, scaled",
    [Fmt1<0x52006600, "A2", "A4">]>;

//===----------------------------------------------------------------------===//
// Accumulators
//===----------------------------------------------------------------------===//

def f16v4acc : Documented<"Accumulate 4 x F16", [FmtSource<0x59008000, "A2">]>;
def f16v4absacc : Documented<"Accumulate the magnitudes of 4 x F16",
    [FmtSource<0x59008400, "A2">]>;
def f16v8acc : Reliable<"Accumulate 8 x F16", [FmtSource<0x59008100, "A4">]>;
def f16v8absacc : Documented<"Accumulate the magnitudes of 8 x F16",
    [FmtSource<0x59008500, "A4">]>;
def f16v8sqacc : Reliable<"Accumulate the squares of 8 x F16",
    [FmtSource<0x59008900, "A4">]>;
def f32v4acc : Reliable<"Accumulate 4 x F32", [FmtSource<0x59008200, "A4">]>;
def f32v4absacc : Documented<"Accumulate the magnitudes of 4 x F32",
    [FmtSource<0x59008600, "A4">]>;
def f32v4sqacc : Reliable<"Accumulate the squares of 4 x F32",
    [FmtSource<0x59008A00, "A4">]>;
def f32mac : Documented<"Accumulate a product of F32",
    [FmtProduct<0x5A000180, "A">]>;
def f32v2mac : Documented<"Accumulate the products of 2 x F32",
    [FmtProduct<0x5A000080, "A2">]>;
def f16v2cmac : Documented<"Accumulate a dot product of 2 x F16",
    [FmtProduct<0x5A000300, "A">]>;
def f16v4cmac : Documented<"Accumulate two dot products of 2 x F16",
    [FmtProduct<0x5A000200, "A2">]>;
def f32v2aop : Documented<"Accumulate an outer product of 2 x F32",
    [IsaEncoding<0x5A000C00, [Src<"A2", at20>, Src<"A2", at12>, lowByte]>]>;
def f16v4mix : Reliable<"Exchange four sums for weighted sums of F16",
    [Fmt2<0x5800000A, "A2">]>;
def f32v2axpy : Reliable<"Exchange two sums for a * x + y",
    [Fmt2Swapped<0x5800000B, "A2">]>;
def f16v4gacc : Reliable<"Read four sums as F16",
    [FmtResult<0x50000400, "A2">]>;
def f16v2gina : Documented<"Shift 2 x F16 through the accumulators",
    [FmtImm12<0x59005000, "A">]>;
def f32v2gina : Reliable<"Shift 2 x F32 through the accumulators",
    [FmtImm12<0x59004000, "A2">]>;
def f16v4stacc : Reliable<"Read a column of a transposed block",
    [FmtGet<0x51000900, "A2">]>;
def f16v4istacc : Reliable<"Feed two rows of a block to transpose",
    [FmtAmp<0x5B000800, "A2", "A2", "A2">]>;

//===----------------------------------------------------------------------===//
// Matrix products
//===----------------------------------------------------------------------===//

def f16v4hihov4amp : Reliable<"One phase of 16 x 16 F16",
    [FmtAmp<0x5B000740, "A2", "A2", "A2">]>;
def f8v8hihov4amp : Reliable<"One phase of 32 x 16 FP8",
    [FmtAmp<0x5B000940, "A2", "A2", "A2">]>;
def f32sisov2amp : Reliable<"One phase of 8 x 16 F32",
    [FmtAmp<0x5B000F40, "A2", "A", "A2">]>;
def f16v4sisoamp : Reliable<"One phase of 16 x 8 F16, F32 partials",
    [FmtAmp<0x5B000700, "A2", "A2", "A2">]>;
def f16v4hihoamp : Reliable<"One phase of 16 x 8 F16, F16 partials",
    [FmtAmp<0x5B000100, "A", "A2", "A">]>;
def f16v4sihoamp : Inferred<"One phase of 16 x 8 F16, F32 in, F16 out",
    [FmtAmp<0x5B000500, "A", "A2", "A2">]>;
def f32sisoamp : Forbidden<"One phase of 8 x 8 F32",
    [FmtAmp<0x5B000F00, "A2", "A", "A2">]>;

def f16v4hihoslic : Forbidden<"Sliding convolution",
    [FmtAmp<0x5B000000, "A", "A2", "A">]>;
def f16v4hihov4slic : Forbidden<"Sliding convolution",
    [FmtAmp<0x5B000640, "A2", "A2", "A2">]>;
def f16v4sihoslic : Forbidden<"Sliding convolution",
    [FmtAmp<0x5B000400, "A", "A2", "A2">]>;
def f16v4sisoslic : Forbidden<"Sliding convolution",
    [FmtAmp<0x5B000600, "A2", "A2", "A2">]>;
def f32sisoslic : Forbidden<"Sliding convolution",
    [FmtAmp<0x5B000E00, "A2", "A", "A2">]>;
def f32sisov2slic : Forbidden<"Sliding convolution",
    [FmtAmp<0x5B000E40, "A2", "A", "A2">]>;
def f8v8hihov4slic : Forbidden<"Sliding convolution",
    [FmtAmp<0x5B000A40, "A2", "A2", "A2">]>;

#endif // TILE_WORKER_INSTRUCTIONSET_TD
