"""What a run's files must hold, from docs/universe-dataset.md and the interpreter alone."""

import json
import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
from oph_interpreter import Array, Law, LawFailure, Machine, Mesh, Reports

Arrays = dict[str, Any]

COSTS = {
    "binding": [0, 5, 8, 10, 8, 5],
    "additive": [0, 5, 10, 15, 10, 5],
    "flat": [0, 5, 5, 5, 5, 5],
    "wilson": [0, 5, 15, 20, 15, 5],
}
# A checkpoint's name for a field, unless that is field_NAME.
SAVED_AS = {
    **{"load": "loads", "link": "register", "class": "classes", "charge": "classes"},
    **{"offset": "offsets", "native_depth": "depth_native", "ticks": "ticks"},
}
NOT_SAVED_ALONE = ["port_depth", "plaquette_depth", "current_events", "descent_events", "watched"]
EVENTS = ["births", "moves", "annihilations", "fusions", "splits", "exchanges"]
CAUSES = {"annihilations": 1, "fusions": 2, "splits": 3, "exchanges": 4}


@dataclass
class Config:
    """The options of `tile-universe run`, with their defaults up to level 6."""

    level: int
    sweeps: int = 300
    schedule: int = 0
    prep: str = "exact06"
    cost: str = "binding"
    kappa: int = 5
    track: bool = True
    track_intra: bool = True
    register: bool = True
    observers: bool = True
    cut_ratio: float = 1.5
    cut_step: int = 64
    full_cut_level: int = 6
    checkpoint_every: int = 50
    records: str = ""
    patch_radius: int = 16
    series_every: int = 0
    twists: bool = False
    offsets: str = ""

    def is_recorded(self, sweep: int) -> bool:
        ranges = (map(int, part.split(":")) for part in self.records.split(",") if ":" in part)
        return self.records == "all" or any(sweep in range(*ends) for ends in ranges)


def read_mesh(run: Path) -> Mesh:
    shape = json.loads((run / "run.json").read_text())["geometry"]
    own = [*np.transpose(shape["template_seams"])]
    own += [shape["template_face_plus"], shape["template_face_minus"]]
    carriers = np.arange(shape["carriers"])[:, None]
    with np.load(run / "geometry.npz") as glue:
        columns = [
            np.append(count * carriers + template, glue[f"glue_{name}"])
            for name, count, template in zip(
                ["a", "b", "fp", "fm"], [12, 12, 20, 20], own, strict=True
            )
        ]
    return Mesh(shape["carriers"], shape["faces"], *columns)


def prepare_loads(config: Config, ports: int) -> Array:
    if config.prep == "exact06":
        return np.random.default_rng(20260909 + config.level).integers(0, 6, size=ports)
    _, share, seed = config.prep.split(":")
    generator, left, loads = random.Random(int(seed)), int(Fraction(share) * ports), []
    for port in range(ports):
        loads.append(int(generator.randrange(ports - port) < left))
        left -= loads[-1]
    return np.array(loads)


def sum_charges(offsets: Array, mesh: Mesh) -> Array:
    charges = np.zeros(mesh.faces, int)
    np.add.at(charges, mesh.plus, offsets)
    np.subtract.at(charges, mesh.minus, offsets)
    return charges


def prepare_offsets(config: Config, mesh: Mesh) -> tuple[Array, Array]:
    """The offset of each seam, and the charge of each face."""
    offsets = np.zeros(len(mesh.a), int)
    if config.offsets:
        generator = np.random.default_rng(int(config.offsets.removeprefix("iid:")))
        offsets[30 * mesh.carriers :] = generator.integers(-1, 2, size=3 * mesh.carriers // 2)
    return offsets, sum_charges(offsets, mesh)


def draw_sweeps(config: Config, seams: int) -> Iterator[tuple[Array, Array]]:
    """The seams and the coins of each sweep."""
    generator = np.random.default_rng(909100 + 1000 * config.level + config.schedule)
    for _ in range(config.sweeps):
        yield generator.integers(0, seams, size=seams), generator.integers(0, 2, size=seams)


def list_cut_depths(config: Config, deepest: int) -> list[int]:
    if config.cut_step == 0 or config.sweeps == 0:
        return []
    depths, depth = [0], 1
    while depth < 2 * config.cut_step and depth <= deepest:
        depths.append(depth)
        depth = max(depth + 1, round(depth * config.cut_ratio))
    return depths + [*range(depth + -depth % config.cut_step, deepest + 1, config.cut_step)]


class Catalogue:
    """The identities on the faces from `first_face` on."""

    NEW_ROW = {"cause": 0, "hops": 0, "death_sweep": -1, "death_depth": -1}
    NEW_ROW |= dict.fromkeys(["partner", "child1", "child2"], -1)

    def __init__(self, first_face: int, charges: Array) -> None:
        self.first_face = first_face
        self.rows: list[dict[str, int]] = []
        self.on_face: dict[int, int] = {}
        # Each arrival of an identity: the depth, the face and the identity.
        self.arrivals: list[tuple[int, int, int]] = []
        self.sweep, self.depth = -1, 0
        for face in np.flatnonzero(charges).tolist():
            if face >= first_face:
                self._create(face, int(charges[face]))

    def _place(self, face: int, identity: int) -> int:
        self.on_face[face] = identity
        self.rows[identity]["last_face"] = face
        self.arrivals.append((self.depth, face, identity))
        return identity

    def _create(self, face: int, charge: int, parent1: int = -1, parent2: int = -1) -> int:
        row = dict(cls=charge % 256, birth_sweep=self.sweep, birth_depth=self.depth)
        self.rows.append(
            self.NEW_ROW | row | dict(birth_face=face, parent1=parent1, parent2=parent2)
        )
        return self._place(face, len(self.rows) - 1)

    def twist(self, charges: dict[int, int]) -> str:
        """Takes the new charge of the plus face and then of the minus face; returns the event."""
        old = {face: self.on_face.pop(face) for face in charges if face in self.on_face}
        parents, occupied = [*old.values()], [face for face in charges if charges[face]]
        if len(old) == 1 and len(occupied) == 1:
            self.rows[self._place(occupied[0], parents[0])]["hops"] += 1
            return "moves"
        if len(old) < 2:
            event = "splits" if old else "births"
            occupied.sort(key=lambda face: face not in old)
            new = [self._create(face, charges[face], *parents) for face in occupied]
            self.rows[new[0]]["partner"], self.rows[new[1]]["partner"] = new[1], new[0]
        else:
            event = ["annihilations", "fusions", "exchanges"][len(occupied)]
            orders = zip(occupied, [parents, parents[::-1]], strict=False)
            new = [self._create(face, charges[face], *order) for face, order in orders]
        for parent in parents:
            row = self.rows[parent]
            row |= dict(cause=CAUSES[event], death_sweep=self.sweep, death_depth=self.depth)
            row["partner"] = next((other for other in parents if other != parent), -1)
            row |= zip(["child1", "child2"], new, strict=False)
        return event


class PlainUniverse:
    """Runs all sweeps, or up to `failed_sweep`. The other attributes hold the dataset's arrays."""

    def __init__(self, config: Config, law: Law, mesh: Mesh, observers: list[int]) -> None:
        self.config, self.law, self.mesh = config, law, mesh
        self.observers = observers if config.observers else []
        self.class_field = "charge" if config.twists else "class"
        self.first_plaquette = 20 * mesh.carriers
        self.has_intra = config.track_intra and not config.twists
        first_face = 0 if self.has_intra else self.first_plaquette
        self.machine = self._prepare()
        charges = self.machine.fields[self.class_field]
        self.catalogue = Catalogue(first_face if config.track else mesh.faces, charges)
        loads = self.machine.fields["load"].astype(int)
        self.low, high = divmod(int(loads.sum()), len(loads))
        self.least_squares = (len(loads) - high) * self.low**2 + high * (self.low + 1) ** 2
        self.balanced_at = 0 if loads @ loads == self.least_squares else -1

        self.states = [self._get_state()]
        self.records: list[Arrays] = []
        self.statistics: list[Arrays] = []
        self.snapshots: list[Arrays] = []
        self.tapes: list[Arrays] = []
        self.failed_sweep: int | None = None
        try:
            for seams, coins in draw_sweeps(config, len(mesh.a)):
                self._run_sweep(seams, coins)
        except LawFailure:
            self.failed_sweep = len(self.records)

    def _prepare(self) -> Machine:
        config = self.config
        machine = Machine(self.law, self.mesh, config.kappa, config.register, COSTS[config.cost])
        machine.fields["load"][:] = prepare_loads(config, 12 * self.mesh.carriers)
        machine.fields["watched"][self.observers] = 1
        if config.twists:
            prepared = prepare_offsets(config, self.mesh)
            machine.fields["offset"][:], machine.fields["charge"][:] = prepared
        return machine

    def _get_state(self) -> Arrays:
        fields = self.machine.fields
        plaquettes = fields["plaquette_depth"][self.first_plaquette :]
        return {"depth": np.append(fields["port_depth"], plaquettes)} | {
            SAVED_AS.get(name, f"field_{name}"): values.copy()
            for name, values in fields.items()
            if name not in NOT_SAVED_ALONE
        }

    def _run_sweep(self, seams: Array, coins: Array) -> None:
        sweep, before = len(self.records), self.states[-1]["loads"].astype(int)
        reports = self.machine.run(seams, coins)
        current = reports.events["record"]["current"]
        if (reports.gains != [-current, current]).any():
            raise LawFailure("the loads do not follow the current")
        if self.balanced_at < 0 and (release := reports.events.get("release")):
            squares = before @ before - 2 * np.cumsum(release["drop"] * release["emitted"])
            for position in np.flatnonzero(squares == self.least_squares)[:1]:
                self.balanced_at = sweep * len(seams) + int(position) + 1
        attempts = {"seam": seams, "coin": coins}
        record, tape = reports.events["record"], reports.events["tape"]
        del record["emitted"]
        self.records.append(attempts | record)
        taped = np.flatnonzero(tape.pop("emitted"))
        columns = attempts | tape | {"pos": np.arange(len(seams)), "sweep": 0 * seams + sweep}
        self.tapes.append({name: values[taped] for name, values in columns.items()})
        self.statistics.append(self._count(reports, self._follow_twists(sweep, seams, reports)))
        self.states.append(self._get_state())
        if self.config.series_every and (sweep + 1) % self.config.series_every == 0:
            self._take_snapshot(sweep + 1)

    def _follow_twists(self, sweep: int, seams: Array, reports: Reports) -> Counter[str]:
        twists, plus, minus = reports.events["twist"], self.mesh.plus[seams], self.mesh.minus[seams]
        tracked = (twists["emitted"] != 0) & (plus >= self.catalogue.first_face)
        rows = np.stack([twists["depth"], plus, twists["plus"], minus, twists["minus"]], axis=1)
        events: Counter[str] = Counter()
        for depth, plus_face, plus_charge, minus_face, minus_charge in rows[tracked].tolist():
            self.catalogue.sweep, self.catalogue.depth = sweep, depth
            events[self.catalogue.twist({plus_face: plus_charge, minus_face: minus_charge})] += 1
        return events

    def _count(self, reports: Reports, events: Counter[str]) -> Arrays:
        fields, tallies = self.machine.fields, reports.tallies
        loads, classes = fields["load"].astype(int), fields[self.class_field] % 6
        row: Arrays = {**tallies, **{name: events[name] for name in EVENTS}}
        row["V"] = loads @ loads
        row["swaps"] = len(reports.depth) - tallies["descents"] - tallies["waits"]
        row["work_offered"] = self.config.kappa * tallies["potential_released"]
        row["unsettled_ports"] = np.sum((loads < self.low) | (loads > self.low + 1))
        row["identities"] = len(self.catalogue.rows)
        row["counts_intra"] = np.bincount(classes[: self.first_plaquette], minlength=6)
        row["counts_screen"] = np.bincount(classes[self.first_plaquette :], minlength=6)
        for stem, name in dict(
            depth="port_depth", depth_native="native_depth", ticks="ticks"
        ).items():
            row |= {f"{stem}_min": fields[name].min(), f"{stem}_max": fields[name].max()}
            if stem != "ticks":
                row[f"{stem}_mean"] = float(f"{fields[name].mean():.3f}")
        return row

    def _take_snapshot(self, sweeps: int) -> None:
        fields = self.machine.fields
        snapshot = {"sweep": sweeps, "ports": fields["load"].copy()}
        snapshot["cells"] = fields["load"].reshape(-1, 12).sum(axis=1)
        snapshot["nonzero_current_events"] = fields["current_events"].copy()
        snapshot["descent_events"] = fields["descent_events"].copy()
        if self.config.twists:
            snapshot["plaquette_charge"] = fields["charge"][self.first_plaquette :].copy()
        self.snapshots.append(snapshot)
        fields["current_events"][:] = fields["descent_events"][:] = 0

    def get_tape(self, carrier: int) -> Arrays:
        tape = join(self.tapes)
        if not tape:
            return {"tape_seam": []}
        ends = (ports[tape["seam"]] // 12 for ports in (self.mesh.a, self.mesh.b))
        own = (next(ends) == carrier) | (next(ends) == carrier)
        return {f"tape_{name}": values[own] for name, values in tape.items()}

    def make_cuts(self) -> Iterator[tuple[Arrays, Array]]:
        """The arrays and all loads of each cut, and then of the end. A second state runs just the
        attempts that each cut adds."""
        machine, attempts, earlier = self._prepare(), join(self.records), -1
        arrivals = sorted(self.catalogue.arrivals, reverse=True)
        identities = np.full(self.mesh.faces, -1)
        least_depth = int(self.machine.fields["port_depth"].min())
        for depth in [*list_cut_depths(self.config, least_depth), -1]:
            if depth >= 0:
                added = (earlier < attempts["depth"]) & (attempts["depth"] <= depth)
                machine.run(attempts["seam"][added], attempts["coin"][added])
            while arrivals and (depth < 0 or arrivals[-1][0] <= depth):
                _, face, identities[face] = arrivals.pop()
            fields, earlier = (machine if depth >= 0 else self.machine).fields, depth
            yield self._describe_cut(depth, fields, identities), fields["load"]

    def _describe_cut(self, depth: int, fields: dict[str, Array], identities: Array) -> Arrays:
        loads, charges = fields["load"], fields[self.class_field]
        cut: Arrays = {"depth": depth, "feat_ticks": fields["ticks"][self.observers]}
        cut["load_hist"] = np.bincount(loads.clip(0, 5), minlength=6)
        cut["load_map"] = loads.reshape(-1, 12).sum(axis=1).clip(0)
        if self.config.level <= self.config.full_cut_level:
            cut |= {"loads": loads, "ticks": fields["ticks"]}
        defects = np.flatnonzero(charges)
        defects = defects[defects >= self.catalogue.first_face]
        for tier in ["screen", "intra"][: 1 + self.has_intra]:
            faces = defects[(defects >= self.first_plaquette) == (tier == "screen")]
            cut |= {f"{tier}_face": faces, f"{tier}_cls": charges[faces] % 6}
            cut[f"{tier}_id"] = identities[faces]
        return cut


def join(parts: list[Arrays]) -> Arrays:
    """Each array of `parts`, end to end."""
    return (
        {name: np.concatenate([part[name] for part in parts]) for name in parts[0]} if parts else {}
    )


def stack(rows: list[Arrays]) -> Arrays:
    """An array for each key of `rows`."""
    return {name: np.array([row[name] for row in rows]) for name in rows[0]} if rows else {}
