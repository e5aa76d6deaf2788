
// The first attempt of a run breaks the second requirement, and most others the first.
oph.layer @surprises(%seam: !oph.site, %coin: i8) {
  %depth = oph.use "depth" from @causal : i32
  %one = arith.constant 1 : i32
  %is_first = arith.cmpi eq, %depth, %one : i32
  %is_later = arith.cmpi ne, %depth, %one : i32
  oph.require %is_first, "a later step"
  oph.require %is_later, "a first step"
}
