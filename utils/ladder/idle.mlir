// An echo on three tiles of different owners, while the others have the idle image. Each moves a
// whole piece, a large packet and a small one.
#spread = #mid.layout<[[3 * 1060]], row_major, tiles [[0, 700, 1471]]>
module attributes {mid.tiles = 1472} {
  func.func @main() {
    %words = exchange.buffer input { tiles 0, 700, 1471: 4240 bytes }
    exchange.bind input 0 "sent" : tensor<3180xi32> to %words : tensor<3180xi32, #spread>
    exchange.bind output 0 "returned" : tensor<3180xi32> to %words : tensor<3180xi32, #spread>
    return
  }
}
