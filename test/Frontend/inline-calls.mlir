// RUN: tile-opt %s --allow-unregistered-dialect --mid-import=entry=main | FileCheck %s

// A body that doubles at each level is refused before it is built.
// RUN: %python -c "for n in range(60): print(f'func.func @f{n}() -> tensor<f32> {{', *[f'%%y{k} = call @f{n + 1}() : () -> tensor<f32>' for k in (0, 1)], 'return %%y0 : tensor<f32> }')" > %t.mlir
// RUN: echo 'func.func private @f60() -> tensor<f32>' >> %t.mlir
// RUN: not tile-opt %t.mlir --mid-import=entry=f0 2>&1 | FileCheck %s --check-prefix=LARGE
// LARGE: error: the model has more than 200000 ops once its calls are inlined

!x = tensor<4xf32>

// CHECK-LABEL: func.func @main
// CHECK-NOT: call
// CHECK: math.sin
// CHECK: math.sin
// CHECK: arith.select
func.func @main(%x: !x, %flag: tensor<i1>) -> !x {
  %y = "stablehlo.if"(%flag) ({
    %z = func.call @outer(%x) : (!x) -> !x
    "stablehlo.return"(%z) : (!x) -> ()
  }, {
    %z = "stablehlo.composite"(%x) <{decomposition = @inner, name = "my.sin"}> : (!x) -> !x
    "stablehlo.return"(%z) : (!x) -> ()
  }) : (tensor<i1>) -> !x
  return %y : !x
}

// CHECK-LABEL: func.func @outer
// CHECK-NEXT: call @inner
func.func @outer(%x: !x) -> !x {
  %y = call @inner(%x) : (!x) -> !x
  return %y : !x
}

func.func private @inner(%x: !x) -> !x {
  %y = math.sin %x : !x
  return %y : !x
}
