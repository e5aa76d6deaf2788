// Two tiles at opposite ends of the card swap their words, and all others sit the phase out.
#ends = #mid.layout<[[2 * 65]], row_major, tiles [1471]>
module attributes {mid.tiles = 1472} {
  func.func @main() {
    %x = exchange.buffer input { tiles 0, 1471: 260 bytes }
    %y = exchange.buffer output { tiles 0, 1471: 260 bytes }
    exchange.bind input 0 "sent" : tensor<130xi32> to %x : tensor<130xi32, #ends>
    exchange.phase "swap" {
      65 words from 0 %x to 1471 %y
      65 words from 1471 %x to 0 %y
    }
    exchange.bind output 0 "swapped" : tensor<130xi32> to %y : tensor<130xi32, #ends>
    return
  }
}
