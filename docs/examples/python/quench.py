"""Runs a small universe into ./quench, and reads how it relaxes."""

import tilestack

universe = tilestack.universe.run("quench", level=3, sweeps=40)
universe.verify()

squares = universe.stats()["V"]
print(f"The sum of squared loads fell from {universe.totals['V_initial']:,} to {squares[-1]:,}.")
print(f"{len(universe.end()['screen_face'])} defects are left on the screen.")
