// Every tile returns its input from where it arrived.
#spread = #mid.layout<[[1472 * 16]], row_major, tiles [1]>
module attributes {mid.tiles = 1472} {
  func.func @main() {
    %words = exchange.buffer input { tiles 0-1471: 64 bytes }
    exchange.bind input 0 "sent" : tensor<23552xi32> to %words : tensor<23552xi32, #spread>
    exchange.bind output 0 "returned" : tensor<23552xi32> to %words : tensor<23552xi32, #spread>
    return
  }
}
