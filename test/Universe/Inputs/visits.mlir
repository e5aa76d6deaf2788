
// Counts the seams that are attempted for the first time.
oph.field @visited on seams : i8 below 2
oph.layer @visits(%seam: !oph.site, %coin: i8) {
  %before = oph.read @visited[%seam] : i8
  %one = arith.constant 1 : i8
  %first = arith.cmpi ne, %before, %one : i8
  oph.write @visited[%seam] = %one : i8
  oph.tally "first_visits" += %first : i1
}
