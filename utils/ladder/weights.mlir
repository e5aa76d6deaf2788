// A run returns what an earlier call uploaded, which takes a loop over several pieces.
#spread = #mid.layout<[[2 * 4000]], row_major, tiles [1]>
module attributes {mid.tiles = 2} {
  func.func @main() {
    %words = exchange.buffer parameter { tiles 0, 1: 16000 bytes }
    exchange.bind parameter 0 "sent" : tensor<8000xi32> to %words : tensor<8000xi32, #spread>
    exchange.bind output 0 "returned" : tensor<8000xi32> to %words : tensor<8000xi32, #spread>
    return
  }
}
