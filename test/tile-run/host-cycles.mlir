// What the tiles do for the host is reported apart from the cycles of the model.
// RUN: rm -rf %t && mkdir %t && cd %t
// DEFINE: %{report} = tile-run m --random-inputs --report -
// DEFINE: %{compile} = tile-compile %s -o m

// The supervisor copies each word in and out, at 14 cycles each way. Nothing else depends on the
// size of a piece, if its packets are as many.
// RUN: %{compile} --tiles 1 --entry half && %{report} > reports
// RUN: %{compile} --tiles 1 --entry whole && %{report} >> reports
// CHECK: "host_cycles": [[#HALF:]],
// CHECK: "host_cycles": [[#WHOLE:HALF + mul(2, mul(14, 7))]],

// Start-up belongs to no call, and data makes no difference.
// RUN: %{report} --calls 2 >> reports && tile-run m --timing-only --report - >> reports
// CHECK-COUNT-2: "host_cycles": [[#WHOLE]],
// RUN: FileCheck %s < reports

// With several entry points on several tiles, a phase relays the number. That adds 295 cycles, a
// horizon of about 110, and its entry sequence.
// RUN: %{compile} --tiles 1 --entry half,spread && %{report} --entry half > reports
// RUN: %{compile} --tiles 2 --entry half,spread && %{report} --entry half >> reports
// RUN: %python -c "import re; alone, relayed = map(int, re.findall('host_cycles.: (.*),', open('reports').read())); \
// RUN:   assert 295 + 80 < relayed - alone < 295 + 200, (alone, relayed)"

func.func @half(%x: tensor<7xi32>) -> tensor<7xi32> {
  return %x : tensor<7xi32>
}

func.func @whole(%x: tensor<14xi32>) -> tensor<14xi32> {
  return %x : tensor<14xi32>
}

func.func @spread(%x: tensor<4096xi32>) -> tensor<4096xi32> {
  %y = arith.muli %x, %x : tensor<4096xi32>
  return %y : tensor<4096xi32>
}
