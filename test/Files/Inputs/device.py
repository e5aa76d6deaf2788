"""A device that drops all that was not flushed, and the trees that a power cut could leave on it.

A tree is a dictionary from names to bytes or to trees. The command runs once, with
stop_at_flush.so, and the power is imagined to fail before each flush and after its end.
"""

import os
import random
import signal
import subprocess
from pathlib import Path


def write_tree(path, tree):
    path.mkdir()
    for name, entry in tree.items():
        if isinstance(entry, dict):
            write_tree(path / name, entry)
        else:
            (path / name).write_bytes(entry)


def read_tree(path):
    return {x.name: read_tree(x) if x.is_dir() else x.read_bytes() for x in path.iterdir()}


class Device:
    """Holds the folder `root`. What is in it now counts as flushed."""

    def __init__(self, root):
        self.root = root
        # An open descriptor keeps an inode's number from being used again.
        self.descriptors, self.flushed = {}, {}
        self.chance = random.Random(0)
        for path in [root, *root.rglob("*")]:
            self.flush(path)

    def identify(self, path):
        inode = path.stat().st_ino
        if inode not in self.descriptors:
            self.descriptors[inode] = os.open(path, os.O_RDONLY)
        return inode

    def locate(self, inode):
        return Path(f"/proc/self/fd/{self.descriptors[inode]}")

    def read(self, inode):
        path = self.locate(inode)
        if path.is_dir():
            return {x.name: self.identify(x) for x in path.iterdir()}
        return path.read_bytes()

    def flush(self, path):
        inode = self.identify(path)
        self.flushed[inode] = self.read(inode)

    def cut(self, share_of_names=0, keeps_bytes=False, inode=None):
        """What is left if this share of the unflushed changes to folders reached the device."""
        inode = inode or self.identify(self.root)
        if not self.locate(inode).is_dir():
            return self.read(inode) if keeps_bytes else self.flushed.get(inode, b"")
        before, now = self.flushed.get(inode, {}), self.read(inode)
        tree = {}
        for name in sorted(before | now):
            names = now if self.chance.random() < share_of_names else before
            if name in names:
                tree[name] = self.cut(share_of_names, keeps_bytes, names[name])
        return tree

    def run(self, command, interrupt_at=None, shims=()):
        """Runs a command in the root. Returns its status, and the different trees of its life."""
        trees = []
        reading, writing = os.pipe()
        preload = ":".join(str(Path(x).resolve()) for x in ["stop_at_flush.so", *shims])
        shim = {"LD_PRELOAD": preload, "FLUSH_PIPE": str(writing)}
        with subprocess.Popen(
            command.split(), cwd=self.root, env=os.environ | shim, pass_fds=[writing]
        ) as process:
            os.close(writing)
            with open(reading) as flushes:
                for descriptor in flushes:
                    os.waitpid(process.pid, os.WUNTRACED)
                    # The last is what a kill leaves.
                    for tree in self.cut(), self.cut(0.5), self.cut(1), self.cut(1, True):
                        if tree not in trees:
                            trees.append(tree)
                    self.flush(Path(f"/proc/{process.pid}/fd/{int(descriptor)}"))
                    if interrupt_at and (self.root / interrupt_at).exists():
                        process.send_signal(signal.SIGINT)
                    process.send_signal(signal.SIGCONT)
        return process.returncode, trees
