// Returns an F16 sum that overflows, FP_STS after it, and FP_STS in the next launch.
#first = #mid.layout<[[3]], row_major, tiles [0]>
module attributes {mid.tiles = 1} {
  worker.kernel @overflow "overflow" words 0 operands [<written>] {
  ^bb0(%table: !worker.m<1>, %result: !worker.m<2>):
    %entry = worker.routine : !worker.m {
      %words = worker.fixed : !worker.m<13>
      %zero = worker.fixed : !worker.m<15>
      %largest = worker.setzi 0x7BFF -> a
      %sum = worker.f16v2add %largest, %largest : a, a -> a
      worker.st32 %sum, %words, %zero, 0 : a, m<13>, m<15>
      %flags = worker.uget 0 -> a
      worker.st32 %flags, %words, %zero, 1 : a, m<13>, m<15>
      worker.yield
    }
    worker.run %entry, %result : !worker.m, !worker.m<2>
  }

  worker.kernel @look "look" words 0 operands [<written>] {
  ^bb0(%table: !worker.m<1>, %result: !worker.m<2>):
    %entry = worker.routine : !worker.m {
      %word = worker.fixed : !worker.m<13>
      %zero = worker.fixed : !worker.m<15>
      %flags = worker.uget 0 -> a
      worker.st32 %flags, %word, %zero, 0 : a, m<13>, m<15>
      worker.yield
    }
    worker.run %entry, %result : !worker.m, !worker.m<2>
  }

  func.func @main() {
    %words = exchange.buffer output { tiles 0: 12 bytes }
    exchange.call {
      tiles 0: @overflow(%words size 8) work []
      tiles 0: @look(%words + 8 size 4) work []
    }
    exchange.bind output 0 "words" : tensor<3xi32> to %words : tensor<3xi32, #first>
    return
  }
}
