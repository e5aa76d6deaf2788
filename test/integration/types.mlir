// f64, roundings and casts give NumPy's values, and --check agrees.

// RUN: rm -rf %t && mkdir %t && cd %t && %python %S/Inputs/types_cases.py %s

#each = affine_map<(i) -> (i)>
#point = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>

func.func @cancel(%x: tensor<5xf64>, %y: tensor<5xf64>) -> tensor<5xf64> {
  %tenths = arith.constant dense<[0.1, 0.2, 0.3, 1.0e-30, 1.0e30]> : tensor<5xf64>
  %sum = arith.addf %x, %y : tensor<5xf64>
  %rest = arith.subf %sum, %x : tensor<5xf64>
  %scaled = arith.mulf %rest, %tenths : tensor<5xf64>
  return %scaled : tensor<5xf64>
}

func.func @reduce(%x: tensor<3x1001xf64>) -> (tensor<3xf64>, tensor<3xf64>) {
  %zeros = arith.constant dense<0.0> : tensor<3xf64>
  %lowest = arith.constant dense<0xFFF0000000000000> : tensor<3xf64>
  %sums = linalg.reduce { arith.addf } ins(%x : tensor<3x1001xf64>) outs(%zeros : tensor<3xf64>) dimensions = [1]
  %maxima = linalg.reduce { arith.maximumf } ins(%x : tensor<3x1001xf64>) outs(%lowest : tensor<3xf64>) dimensions = [1]
  return %sums, %maxima : tensor<3xf64>, tensor<3xf64>
}

func.func @multiply(%a: tensor<2x7x33xf64>, %b: tensor<2x33x5xf64>) -> tensor<2x7x5xf64> {
  %ones = arith.constant dense<1.0> : tensor<2x7x5xf64>
  %c = linalg.batch_matmul ins(%a, %b : tensor<2x7x33xf64>, tensor<2x33x5xf64>)
                           outs(%ones : tensor<2x7x5xf64>) -> tensor<2x7x5xf64>
  return %c : tensor<2x7x5xf64>
}

func.func @gather(%table: tensor<50x3xf64>, %ids: tensor<9xi32>) -> tensor<9x3xf64> {
  %empty = tensor.empty() : tensor<9x3xf64>
  %rows = linalg.generic {indexing_maps = [#row, #point], iterator_types = ["parallel", "parallel"]}
      ins(%ids : tensor<9xi32>) outs(%empty : tensor<9x3xf64>) {
  ^bb0(%id: i32, %unused: f64):
    %i = arith.index_cast %id : i32 to index
    %j = linalg.index 1 : index
    %entry = tensor.extract %table[%i, %j] : tensor<50x3xf64>
    linalg.yield %entry : f64
  } -> tensor<9x3xf64>
  return %rows : tensor<9x3xf64>
}

// Arguments and results, where the host may do a conversion.
func.func @edges(%x: tensor<6xf64>) -> (tensor<6xf32>, tensor<6xf64>, tensor<6xf16>) {
  %single = arith.truncf %x : tensor<6xf64> to tensor<6xf32>
  %back = arith.extf %single : tensor<6xf32> to tensor<6xf64>
  %small = math.absf %x : tensor<6xf64>
  %two = arith.constant dense<2.0> : tensor<6xf64>
  %capped = arith.minimumf %small, %two : tensor<6xf64>
  %half = arith.truncf %capped : tensor<6xf64> to tensor<6xf16>
  return %single, %back, %half : tensor<6xf32>, tensor<6xf64>, tensor<6xf16>
}

func.func @split(%x: tensor<37xf32>) -> (tensor<37xf32>, tensor<37xf32>) {
  %brain = arith.truncf %x : tensor<37xf32> to tensor<37xbf16>
  %front = arith.extf %brain : tensor<37xbf16> to tensor<37xf32>
  %rest = arith.subf %x, %front : tensor<37xf32>
  %byte = arith.truncf %rest : tensor<37xf32> to tensor<37xf8E5M2>
  %next = arith.extf %byte : tensor<37xf8E5M2> to tensor<37xf32>
  %last = arith.subf %rest, %next : tensor<37xf32>
  return %rest, %last : tensor<37xf32>, tensor<37xf32>
}

// A rounded result of one product is stored for the next.
func.func @quantized(%x: tensor<8x16xf32>, %w: tensor<16x16xf8E4M3FN>) -> tensor<8x16xf32> {
  %zeros = arith.constant dense<0.0> : tensor<8x16xf32>
  %a = arith.truncf %x : tensor<8x16xf32> to tensor<8x16xf8E4M3FN>
  %h = linalg.matmul ins(%a, %w : tensor<8x16xf8E4M3FN>, tensor<16x16xf8E4M3FN>)
                     outs(%zeros : tensor<8x16xf32>) -> tensor<8x16xf32>
  %b = arith.truncf %h : tensor<8x16xf32> to tensor<8x16xf8E4M3FN>
  %y = linalg.matmul ins(%b, %w : tensor<8x16xf8E4M3FN>, tensor<16x16xf8E4M3FN>)
                     outs(%zeros : tensor<8x16xf32>) -> tensor<8x16xf32>
  return %y : tensor<8x16xf32>
}

// The card's own FP8, as a model's type.
func.func @bytes(%x: tensor<5x7xf8E4M3FNUZ>, %y: tensor<5x7xf32>)
    -> (tensor<7x5xf8E4M3FNUZ>, tensor<5x7xi8>, tensor<5x7xi8>, tensor<5x7xf8E4M3FNUZ>) {
  %empty = tensor.empty() : tensor<7x5xf8E4M3FNUZ>
  %turned = linalg.transpose ins(%x : tensor<5x7xf8E4M3FNUZ>) outs(%empty : tensor<7x5xf8E4M3FNUZ>) permutation = [1, 0]
  %bits = arith.bitcast %x : tensor<5x7xf8E4M3FNUZ> to tensor<5x7xi8>
  %rounded = arith.truncf %y : tensor<5x7xf32> to tensor<5x7xf8E4M3FNUZ>
  %codes = arith.bitcast %rounded : tensor<5x7xf8E4M3FNUZ> to tensor<5x7xi8>
  %square = arith.mulf %x, %x : tensor<5x7xf8E4M3FNUZ>
  return %turned, %bits, %codes, %square
      : tensor<7x5xf8E4M3FNUZ>, tensor<5x7xi8>, tensor<5x7xi8>, tensor<5x7xf8E4M3FNUZ>
}

func.func @casts(%x: tensor<8xf32>) -> (tensor<8xi8>, tensor<8xi32>, tensor<8xi8>, tensor<8xi1>) {
  %bytes = tensor.empty() : tensor<8xi8>
  %words = tensor.empty() : tensor<8xi32>
  %flags = tensor.empty() : tensor<8xi1>
  %results:4 = linalg.generic {indexing_maps = [#each, #each, #each, #each, #each], iterator_types = ["parallel"]}
      ins(%x : tensor<8xf32>) outs(%bytes, %words, %bytes, %flags : tensor<8xi8>, tensor<8xi32>, tensor<8xi8>, tensor<8xi1>) {
  ^bb0(%in: f32, %0: i8, %1: i32, %2: i8, %3: i1):
    %byte = arith.fptosi %in : f32 to i8
    %word = arith.fptosi %in : f32 to i32
    %rounded = arith.truncf %in : f32 to f8E4M3FN
    %bits = arith.bitcast %rounded : f8E4M3FN to i8
    %low = arith.constant 127 : i8
    %code = arith.andi %bits, %low : i8
    %wide = arith.extf %in : f32 to f64
    %number = arith.constant 0.3 : f64
    %same = arith.cmpf oeq, %wide, %number : f64
    linalg.yield %byte, %word, %code, %same : i8, i32, i8, i1
  } -> (tensor<8xi8>, tensor<8xi32>, tensor<8xi8>, tensor<8xi1>)
  return %results#0, %results#1, %results#2, %results#3 : tensor<8xi8>, tensor<8xi32>, tensor<8xi8>, tensor<8xi1>
}

// As torch-mlir writes `a // b`.
func.func @floor_divide(%a: tensor<6xi64>, %b: tensor<6xi64>) -> tensor<6xi64> {
  %q = linalg.generic {indexing_maps = [#each, #each, #each], iterator_types = ["parallel"]}
      ins(%a, %b : tensor<6xi64>, tensor<6xi64>) outs(%a : tensor<6xi64>) {
  ^bb0(%m: i64, %n: i64, %unused: i64):
    %x = arith.sitofp %m : i64 to f64
    %y = arith.sitofp %n : i64 to f64
    %ratio = arith.divf %x, %y : f64
    %floor = math.floor %ratio : f64
    %whole = arith.fptosi %floor : f64 to i64
    linalg.yield %whole : i64
  } -> tensor<6xi64>
  return %q : tensor<6xi64>
}

func.func @divide_in_steps(%a: tensor<6xi32>, %b: tensor<6xi32>) -> (tensor<6xi32>, tensor<6xi32>) {
  %x = arith.sitofp %a : tensor<6xi32> to tensor<6xf64>
  %sixty = arith.constant dense<60.0> : tensor<6xf64>
  %ratio = arith.divf %x, %sixty : tensor<6xf64>
  %floor = math.floor %ratio : tensor<6xf64>
  %minutes = arith.fptosi %floor : tensor<6xf64> to tensor<6xi32>
  %y = arith.sitofp %b : tensor<6xi32> to tensor<6xf32>
  %seven = arith.constant dense<7.0> : tensor<6xf32>
  %part = arith.divf %y, %seven : tensor<6xf32>
  %weeks = arith.fptosi %part : tensor<6xf32> to tensor<6xi32>
  return %minutes, %weeks : tensor<6xi32>, tensor<6xi32>
}

func.func @exponential(%x: tensor<4xf64>) -> tensor<4xf64> {
  %y = math.exp %x : tensor<4xf64>
  return %y : tensor<4xf64>
}

func.func @unrounded(%x: tensor<37xf32>) -> (tensor<37xf32>, tensor<37xf32>) {
  %rest = arith.subf %x, %x : tensor<37xf32>
  return %rest, %rest : tensor<37xf32>, tensor<37xf32>
}

func.func @steps(%a: tensor<4x8xbf16>, %b: tensor<4x8xbf16>)
    -> (tensor<4x8xbf16>, tensor<4x8xf32>, tensor<4x8xi1>, tensor<4xbf16>) {
  %zero = arith.constant dense<0.0> : tensor<4xbf16>
  %total = arith.addf %a, %b : tensor<4x8xbf16>
  %rest = arith.subf %total, %a : tensor<4x8xbf16>
  %product = arith.mulf %a, %b : tensor<4x8xbf16>
  %wide = arith.extf %product : tensor<4x8xbf16> to tensor<4x8xf32>
  %absorbs = arith.cmpf oeq, %total, %a : tensor<4x8xbf16>
  %sums = linalg.reduce { arith.addf } ins(%a : tensor<4x8xbf16>) outs(%zero : tensor<4xbf16>)
      dimensions = [1]
  %first = tensor.extract_slice %a[0, 0] [4, 1] [1, 1] : tensor<4x8xbf16> to tensor<4xbf16>
  %others = arith.subf %sums, %first : tensor<4xbf16>
  return %rest, %wide, %absorbs, %others
      : tensor<4x8xbf16>, tensor<4x8xf32>, tensor<4x8xi1>, tensor<4xbf16>
}

func.func @variance(%x: tensor<3x8xf32>) -> tensor<3xf32> {
  %zero = arith.constant dense<0.0> : tensor<3xf64>
  %count = arith.constant dense<8.0> : tensor<3xf64>
  %wide = arith.extf %x : tensor<3x8xf32> to tensor<3x8xf64>
  %sums = linalg.reduce { arith.addf } ins(%wide : tensor<3x8xf64>) outs(%zero : tensor<3xf64>)
      dimensions = [1]
  %means = arith.divf %sums, %count : tensor<3xf64>
  %spread = linalg.broadcast ins(%means : tensor<3xf64>) outs(%wide : tensor<3x8xf64>)
      dimensions = [1]
  %centred = arith.subf %wide, %spread : tensor<3x8xf64>
  %squares = arith.mulf %centred, %centred : tensor<3x8xf64>
  %totals = linalg.reduce { arith.addf } ins(%squares : tensor<3x8xf64>)
      outs(%zero : tensor<3xf64>) dimensions = [1]
  %exact = arith.divf %totals, %count : tensor<3xf64>
  %y = arith.truncf %exact : tensor<3xf64> to tensor<3xf32>
  return %y : tensor<3xf32>
}
