"""Holds the manual to the tools. test/Docs/README.md says how a page is read."""

import argparse
import functools
import itertools
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path
from urllib.parse import unquote, urlsplit

import numpy as np
from markdown_it import MarkdownIt

INPUTS = Path(__file__).resolve().parent
ROOT = INPUTS.parents[2]
BUILD = Path(shutil.which("tile-run")).parents[1]

TOOL = r"tile-(compile|opt|run|translate|universe)"
ENTRY_POINT = r"utils/\S+|\.ci/run"
ASSIGNMENT = r"\w+=\S+"
# Any other program might install, build or use the network.
HARMLESS = rf"{TOOL}|{ASSIGNMENT}|capnp|mlir-opt-22|python3?"
NOT_COMMANDS = {"diff", "json", "mlir", "text"}
QUOTED = {"c", "c++", "cmake"}
FRONTEND_IMPORT = r"(?m)^(import|from) (jax|onnx|torch|transformers)\b"
BLOCKS = "fence", "code_block"
WITHOUT_EXAMPLE = {"CONTRIBUTING.md", "changelog.md", "figures.md", "glossary.md"}


class Fault(Exception):
    pass


@functools.cache
def parse(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text())


def spans(page, *kinds):
    """Yields the inline tokens of these kinds, each with the first line of its paragraph."""
    line = 0
    for block in parse(page):
        line = block.map[0] + 1 if block.map else line
        yield from ((line, span) for span in block.children or [] if span.type in kinds)


def anchors(page):
    """The names that GitHub gives to headings."""
    names, tokens = [], parse(page)
    for opening, heading in itertools.pairwise(tokens):
        if opening.type == "heading_open":
            text = "".join(span.content for span in heading.children)
            names.append(re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-"))
    return {f"{n}-{i}" if i else n for n in names for i in range(names.count(n))}


def check_links(page):
    for line, span in spans(page, "link_open", "image"):
        link = span.attrGet("href") or span.attrGet("src")
        url = urlsplit(link)
        if url.scheme:
            continue
        target = page.parent / unquote(url.path) if url.path else page
        if not target.exists():
            yield line, f"{link}: no such file"
        elif url.fragment and (
            target.suffix != ".md" or unquote(url.fragment) not in anchors(target)
        ):
            yield line, f"{link}: no such heading"


def check_opening(page):
    """Under its title, a page must say what it is for, and show an example."""
    kinds = [token.type for token in parse(page)[3:]] + ["heading_open"]
    opening = kinds[: kinds.index("heading_open")]
    if opening[:1] != ["paragraph_open"]:
        yield 1, "does not open with a paragraph"
    if page.name not in WITHOUT_EXAMPLE and not set(BLOCKS) & set(opening):
        yield 1, "has no example before its second heading"


def needs_frontend(block):
    return block.info == "python" and re.search(FRONTEND_IMPORT, block.content)


def check_quotation(source, block):
    """Each line of the block must stand in the file, in the same order."""
    if not (ROOT / source).is_file():
        raise Fault("no such file")
    lines = map(str.strip, (ROOT / source).read_text().splitlines())
    for line in filter(None, map(str.strip, block.content.splitlines())):
        if line not in lines:
            raise Fault(f"has no line {line}")


def words_of(text):
    return set(re.findall(r"[\w-]+", text))


def flags_of(command):
    return re.findall(r"(?<!\S)--?[a-zA-Z][\w-]*", command)


@functools.cache
def read_help(program, *subcommand):
    if re.fullmatch(TOOL, program):
        command = [program, *subcommand, "--help-hidden"]
    elif ".parse_args(" in (text := (ROOT / program).read_text()):
        command = [sys.executable, ROOT / program, "--help"]
    else:
        # A shell script would start to build. Its comments are its help.
        return " ".join(re.findall(r"^#.*", text, re.M))
    return subprocess.check_output(command, text=True)


def check_usage(command):
    """A program of ours must exist, and its help must have what the command asks of it."""
    for part in re.split(r" (?:&&|\|) ", command):
        program, *arguments = part.split()
        if not re.fullmatch(f"{TOOL}|{ENTRY_POINT}", program):
            continue
        if re.fullmatch(ENTRY_POINT, program) and not (ROOT / program).exists():
            raise Fault(f"{program} does not exist")
        if not arguments:
            continue
        usage = read_help(program)
        # A first word may be one of LLVM's subcommands, or of argparse's choices.
        subcommands = re.findall(r"(?m)^  ([a-z]+) +- ", usage)
        choices = subcommands or words_of(" ".join(re.findall(r"\{[\w,]+\}", usage)))
        if choices and re.fullmatch("[a-z]+", arguments[0]) and arguments[0] not in choices:
            raise Fault(f"the help of {program} has no {arguments[0]}")
        if arguments[0] in subcommands:
            usage = read_help(program, arguments[0])
        for flag in flags_of(part):
            if flag not in words_of(usage):
                raise Fault(f"the help of {program} has no {flag}")


def check_runner(command, runner):
    """One command of the runner must have this one's program, subcommand and flags."""
    first = command.removeprefix("sudo ").split(" && ")[0]
    program, subcommand = re.match(r"(\S+)( [a-z]+(?= ))?", first).groups("")
    wanted = words_of(Path(program).name + subcommand) | set(flags_of(first))
    if not (ROOT / runner).is_file():
        raise Fault(f"{runner} does not exist")
    text = (ROOT / runner).read_text().replace("\\\n", " ")
    for name, value in re.findall(r"DEFINE: (%\{\S+\}) = (.*)", text):
        text = text.replace(name, value)
    if not any(wanted <= words_of(line) for line in text.splitlines() if not line.startswith("#")):
        raise Fault(f"{runner} does not run it")


def write_samples(folder):
    """Writes the files that pages take for granted."""
    shutil.copy(INPUTS / "model.mlir", folder)
    shutil.copy(ROOT / "docs/examples/exchange_problem.json", folder / "problem.json")
    x, a, b, w = np.random.default_rng(0).standard_normal((4, 32, 32), np.float32)
    np.save(folder / "x.npy", x)
    np.savez(folder / "a.npz", x=a)
    np.savez(folder / "b.npz", x=b)
    header = json.dumps({"w": {"dtype": "F32", "shape": w.shape, "data_offsets": [0, w.nbytes]}})
    contents = len(header).to_bytes(8, "little") + header.encode() + w.tobytes()
    (folder / "w.safetensors").write_bytes(contents)
    for arguments in (
        "model.mlir --tiles 4 -o model.ipuexe",
        "model.mlir --tiles 4 -o before.ipuexe",
        "model.mlir --tiles 4 --precision=f16 -o after.ipuexe",
        "problem.json --emit=rows-json -o rows.json",
    ):
        command = ["tile-compile", *arguments.split()]
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    (folder / "PREFIX").mkdir()
    plugin = BUILD / "lib/Registration/Plugin"
    links = {"docs": ROOT / "docs", "lib": ROOT / "lib", "PREFIX/lib": plugin}
    for name, target in links.items():
        (folder / name).symlink_to(target)


class Reader:
    """Does what one page says, in a folder of its own."""

    def __init__(self, folder, frontend_python, elsewhere, runs):
        self.folder, self.elsewhere, self.runs = folder, elsewhere, runs
        self.has_frontends = bool(frontend_python)
        self.used = set()
        python = frontend_python or f"env PYTHONPATH=site {sys.executable}"
        self.prelude = (
            f"ROOT='{ROOT}' TOOLS='{BUILD}/bin'; "
            f'python() {{ {python} "$@"; }}; python3() {{ python "$@"; }}; '
        )

    def follow(self, page):
        for line, span in spans(page, "code_inline"):
            if span.content.strip():
                yield from self.attempt(line, span.content, check_usage)
        tokens = parse(page)
        for before, block in itertools.pairwise(tokens):
            if block.type in BLOCKS:
                marker = re.fullmatch(r"<!-- (in|from) (\S+) -->\s*", before.content)
                yield from self.follow_block(block, *(marker.groups() if marker else ("", "")))

    def follow_block(self, block, marker, file):
        line, text = block.map[0] + 1, block.content.replace("\\\n", " ")
        if marker:
            step = self.edit if marker == "in" else check_quotation
            yield from self.attempt(line, file, step, block)
        elif block.info == "python":
            if self.has_frontends or not needs_frontend(block):
                yield from self.attempt(line, "example.py", self.run_script, block.content)
        elif block.info == "console":
            for command, output in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.M):
                yield from self.attempt(line, command, self.account, output)
        elif block.info in ("", "sh"):
            for command in filter(None, re.sub(r"(?m)(^| +)#.*", "", text).splitlines()):
                yield from self.attempt(line, command, self.account, "")
        elif block.info in QUOTED:
            yield line, f"a block of {block.info} must say which tested file it is from"
        elif block.info not in NOT_COMMANDS:
            yield line, f"a block of {block.info} might hold commands: call it sh or text"
        elif re.search(rf"(?m)^(\$|{TOOL}|{ENTRY_POINT}|mpirun) ", text):
            yield line, f"a block of {block.info} holds a command: call it sh or console"

    def attempt(self, line, subject, step, *arguments):
        try:
            step(subject, *arguments)
        except Fault as fault:
            yield line, f"{subject}: {fault}"

    def edit(self, name, block):
        file = self.folder / name
        text = file.read_text() if file.exists() else ""
        if block.info != "diff":
            file.write_text(text + block.content)
            return
        old, new = ("".join(re.findall(rf"(?m)^[ {sign}](.*\n)", block.content)) for sign in "-+")
        if text.count(old) != 1:
            raise Fault("the diff does not apply")
        file.write_text(text.replace(old, new))

    def run_script(self, name, text):
        (self.folder / name).write_text(text)
        printed = re.findall(r"(?m)^print\(.*\)  # (.*)", text)
        self.run(f"python {name}", "".join(f"{line}\n...\n" for line in printed))

    def account(self, command, output):
        check_usage(command)
        program = command.split()[0]
        if key := next(filter(command.startswith, self.elsewhere), None):
            self.used.add(key)
            entry = self.elsewhere[key]
            if "run_by" in entry:
                check_runner(command, entry["run_by"])
            else:
                self.run(f"set -- {command.split(' && ')[0]}; {entry['instead']}", output)
        elif re.fullmatch(HARMLESS, program):
            self.run(command, output)
            if re.fullmatch(ASSIGNMENT, command):
                self.prelude += f"{command}; "
        elif not program.startswith("utils/bench/"):
            raise Fault("is neither run nor in test/Docs/Inputs/elsewhere.toml")

    def run(self, command, output):
        if not self.runs:
            return
        shell = ["bash", "-e", "-o", "pipefail", "-c", self.prelude + command]
        done = subprocess.run(
            shell, cwd=self.folder, stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
        fails = "error: " in output
        if done.returncode != int(fails):
            raise Fault(f"ends with status {done.returncode}\n{done.stderr}")
        printed = done.stderr if fails else done.stdout
        parts = re.split(r"(?m)(?:^ *| )\.\.\.$\n?", output.rstrip())
        pattern = "(?s:.*)".join(map(re.escape, parts))
        if not re.search(f"(?m)^{pattern}", printed):
            raise Fault(f"prints something else\n{printed}")


def check_commands(pages, frontend_python, elsewhere):
    """Returns the faults, and the commands of `elsewhere` that these pages have."""
    faults, used = [], set()
    with tempfile.TemporaryDirectory() as work:
        samples, site, folder = (Path(work, name) for name in ("samples", "site", "page"))
        samples.mkdir()
        write_samples(samples)
        install = ["cmake", "--install", BUILD, "--component", "Python", "--prefix", site]
        subprocess.run(install, check=True, stdout=subprocess.DEVNULL)
        for page in pages:
            # Such a page makes all its files itself, with a frontend.
            exports = os.path.relpath(page, ROOT) in elsewhere["exporting"]
            if exports:
                folder.mkdir()
            else:
                shutil.copytree(samples, folder, symlinks=True)
            (folder / "site").symlink_to(site)
            runs = frontend_python or not exports
            reader = Reader(folder, frontend_python, elsewhere["commands"], runs)
            faults += [(page, *fault) for fault in reader.follow(page)]
            used |= reader.used
            shutil.rmtree(folder)
    return faults, used


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=["commands", "links", "openings"])
    parser.add_argument("pages", nargs="*", type=Path, help="by default, the whole manual")
    parser.add_argument("--python", help="a Python with the frontends; follows the pages with any")
    parser.add_argument("--elsewhere", type=Path, default=INPUTS / "elsewhere.toml")
    arguments = parser.parse_args()
    # docs/reference is generated, and its code blocks are grammars.
    pattern = "docs/**/*.md" if arguments.check == "links" else "docs/*.md"
    manual = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob(pattern))]
    if arguments.python:
        manual = [page for page in manual if any(map(needs_frontend, parse(page)))]
    pages = arguments.pages or manual
    if arguments.check == "commands":
        elsewhere = tomllib.loads(arguments.elsewhere.read_text())
        faults, used = check_commands(pages, arguments.python, elsewhere)
        if not arguments.pages and not arguments.python:
            unused = sorted(elsewhere["commands"].keys() - used)
            faults += [(arguments.elsewhere, 1, f"no page has {key}") for key in unused]
    else:
        check = check_links if arguments.check == "links" else check_opening
        faults = [(page, *fault) for page in pages for fault in check(page)]
    for page, line, message in faults:
        print(f"{page}:{line}: {message}")
    print(f"{len(faults)} faults in {len(pages)} pages")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
