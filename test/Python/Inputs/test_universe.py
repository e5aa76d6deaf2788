"""tilestack.universe."""

import signal
import subprocess
import threading
import time
import unittest
from pathlib import Path

import numpy as np
from tilestack import TilestackError, universe

BARE = {"track": False, "observers": False, "cut_step": 0, "checkpoint_every": 0}


def interrupt_once(path):
    while not path.exists():
        time.sleep(0.01)
    # Any thread may get a Ctrl-C, and this one is the hard case.
    signal.raise_signal(signal.SIGINT)


class UniverseTest(unittest.TestCase):
    def test_run_is_that_of_the_tool(self):
        run = universe.run("python", level=np.int64(2), sweeps=12, records="3:4", track_intra=False)
        command = "tile-universe run --level 2 --sweeps 12 --records 3:4 --no-track-intra --out a"
        subprocess.run(command.split(), check=True, stdout=subprocess.DEVNULL)
        tool = universe.open("a")
        self.assertEqual(run.config, tool.config)
        np.testing.assert_equal(run.catalogue(), tool.catalogue())

        loads = run.final_loads().astype(int)
        self.assertEqual(loads.sum(), run.totals["total_load"])
        self.assertEqual((loads**2).sum(), run.stats()["V"][-1])
        self.assertEqual(run.cut(2)["depth"], run.cut_depths[2])
        np.testing.assert_array_equal(run.end()["loads"], loads)
        carrier = run.observers[0]
        np.testing.assert_array_equal(
            run.observer(carrier)["loads_final"], loads.reshape(-1, 12)[carrier]
        )

        run.replay(3, 4, "replayed")
        np.testing.assert_equal(dict(np.load("replayed/records/sweep_000003.npz")), run.record(3))
        run.view("universe.html")
        self.assertIn("<html", Path("universe.html").read_text())

    def test_interrupted_run_can_be_finished(self):
        # A shell has its background jobs ignore the signal.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        plan = Path("stopped/resume/plan.json")
        threading.Thread(target=interrupt_once, args=[plan], daemon=True).start()
        with self.assertRaises(KeyboardInterrupt):
            universe.run("stopped", level=2, sweeps=500_000, **BARE)
        with self.assertRaisesRegex(TilestackError, "unfinished"):
            universe.open("stopped")
        universe.resume("stopped", sweeps=3).verify()

    def test_damage_is_found(self):
        run = universe.run("damaged", level=1, sweeps=3)
        run.verify()
        np.save(run.path / "final_loads.npy", run.final_loads() + 1)
        with self.assertRaisesRegex(TilestackError, "final_loads.npy"):
            run.verify()

    def test_no_name_leads_outside(self):
        run = universe.run("linked", level=0, sweeps=3, observers=False)
        (run.path / "cuts/end.npz").rename("outside.npz")
        (run.path / "cuts/end.npz").symlink_to("../../outside.npz")
        for name in "../outside.npz", str(Path("outside.npz").resolve()), "cuts/end.npz":
            run.description["cuts"][0]["file"] = name
            with self.subTest(name), self.assertRaisesRegex(TilestackError, "has no file"):
                run.cut(0)
        for through_c in run.verify, lambda: run.view("linked.html"):
            with self.assertRaisesRegex(TilestackError, "'cuts/end.npz' leads outside the run"):
                through_c()

    def test_folder_of_the_user_is_no_interruption(self):
        run = universe.run("noted", level=0, sweeps=0, observers=False)
        (run.path / "resume").mkdir()
        self.assertEqual(universe.open("noted").config, run.config)

    def test_run_starts_from_an_array(self):
        loads = np.arange(240).reshape(12, 20).T % 7
        run = universe.run("given", level=0, sweeps=0, prep=loads, **BARE)
        np.testing.assert_array_equal(run.final_loads(), loads.ravel())
        with self.assertRaisesRegex(TilestackError, "element 0 is -1"):
            universe.run("bad", level=0, prep=loads - 1)

    def test_dipoles(self):
        options = {"backgrounds": ["1/3"], "charges": np.array([-2, 1]), "separations": range(2, 3)}
        matrix = universe.dipoles("matrix", level=0, sweeps=8, **options)
        self.assertEqual([row["q"] for row in matrix.summaries.values()], [-2, 0, 1])
        name = "L0_1-3_q-2_r2"
        contrasts = matrix.arrays(name)["dbar_exact"]
        energy = matrix.summaries[name]["release_exact_per_sweep"]
        self.assertAlmostEqual(contrasts @ contrasts / 2, energy)
        self.assertEqual(np.abs(matrix.offsets(name)).sum(), 4)
        universe.dipoles("matrix", resume=True).verify()
        universe.open_dipoles("matrix").view("matrix.html")
        with self.assertRaisesRegex(TilestackError, "use open_dipoles"):
            universe.open("matrix")

    def test_ensemble(self):
        vary = {"sweeps": np.array([2, 3]), "track": [True, False]}
        loads = np.arange(240) % 9
        scan = universe.ensemble("scan", seeds=range(1, 2), vary=vary, level=0, prep=loads)
        self.assertTrue(np.isnan(scan.table()["V_se"]).all())
        scan = universe.ensemble("scan", resume=True, seeds=range(4), vary=vary, prep=list(loads))
        self.assertEqual(scan.points[2], {"sweeps": 3, "track": True})
        table, potentials = scan.table(), scan.stats(2)["V"]
        rows = (table["sweeps"] == 3) & table["track"]
        np.testing.assert_allclose(table["V_mean"][rows], potentials.mean(axis=0))
        np.testing.assert_allclose(table["V_se"][rows], potentials.std(axis=0, ddof=1) / 2)
        scan.verify()

        options = {"level": 0, "sweeps": 3, "prep": loads, "observers": False}
        kept = universe.ensemble("kept", seeds=range(3, 4), keep_runs=True, **options)
        np.testing.assert_array_equal(kept.run(0, 3).stats()["V"], potentials[3])
        with self.assertRaisesRegex(TypeError, "save each array"):
            universe.ensemble("bad", seeds=2, level=0, vary={"prep": [loads, loads + 1]})

    def test_bad_requests(self):
        for message, action in (
            ("level is required", lambda: universe.run("bad")),
            ("no option 'levle'", lambda: universe.run("bad", level=1, levle=2)),
            ("empty", lambda: universe.run("site", level=1)),
            ("has no file run.json", lambda: universe.open("site")),
        ):
            with self.subTest(message), self.assertRaisesRegex(TilestackError, message):
                action()


unittest.main()
