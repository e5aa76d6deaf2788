// Adds F16 elements, four at a time. A worker's words are the offset of its
// first four in bytes, and its trips less one.
worker.kernel @add "add_f16" words 2
    operands [<written, align 8>, <read, align 8, in_place>, <read, align 8, in_place>] {
  worker.launch {
    %one = arith.constant 1 : i32
    %offset = worker.word 0 : i32
    %sum = worker.address 0
    %left = worker.address 1
    %right = worker.address 2
    %s0 = arith.addi %sum, %offset : i32
    %l0 = arith.addi %left, %offset : i32
    %r0 = arith.addi %right, %offset : i32
    %ends:3 = worker.loop <word 1 + 1> (%s = %s0 : i32, %l = %l0 : i32, %r = %r0 : i32) {
      %x, %l1 = worker.load %l, %one, %one operand 1 bytes 8 granule 8 : vector<4xf16>
      %y, %r1 = worker.load %r, %one, %one operand 2 bytes 8 granule 8 : vector<4xf16>
      %z = arith.addf %x, %y fastmath<ninf> : vector<4xf16>
      %s1 = worker.store %z, %s, %one, %one operand 0 bytes 8 granule 8 : vector<4xf16>
      worker.yield %s1, %l1, %r1 : i32, i32, i32
    }
  }
}
