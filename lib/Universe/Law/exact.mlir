// The exact layer of the OPH model, law C, with its declared layers.
// To change it, see docs/editing-a-law.md.

oph.field @load on ports : i8 in_cuts
oph.field @link on seams : i8 below 6
oph.field @class on faces : i8 below 6
oph.field @port_depth on ports : i32
oph.field @plaquette_depth on plaquettes : i32
oph.field @native_depth on ports : i32
oph.field @ticks on carriers : i32 in_cuts
oph.field @current_events on carriers : i32
oph.field @descent_events on carriers : i32
oph.field @watched on carriers : i8

// Law C: the two ends share their total. If it is odd, the coin decides which
// end gets the larger half.
oph.layer @repair(%seam: !oph.site, %coin: i8) {
  %a, %b = oph.ends %seam
  %xa, %xb = oph.read @load[%a, %b] : i8
  %one = arith.constant 1 : i8
  %total = arith.addi %xa, %xb : i8
  %biased = arith.addi %total, %coin : i8
  %ya = arith.shrsi %biased, %one : i8
  %yb = arith.subi %total, %ya : i8
  oph.write @load[%a, %b] = %ya, %yb : i8

  %j = arith.subi %xa, %ya : i8
  %d = arith.subi %xa, %xb : i8
  oph.export "current" = %j : i8
  oph.export "contrast" = %d : i8
  oph.export "total" = %total : i8
}

// A repair lowers the potential, half the sum of squared loads, by j (d - j).
oph.layer @statistics(%seam: !oph.site, %coin: i8) {
  %current = oph.use "current" from @repair : i8
  %contrast = oph.use "contrast" from @repair : i8
  %j = arith.extsi %current : i8 to i32
  %d = arith.extsi %contrast : i8 to i32
  %zero = arith.constant 0 : i32
  %rest = arith.subi %d, %j : i32
  %drop = arith.muli %j, %rest : i32
  %holds = arith.cmpi eq, %j, %zero : i32
  %releases = arith.cmpi ne, %drop, %zero : i32
  %descends = arith.cmpi sgt, %drop, %zero : i32
  oph.tally "waits" += %holds : i1
  oph.tally "descents" += %descends : i1 if %releases
  oph.tally "potential_released" += %drop : i32 if %releases
  oph.emit "release"(drop = %drop : i32) if %releases
  oph.export "drop" = %drop : i32
  oph.export "descends" = %descends : i1
}

// The Z6 register: a current j proposes to turn the seam's link by j mod 6,
// which moves that much class from the minus face to the plus face. The twist
// happens if kappa times the released potential pays for the new classes.
oph.layer @register(%seam: !oph.site, %coin: i8) {
  %j = oph.use "current" from @repair : i8
  %drop = oph.use "drop" from @statistics : i32
  %enabled = oph.option register : i1
  %kappa = oph.option kappa : i64
  %zero = arith.constant 0 : i8
  %six = arith.constant 6 : i8

  %remainder = arith.remsi %j, %six : i8
  %positive = arith.addi %remainder, %six : i8
  %j_mod_6 = arith.remui %positive, %six : i8
  %delta = arith.select %enabled, %j_mod_6, %zero : i8

  %plus, %minus = oph.faces %seam
  %p, %m = oph.read @class[%plus, %minus] : i8
  %raised = arith.addi %p, %delta : i8
  %new_p = arith.remui %raised, %six : i8
  %wrapped = arith.addi %m, %six : i8
  %lowered = arith.subi %wrapped, %delta : i8
  %new_m = arith.remui %lowered, %six : i8

  %cost_p = oph.cost %p
  %cost_m = oph.cost %m
  %cost_new_p = oph.cost %new_p
  %cost_new_m = oph.cost %new_m
  %before = arith.addi %cost_p, %cost_m : i32
  %after = arith.addi %cost_new_p, %cost_new_m : i32
  %energy = arith.subi %after, %before : i32

  %price = arith.extsi %energy : i32 to i64
  %released = arith.extsi %drop : i32 to i64
  %work = arith.muli %kappa, %released : i64
  %affordable = arith.cmpi sle, %price, %work : i64
  %proposed = arith.cmpi ne, %delta, %zero : i8
  %accepted = arith.andi %proposed, %affordable : i1

  %link = oph.read @link[%seam] : i8
  %turned = arith.addi %link, %delta : i8
  %new_link = arith.remui %turned, %six : i8
  oph.write @link[%seam] = %new_link : i8 if %accepted
  oph.write @class[%plus, %minus] = %new_p, %new_m : i8 if %accepted
  %depth = oph.use "depth" from @causal : i32
  oph.emit "twist"(plus = %new_p : i8, minus = %new_m : i8, depth = %depth : i32) if %accepted

  %glue = oph.on_screen %seam
  %blocked = arith.xori %proposed, %accepted : i1
  %blocked_glue = arith.andi %blocked, %glue : i1
  %nothing = arith.constant 0 : i32
  %used = arith.maxsi %energy, %nothing : i32
  %freed = arith.subi %used, %energy : i32
  oph.tally "twists_blocked" += %blocked : i1
  oph.tally "twists_blocked_screen" += %blocked_glue : i1
  oph.tally "twists_accepted" += %accepted : i1 if %accepted
  oph.tally "twists_accepted_screen" += %glue : i1 if %accepted
  oph.tally "work_used" += %used : i32 if %accepted
  oph.tally "energy_released" += %freed : i32 if %accepted

  %refused = arith.subi %zero, %delta : i8
  %twist = arith.select %accepted, %delta, %refused : i8
  oph.export "twist" = %twist : i8
  oph.export "energy" = %energy : i32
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
  %d = oph.use "contrast" from @repair : i8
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
