"""Prints a model that writes one row of a global of each type in each call, and returns them."""

TYPES = ["i1", "i8", "ui8", "i16", "i32", "i64", "f8E4M3FN", "f8E4M3FNUZ", "f16", "bf16", "f32"]
TYPES += ["f64", "complex<f32>"]

wholes = [f"tensor<2x7x3x{element}>" for element in TYPES]
rows = [f"tensor<2x1x3x{element}>" for element in TYPES]
print("ml_program.global private mutable @at(1 : index) : index")
for n, whole in enumerate(wholes):
    print(f"ml_program.global private mutable @g{n} : {whole}")
arguments = ", ".join(f"%x{n}: {row}" for n, row in enumerate(rows))
print(f"""func.func @main({arguments}) -> ({", ".join(wholes)}) {{
  %two = arith.constant 2 : index
  %at = ml_program.global_load @at : index
  %next = arith.addi %at, %two : index
  ml_program.global_store @at = %next : index""")
for n, (whole, row) in enumerate(zip(wholes, rows, strict=True)):
    print(f"""  %old{n} = ml_program.global_load @g{n} : {whole}
  %new{n} = tensor.insert_slice %x{n} into %old{n}[0, %at, 0] [2, 1, 3] [1, 1, 1]
      : {row} into {whole}
  ml_program.global_store @g{n} = %new{n} : {whole}""")
print(f"  return {', '.join(f'%new{n}' for n in range(len(TYPES)))} : {', '.join(wholes)}\n}}")
