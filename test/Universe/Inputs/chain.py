"""Prints a layer that tallies each value of a long chain, all of which follow from one byte."""

import sys

print("oph.layer @chain(%seam: !oph.site, %coin: i8) {")
print("%a, %b = oph.ends %seam\n%v0 = oph.read @load[%a] : i8")
for i in range(int(sys.argv[1])):
    print(f"%square{i} = arith.muli %v{i}, %v{i} : i8")
    print(f"%v{i + 1} = arith.xori %square{i}, %v0 : i8")
    print(f'oph.tally "sum" += %v{i + 1} : i8')
print("}")
