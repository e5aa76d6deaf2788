// One tile sends to three whole pairs, which the scheduler does in paired form.
#sender = #mid.layout<[[256]], row_major, tiles [0]>
#pairs = #mid.layout<[[6 * 1], [256]], row_major, tiles [[2, 3, 700, 701, 1470, 1471], 0]>
module attributes {mid.tiles = 1472} {
  func.func @main() {
    %x = exchange.buffer input { tiles 0: 1024 bytes }
    %y = exchange.buffer output { tiles 2, 3, 700, 701, 1470, 1471: 1024 bytes }
    exchange.bind input 0 "sent" : tensor<256xi32> to %x : tensor<256xi32, #sender>
    exchange.phase "spread" { 256 words from 0 %x to 2, 3, 700, 701, 1470, 1471 %y }
    exchange.bind output 0 "copies" : tensor<6x256xi32> to %y : tensor<6x256xi32, #pairs>
    return
  }
}
