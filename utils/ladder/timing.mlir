// Returns three differences of the supervisor's cycle counter: around a launch with no work,
// around a launch with 1,000 trips of a `rpt`, and around an exchange phase.
#first = #mid.layout<[[3]], row_major, tiles [0]>
#second = #mid.layout<[[64]], row_major, tiles [0], first 1>
module attributes {mid.tiles = 2} {
  // The worker's word is its trips.
  worker.kernel @launch "launch" words 1 operands [<written>] {
  ^bb0(%table: !worker.m<1>, %result: !worker.m<2>):
    %entry = worker.routine : !worker.m {
      %block = worker.fixed : !worker.m<13>
      %none = worker.fixed : !worker.m<15>
      %trips = worker.ld32 %block, %none, 0 invariant : m<13>, m<15> -> m
      worker.rpt <word 0 + 0> by %trips : m {
        %word = worker.ld32 %block, %none, 0 : m<13>, m<15> -> m
        worker.yield
      }
      worker.yield
    }
    %zero = worker.fixed : !worker.m<15>
    %before = worker.get 96 -> m
    worker.run %entry, %table : !worker.m, !worker.m<1>
    %after = worker.get 96 -> m
    %cycles = worker.sub %after, %before : m, m -> m
    worker.st32 %cycles, %result, %zero, 0 : m, m<2>, m<15>
  }

  worker.kernel @start "start" words 0 operands [<written>] {
  ^bb0(%table: !worker.m<1>, %result: !worker.m<2>):
    %zero = worker.fixed : !worker.m<15>
    %now = worker.get 96 -> m
    worker.st32 %now, %result, %zero, 0 : m, m<2>, m<15>
  }

  worker.kernel @stop "stop" words 0 operands [<written>, <read, in_place>] {
  ^bb0(%table: !worker.m<1>, %result: !worker.m<2>, %start: !worker.m<3>):
    %zero = worker.fixed : !worker.m<15>
    %now = worker.get 96 -> m
    %before = worker.ld32 %start, %zero, 0 : m<3>, m<15> -> m
    %cycles = worker.sub %now, %before : m, m -> m
    worker.st32 %cycles, %result, %zero, 0 : m, m<2>, m<15>
  }

  func.func @main() {
    %x = exchange.buffer input { tiles 1: 256 bytes }
    %there = exchange.buffer temporary { tiles 0: 256 bytes }
    %back = exchange.buffer temporary { tiles 1: 256 bytes }
    %cycles = exchange.buffer output { tiles 0: 12 bytes }
    exchange.bind input 0 "words" : tensor<64xi32> to %x : tensor<64xi32, #second>
    exchange.call {
      tiles 0: @launch(%cycles size 4) work [0]
      tiles 0: @launch(%cycles + 4 size 4) work [1000]
    }
    // The tiles leave this phase together, whenever the host let each of them go.
    exchange.phase "meet" { 64 words from 1 %x to 0 %there }
    exchange.call { tiles 0: @start(%cycles + 8 size 4) work [] }
    exchange.phase "timed" { 64 words from 0 %there to 1 %back }
    exchange.call { tiles 0: @stop(%cycles + 8 size 4, %cycles + 8 size 4) work [] }
    exchange.bind output 0 "cycles" : tensor<3xi32> to %cycles : tensor<3xi32, #first>
    return
  }
}
