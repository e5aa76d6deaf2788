//===- InstructionTables.td - The instructions, for C++ ----*- tablegen -*-===//

include "Worker/InstructionSet.td"
include "llvm/TableGen/SearchableTable.td"

def Opcode : GenericEnum {
  let FilterClass = "Mnemonic";
  let NameField = "className";
}

// An initializer of ipu::Operand.
class Initializer<IsaOperand operand> {
  string text = "{OperandKind::" # operand.kind # ", " #
      !if(operand.read, "true", "false") # ", " #
      !if(operand.written, "true", "false") # ", {" #
      !interleave(!foreach(part, operand.parts,
                           "{" # part.low # ", " # part.width # "}"), ", ") #
      "}}";
}

class UsesFile<IsaEncoding encoding, string file> {
  bit value = !not(!empty(!filter(operand, encoding.operands,
                                  !eq(!substr(operand.kind, 0, 1), file))));
}

// A row of ipu::Form.
class FormRow<Mnemonic mnemonic, IsaEncoding encoding> {
  defvar usesA = UsesFile<encoding, "A">.value;
  defvar usesM = UsesFile<encoding, "M">.value;
  defvar parts = !listflatten(!foreach(o, encoding.operands, o.parts));

  Mnemonic opcode = mnemonic;
  string name = mnemonic.name;
  string lane = "Lane::" # !if(!and(usesA, !not(usesM)), "Aux", "Main");
  bit coissue = mnemonic.coissue;
  string context = "Context::" # !if(usesA, "Worker", mnemonic.context);
  string klass = "Class::" # mnemonic.klass;
  string status = "Status::" # mnemonic.status;
  bits<8> slots = mnemonic.slots;
  bits<32> fixedBits = encoding.fixedBits;
  bits<32> mask = !foldl(0x7FFFFFFF, parts, rest, part,
      !xor(rest, !shl(!sub(!shl(1, part.width), 1), part.low)));
  bits<8> numOperands = !size(encoding.operands);
  string operands = "{" #
      !interleave(!foreach(o, encoding.operands, Initializer<o>.text), ", ") #
      "}";
}

foreach mnemonic = !instances<Mnemonic>() in
  foreach encoding = mnemonic.encodings in
    def : FormRow<mnemonic, encoding>;

def kForms : GenericTable {
  let FilterClass = "FormRow";
  let CppTypeName = "Form";
  let Fields = ["opcode", "name", "lane", "coissue", "context", "klass",
                "status", "slots", "fixedBits", "mask", "numOperands",
                "operands"];
  string TypeOf_opcode = "Opcode";
  string TypeOf_lane = "code";
  string TypeOf_context = "code";
  string TypeOf_klass = "code";
  string TypeOf_status = "code";
  string TypeOf_operands = "code";
  let PrimaryKey = ["opcode"];
  let PrimaryKeyName = "lookUpForms";
  let PrimaryKeyReturnRange = true;
}
