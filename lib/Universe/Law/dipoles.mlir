// The law of the pinned dipoles: law C across seams whose offsets never change.
// To change it, see docs/dipoles.md.

oph.field @load on ports : i8
oph.field @offset on glue_seams : i8
oph.field @current on seams : i32
oph.field @draws on seams : i32
oph.field @descents on seams : i32
oph.field @release on seams : i64
oph.field @current_events on carriers : i32

// End a shares its load with that of end b plus the offset. If their sum is
// odd, the coin decides which end gets the larger half. A contrast need not fit
// the 8 bits of a load, so the work is done in 32.
oph.layer @repair(%seam: !oph.site, %coin: i8) {
  %a, %b = oph.ends %seam
  %load_a, %load_b = oph.read @load[%a, %b] : i8
  %pinned = oph.read @offset[%seam] : i8
  %xa = arith.extsi %load_a : i8 to i32
  %xb = arith.extsi %load_b : i8 to i32
  %offset = arith.extsi %pinned : i8 to i32
  %toss = arith.extui %coin : i8 to i32
  %one = arith.constant 1 : i32
  %seen = arith.addi %xb, %offset : i32
  %sum = arith.addi %xa, %seen : i32
  %biased = arith.addi %sum, %toss : i32
  %ya = arith.shrsi %biased, %one : i32
  %j = arith.subi %xa, %ya : i32
  %yb = arith.addi %xb, %j : i32
  %new_a = arith.trunci %ya : i32 to i8
  %new_b = arith.trunci %yb : i32 to i8
  oph.write @load[%a, %b] = %new_a, %new_b : i8

  %d = arith.subi %xa, %seen : i32
  oph.export "current" = %j : i32
  oph.export "contrast" = %d : i32
}

// Each seam sums its currents and counts its attempts. Each carrier counts the
// attempts that move load.
oph.layer @flow(%seam: !oph.site, %coin: i8) {
  %j = oph.use "current" from @repair : i32
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %current = oph.read @current[%seam] : i32
  %new_current = arith.addi %current, %j : i32
  oph.write @current[%seam] = %new_current : i32
  %draws = oph.read @draws[%seam] : i32
  %new_draws = arith.addi %draws, %one : i32
  oph.write @draws[%seam] = %new_draws : i32

  %moves = arith.cmpi ne, %j, %zero : i32
  %event = arith.extui %moves : i1 to i32
  oph.add @current_events += %event : i32
  oph.tally "nonzero" += %moves : i1
}

// A descent, an attempt with a contrast of 2 or more, releases j (d - j). No
// other attempt releases anything.
oph.layer @dissipation(%seam: !oph.site, %coin: i8) {
  %j = oph.use "current" from @repair : i32
  %d = oph.use "contrast" from @repair : i32
  %one = arith.constant 1 : i32
  %square = arith.muli %d, %d : i32
  %descends = arith.cmpi sgt, %square, %one : i32
  %rest = arith.subi %d, %j : i32
  %drop = arith.muli %j, %rest : i32
  oph.tally "descents" += %descends : i1 if %descends
  oph.tally "release" += %drop : i32 if %descends

  %descents = oph.read @descents[%seam] : i32
  %new_descents = arith.addi %descents, %one : i32
  oph.write @descents[%seam] = %new_descents : i32 if %descends
  %release = oph.read @release[%seam] : i64
  %wide_drop = arith.extsi %drop : i32 to i64
  %new_release = arith.addi %release, %wide_drop : i64
  oph.write @release[%seam] = %new_release : i64 if %descends
}
