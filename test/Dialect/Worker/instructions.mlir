// Each mnemonic has an op, which prints as it was written.

// RUN: tile-opt %s | tile-opt | grep -o 'worker\.[a-z].*' | sed -E 's/%[#a-z0-9]+/%/g' > %t.printed
// RUN: grep -v RUN %s | grep -o 'worker\.[a-z].*' | sed -E 's/%[#a-z0-9]+/%/g' | diff - %t.printed

worker.kernel @all "map" words 0 operands [] {
  worker.ld64putcs 0
  worker.ld128putcs 0
  %entry = worker.routine : !worker.m {
    %m = worker.setzi 0 -> m
    %m2 = worker.tapack %m, %m, %m : m, m, m -> m2
    %a = worker.setzi 0 -> a
    %a2 = worker.join %a, %a : a, a -> a2
    %a4 = worker.join %a2, %a2 : a2, a2 -> a4
    worker.add %m, %m : m, m -> m
    worker.and %m, %m : m, m -> m
    worker.andc %m, %m : m, m -> m
    worker.cmpeq %m, %m : m, m -> m
    worker.cmpne %m, %m : m, m -> m
    worker.cmpslt %m, %m : m, m -> m
    worker.cmpult %m, %m : m, m -> m
    worker.max %m, %m : m, m -> m
    worker.min %m, %m : m, m -> m
    worker.mul %m, %m : m, m -> m
    worker.or %m, %m : m, m -> m
    worker.roll16 %m, %m : m, m -> m
    worker.roll8l %m, %m : m, m -> m
    worker.roll8r %m, %m : m, m -> m
    worker.shl %m, %m : m, m -> m
    worker.shr %m, %m : m, m -> m
    worker.shrs %m, %m : m, m -> m
    worker.shuf8x8hi %m, %m : m, m -> m
    worker.shuf8x8lo %m, %m : m, m -> m
    worker.sort4x16hi %m, %m : m, m -> m
    worker.sort4x16lo %m, %m : m, m -> m
    worker.sort8x8hi %m, %m : m, m -> m
    worker.sort8x8lo %m, %m : m, m -> m
    worker.xnor %m, %m : m, m -> m
    worker.xor %m, %m : m, m -> m
    worker.sub %m, %m : m, m -> m
    worker.abs %m : m -> m
    worker.bitrev8 %m : m -> m
    worker.clz %m : m -> m
    worker.cms %m : m -> m
    worker.popc %m : m -> m
    worker.sort8 %m : m -> m
    worker.swap8 %m : m -> m
    worker.movz %m, %m, %m : m, m, m -> m
    worker.atom %a : a -> m
    worker.get 0 -> m
    worker.put 0, %m : m
    worker.ld32 %m, %m, %m : m, m, m -> m
    worker.ld32step %m, %m, %m : m, m, m -> m, m
    worker.lds16 %m, %m, %m : m, m, m -> m
    worker.lds16step %m, %m, %m : m, m, m -> m, m
    worker.lds8 %m, %m, %m : m, m, m -> m
    worker.lds8step %m, %m, %m : m, m, m -> m, m
    worker.ldz16 %m, %m, %m : m, m, m -> m
    worker.ldz16step %m, %m, %m : m, m, m -> m, m
    worker.ldz8 %m, %m, %m : m, m, m -> m
    worker.ldz8step %m, %m, %m : m, m, m -> m, m
    worker.ld64 %m, %m, %m : m, m, m -> a2
    worker.ld64step %m, %m, %m : m, m, m -> a2, m
    worker.ld128 %m, %m, %m : m, m, m -> a4
    worker.ld128step %m, %m, %m : m, m, m -> a4, m
    worker.ldb16 %m, %m, %m : m, m, m -> a
    worker.ldb16step %m, %m, %m : m, m, m -> a, m
    worker.ldb8 %m, %m, %m : m, m, m -> a
    worker.ldb8step %m, %m, %m : m, m, m -> a, m
    worker.st32 %m, %m, %m, 0 : m, m, m
    worker.st32step %m, %m, %m, 0 : m, m, m -> m
    worker.stm32 %m, %m, %m : m, m, m
    worker.stm32step %m, %m, %m : m, m, m -> m
    worker.st64 %a2, %m, %m, %m : a2, m, m, m
    worker.st64step %a2, %m, %m, %m : a2, m, m, m -> m
    worker.ld2x64pace %m2, %m, 0 : m2, m -> a2, a2, m2
    worker.ld64a32pace %m2, %m, 0 : m2, m -> a2, a, m2
    worker.ld64b16pace %m2, %m, 0 : m2, m -> a2, a, m2
    worker.ldst64pace %a2, %m2, %m, 0 : a2, m2, m -> a2, m2
    worker.ld2xst64pace %a2, %m2, %m, 0 : a2, m2, m -> a4, m2
    worker.st64pace %a2, %m2, %m, 0 : a2, m2, m -> m2
    worker.ldd16a32 %m, %m, %m : m, m, m -> a, m, m
    worker.ldd16a64 %m, %m, %m : m, m, m -> a2, m, m
    worker.ldd16b16 %m, %m, %m : m, m, m -> a, m, m
    worker.and64 %a2, %a2 : a2, a2 -> a2
    worker.andc64 %a2, %a2 : a2, a2 -> a2
    worker.or64 %a2, %a2 : a2, a2 -> a2
    worker.roll32 %a2, %a2 : a2, a2 -> a2
    worker.sort4x32hi %a2, %a2 : a2, a2 -> a2
    worker.sort4x32lo %a2, %a2 : a2, a2 -> a2
    worker.f32add %a, %a : a, a -> a
    worker.f32sub %a, %a : a, a -> a
    worker.f32mul %a, %a : a, a -> a
    worker.f32cmpeq %a, %a : a, a -> a
    worker.f32cmpne %a, %a : a, a -> a
    worker.f32cmpge %a, %a : a, a -> a
    worker.f32cmpgt %a, %a : a, a -> a
    worker.f32cmple %a, %a : a, a -> a
    worker.f32cmplt %a, %a : a, a -> a
    worker.f32max %a, %a : a, a -> a
    worker.f32min %a, %a : a, a -> a
    worker.f32absmax %a, %a : a, a -> a
    worker.f32absadd %a, %a : a, a -> a
    worker.f32clamp %a, %a2 : a, a2 -> a
    worker.f32v2add %a2, %a2 : a2, a2 -> a2
    worker.f32v2sub %a2, %a2 : a2, a2 -> a2
    worker.f32v2mul %a2, %a2 : a2, a2 -> a2
    worker.f32v2cmpeq %a2, %a2 : a2, a2 -> a2
    worker.f32v2cmpne %a2, %a2 : a2, a2 -> a2
    worker.f32v2cmpge %a2, %a2 : a2, a2 -> a2
    worker.f32v2cmpgt %a2, %a2 : a2, a2 -> a2
    worker.f32v2cmple %a2, %a2 : a2, a2 -> a2
    worker.f32v2cmplt %a2, %a2 : a2, a2 -> a2
    worker.f32v2max %a2, %a2 : a2, a2 -> a2
    worker.f32v2min %a2, %a2 : a2, a2 -> a2
    worker.f32v2absmax %a2, %a2 : a2, a2 -> a2
    worker.f32v2absadd %a2, %a2 : a2, a2 -> a2
    worker.f32v2clamp %a2, %a2 : a2, a2 -> a2
    worker.f16v2add %a, %a : a, a -> a
    worker.f16v2sub %a, %a : a, a -> a
    worker.f16v2mul %a, %a : a, a -> a
    worker.f16v2cmpeq %a, %a : a, a -> a
    worker.f16v2cmpne %a, %a : a, a -> a
    worker.f16v2cmpge %a, %a : a, a -> a
    worker.f16v2cmpgt %a, %a : a, a -> a
    worker.f16v2cmple %a, %a : a, a -> a
    worker.f16v2cmplt %a, %a : a, a -> a
    worker.f16v2max %a, %a : a, a -> a
    worker.f16v2min %a, %a : a, a -> a
    worker.f16v2absmax %a, %a : a, a -> a
    worker.f16v2absadd %a, %a : a, a -> a
    worker.f16v2clamp %a, %a : a, a -> a
    worker.f16v4add %a2, %a2 : a2, a2 -> a2
    worker.f16v4sub %a2, %a2 : a2, a2 -> a2
    worker.f16v4mul %a2, %a2 : a2, a2 -> a2
    worker.f16v4cmpeq %a2, %a2 : a2, a2 -> a2
    worker.f16v4cmpne %a2, %a2 : a2, a2 -> a2
    worker.f16v4cmpge %a2, %a2 : a2, a2 -> a2
    worker.f16v4cmpgt %a2, %a2 : a2, a2 -> a2
    worker.f16v4cmple %a2, %a2 : a2, a2 -> a2
    worker.f16v4cmplt %a2, %a2 : a2, a2 -> a2
    worker.f16v4max %a2, %a2 : a2, a2 -> a2
    worker.f16v4min %a2, %a2 : a2, a2 -> a2
    worker.f16v4absmax %a2, %a2 : a2, a2 -> a2
    worker.f16v4absadd %a2, %a2 : a2, a2 -> a2
    worker.f16v4clamp %a2, %a : a2, a -> a2
    worker.f32div %a, %a : a, a -> a
    worker.f16v4mix %a2, %a2 : a2, a2 -> a2
    worker.f32v2axpy %a2, %a2 : a2, a2 -> a2
    worker.not %a : a -> a
    worker.f32exp %a : a -> a
    worker.f32exp2 %a : a -> a
    worker.f32ln %a : a -> a
    worker.f32log2 %a : a -> a
    worker.f32sqrt %a : a -> a
    worker.f32oox %a : a -> a
    worker.f32oorx %a : a -> a
    worker.f32sigm %a : a -> a
    worker.f32tanh %a : a -> a
    worker.f16v2exp %a : a -> a
    worker.f16v2exp2 %a : a -> a
    worker.f16v2ln %a : a -> a
    worker.f16v2log2 %a : a -> a
    worker.f16v2sigm %a : a -> a
    worker.f16v2tanh %a : a -> a
    worker.f16v2maxc %a : a -> a
    worker.f16v2sum %a : a -> a
    worker.f16tof32 %a : a -> a
    worker.f32tof16 %a : a -> a
    worker.f32fromi32 %a : a -> a
    worker.f32fromui32 %a : a -> a
    worker.f32toi32 %a : a -> a
    worker.f32toui32 %a : a -> a
    worker.f16v2tof8 %a : a -> a
    worker.f8v2tof16 %a : a -> a
    worker.not64 %a2 : a2 -> a2
    worker.f16v4sum %a2 : a2 -> a2
    worker.f16v2tof32 %a : a -> a2
    worker.f8v4tof16 %a : a -> a2
    worker.f16v4maxc %a2 : a2 -> a
    worker.f32v2tof16 %a2 : a2 -> a
    worker.f32v4tof16 %a4 : a4 -> a2
    worker.f16v8tof8 %a4 : a4 -> a2
    worker.f32int %a, 0 : a -> a
    worker.f16v2cmac %a, %a : a, a
    worker.f16v4cmac %a2, %a2 : a2, a2
    worker.f32mac %a, %a : a, a
    worker.f32v2mac %a2, %a2 : a2, a2
    worker.f32v2aop %a2, %a2, 0 : a2, a2
    worker.f16v4acc %a2 : a2
    worker.f16v4absacc %a2 : a2
    worker.f16v8acc %a4 : a4
    worker.f16v8absacc %a4 : a4
    worker.f16v8sqacc %a4 : a4
    worker.f32v4acc %a4 : a4
    worker.f32v4absacc %a4 : a4
    worker.f32v4sqacc %a4 : a4
    worker.f16v2gina %a, 0 : a -> a
    worker.f32v2gina %a2, 0 : a2 -> a2
    worker.f16v4gacc -> a2
    worker.f16v4stacc 0 -> a2
    worker.f16v4istacc %a2, %a2, 0 : a2, a2 -> a2
    worker.f16v4hihov4amp %a2, %a2, 0 : a2, a2 -> a2
    worker.f8v8hihov4amp %a2, %a2, 0 : a2, a2 -> a2
    worker.f32sisov2amp %a, %a2, 0 : a, a2 -> a2
    worker.f16v4sisoamp %a2, %a2, 0 : a2, a2 -> a2
    worker.f16v4hihoamp %a2, %a, 0 : a2, a -> a
    worker.f16v4sihoamp %a2, %a2, 0 : a2, a2 -> a
    worker.uget 0 -> a
    worker.uput 0, %a : a
    worker.yield
  }
}
