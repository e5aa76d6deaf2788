// The closed-loop law of --twists: law C across seams with offsets, which twist
// when the contrast pays for it. It is a declared extension, not the exact layer.
// To change it, see docs/editing-a-law.md.

oph.field @load on ports : i8 in_cuts
oph.field @offset on glue_seams : i8
oph.field @charge on plaquettes : i8
oph.field @port_depth on ports : i32
oph.field @plaquette_depth on plaquettes : i32
oph.field @native_depth on ports : i32
oph.field @ticks on carriers : i32 in_cuts
oph.field @current_events on carriers : i32
oph.field @descent_events on carriers : i32
oph.field @watched on carriers : i8

// A seam compares the load of end a with that of end b plus its offset.
oph.layer @transport(%seam: !oph.site, %coin: i8) {
  %a, %b = oph.ends %seam
  %xa, %xb = oph.read @load[%a, %b] : i8
  %offset = oph.read @offset[%seam] : i8
  %seen = arith.addi %xb, %offset : i8
  %d = arith.subi %xa, %seen : i8
  oph.export "contrast" = %d : i8
  oph.export "seen" = %seen : i8
}

// A glue seam with contrast d may move its offset by k = sign d, which moves k
// of charge from the minus plaquette to the plus plaquette. It does so if
// 2 energy < kappa (2 |d| - 1); on equality the coin decides.
oph.layer @register(%seam: !oph.site, %coin: i8) {
  %d = oph.use "contrast" from @transport : i8
  %enabled = oph.option register : i1
  %kappa = oph.option kappa : i64
  %zero = arith.constant 0 : i8
  %one = arith.constant 1 : i8
  %three = arith.constant 3 : i8
  %minus_one = arith.constant -1 : i8
  %capped = arith.minsi %d, %one : i8
  %k = arith.maxsi %capped, %minus_one : i8

  %plus, %minus = oph.faces %seam
  %p, %m = oph.read @charge[%plus, %minus] : i8
  %new_p = arith.addi %p, %k : i8
  %new_m = arith.subi %m, %k : i8

  // Charge q costs cost[|q|] up to |q| = 3, and cost[1] for each unit beyond.
  %neg_p = arith.subi %zero, %p : i8
  %neg_m = arith.subi %zero, %m : i8
  %neg_new_p = arith.subi %zero, %new_p : i8
  %neg_new_m = arith.subi %zero, %new_m : i8
  %size_p = arith.maxsi %p, %neg_p : i8
  %size_m = arith.maxsi %m, %neg_m : i8
  %size_new_p = arith.maxsi %new_p, %neg_new_p : i8
  %size_new_m = arith.maxsi %new_m, %neg_new_m : i8
  %core_p = arith.minsi %size_p, %three : i8
  %core_m = arith.minsi %size_m, %three : i8
  %core_new_p = arith.minsi %size_new_p, %three : i8
  %core_new_m = arith.minsi %size_new_m, %three : i8
  %cost_p = oph.cost %core_p
  %cost_m = oph.cost %core_m
  %cost_new_p = oph.cost %core_new_p
  %cost_new_m = oph.cost %core_new_m
  %before = arith.addi %cost_p, %cost_m : i32
  %after = arith.addi %cost_new_p, %cost_new_m : i32
  %core_change = arith.subi %after, %before : i32
  %extra_p = arith.subi %size_p, %core_p : i8
  %extra_m = arith.subi %size_m, %core_m : i8
  %extra_new_p = arith.subi %size_new_p, %core_new_p : i8
  %extra_new_m = arith.subi %size_new_m, %core_new_m : i8
  %extra_before = arith.addi %extra_p, %extra_m : i8
  %extra_after = arith.addi %extra_new_p, %extra_new_m : i8
  %extra_units = arith.subi %extra_after, %extra_before : i8
  %units = arith.extsi %extra_units : i8 to i32
  %unit_cost = oph.cost %one
  %extra_change = arith.muli %units, %unit_cost : i32
  %energy = arith.addi %core_change, %extra_change : i32

  %size_d = arith.muli %d, %k : i8
  %size = arith.extsi %size_d : i8 to i64
  %unit = arith.constant 1 : i64
  %twice_size = arith.addi %size, %size : i64
  %gain = arith.subi %twice_size, %unit : i64
  %work = arith.muli %kappa, %gain : i64
  %tie_break = arith.extui %coin : i8 to i64
  %limit = arith.addi %work, %tie_break : i64
  %wide_energy = arith.extsi %energy : i32 to i64
  %price = arith.addi %wide_energy, %wide_energy : i64
  %affordable = arith.cmpi slt, %price, %limit : i64
  %glue = oph.on_screen %seam
  %strained = arith.cmpi ne, %d, %zero : i8
  %able = arith.andi %glue, %enabled : i1
  %proposed = arith.andi %able, %strained : i1
  %accepted = arith.andi %proposed, %affordable : i1

  %offset = oph.read @offset[%seam] : i8
  %new_offset = arith.addi %offset, %k : i8
  oph.write @offset[%seam] = %new_offset : i8 if %accepted
  oph.write @charge[%plus, %minus] = %new_p, %new_m : i8 if %accepted
  %depth = oph.use "depth" from @causal : i32
  oph.emit "twist"(plus = %new_p : i8, minus = %new_m : i8, depth = %depth : i32) if %accepted

  %nothing = arith.constant 0 : i32
  %used = arith.maxsi %energy, %nothing : i32
  %freed = arith.subi %used, %energy : i32
  oph.tally "twists_accepted" += %accepted : i1 if %accepted
  oph.tally "twists_accepted_screen" += %accepted : i1 if %accepted
  oph.tally "work_used" += %used : i32 if %accepted
  oph.tally "energy_released" += %freed : i32 if %accepted

  %twist = arith.select %accepted, %k, %zero : i8
  %paid = arith.select %accepted, %energy, %nothing : i32
  oph.export "twisted" = %accepted : i1
  oph.export "twist" = %twist : i8
  oph.export "energy" = %paid : i32
}

// An attempt that does not twist is law C on the transported loads.
oph.layer @repair(%seam: !oph.site, %coin: i8) {
  %a, %b = oph.ends %seam
  %xa, %xb = oph.read @load[%a, %b] : i8
  %seen = oph.use "seen" from @transport : i8
  %twisted = oph.use "twisted" from @register : i1
  %one = arith.constant 1 : i8
  %sum = arith.addi %xa, %seen : i8
  %biased = arith.addi %sum, %coin : i8
  %half = arith.shrsi %biased, %one : i8
  %ya = arith.select %twisted, %xa, %half : i8
  %total = arith.addi %xa, %xb : i8
  %yb = arith.subi %total, %ya : i8
  oph.write @load[%a, %b] = %ya, %yb : i8

  %j = arith.subi %xa, %ya : i8
  oph.export "current" = %j : i8
  oph.export "total" = %total : i8
}

// Here every attempt with a contrast of 2 or more is a descent, twists too.
oph.layer @statistics(%seam: !oph.site, %coin: i8) {
  %current = oph.use "current" from @repair : i8
  %contrast = oph.use "contrast" from @transport : i8
  %j = arith.extsi %current : i8 to i32
  %d = arith.extsi %contrast : i8 to i32
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %rest = arith.subi %d, %j : i32
  %drop = arith.muli %j, %rest : i32
  %holds = arith.cmpi eq, %j, %zero : i32
  %square = arith.muli %d, %d : i32
  %descends = arith.cmpi sgt, %square, %one : i32
  oph.tally "waits" += %holds : i1
  oph.tally "descents" += %descends : i1
  oph.tally "potential_released" += %drop : i32
  oph.export "descends" = %descends : i1
}

// The depth of an attempt is one more than that of the latest attempt on its
// ports or plaquettes.
oph.layer @causal(%seam: !oph.site, %coin: i8) {
  %a, %b = oph.ends %seam
  %plus, %minus = oph.faces %seam
  %da, %db = oph.read @port_depth[%a, %b] : i32
  %dp, %dm = oph.read @plaquette_depth[%plus, %minus] : i32
  %one = arith.constant 1 : i32
  %ports = arith.maxui %da, %db : i32
  %plaquettes = arith.maxui %dp, %dm : i32
  %latest = arith.maxui %ports, %plaquettes : i32
  %depth = arith.addi %latest, %one : i32
  oph.write @port_depth[%a, %b] = %depth, %depth : i32
  oph.write @plaquette_depth[%plus, %minus] = %depth, %depth : i32
  oph.depth %depth
  oph.export "depth" = %depth : i32
}

// The native depth counts through ports alone.
oph.layer @native(%seam: !oph.site, %coin: i8) {
  %a, %b = oph.ends %seam
  %da, %db = oph.read @native_depth[%a, %b] : i32
  %one = arith.constant 1 : i32
  %latest = arith.maxui %da, %db : i32
  %depth = arith.addi %latest, %one : i32
  oph.write @native_depth[%a, %b] = %depth, %depth : i32
}

// Every attempt ticks the clocks of its carriers, holds included.
oph.layer @clocks(%seam: !oph.site, %coin: i8) {
  %one = arith.constant 1 : i32
  oph.add @ticks += %one : i32
}

// The series count the attempts of each carrier that move load.
oph.layer @series(%seam: !oph.site, %coin: i8) {
  %j = oph.use "current" from @repair : i8
  %descends = oph.use "descends" from @statistics : i1
  %zero = arith.constant 0 : i8
  %moves = arith.cmpi ne, %j, %zero : i8
  %moves_down = arith.andi %moves, %descends : i1
  %currents = arith.extui %moves : i1 to i32
  %descents = arith.extui %moves_down : i1 to i32
  oph.add @current_events += %currents : i32
  oph.add @descent_events += %descents : i32
}

// Observers keep a tape of their seams; a recorded sweep keeps every attempt.
oph.layer @reports(%seam: !oph.site, %coin: i8) {
  %j = oph.use "current" from @repair : i8
  %d = oph.use "contrast" from @transport : i8
  %total = oph.use "total" from @repair : i8
  %twist = oph.use "twist" from @register : i8
  %energy = oph.use "energy" from @register : i32
  %depth = oph.use "depth" from @causal : i32
  %first, %second = oph.carriers %seam
  %wa, %wb = oph.read @watched[%first, %second] : i8
  %zero = arith.constant 0 : i8
  %either = arith.ori %wa, %wb : i8
  %watched = arith.cmpi ne, %either, %zero : i8
  oph.emit "tape"(current = %j : i8, twist = %twist : i8, depth = %depth : i32) if %watched
  %recording = oph.recording
  oph.emit "record"(current = %j : i8, contrast = %d : i8, total = %total : i8,
                    twist = %twist : i8, energy = %energy : i32, depth = %depth : i32) if %recording
}
