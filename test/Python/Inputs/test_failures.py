"""No lack of memory or threads, no fork and no Ctrl-C takes Python down.

Each case runs in a process of its own, which sets its own limits.
"""

import contextlib
import ctypes
import multiprocessing
import os
import resource
import signal
import subprocess
import sys
import threading
import time
import unittest
from pathlib import Path

import numpy as np
import tilestack
from tilestack import TilestackError, universe

PRODUCT = """
func.func @product(%x: tensor<64x512xf16>) -> tensor<64x1024xf16> {
  %w = arith.constant dense<"0xWEIGHTS"> : tensor<512x1024xf16>
  %zero = arith.constant dense<0.0> : tensor<64x1024xf16>
  %y = linalg.matmul ins(%x, %w : tensor<64x512xf16>, tensor<512x1024xf16>)
      outs(%zero : tensor<64x1024xf16>) -> tensor<64x1024xf16>
  return %y : tensor<64x1024xf16>
}"""
COUNTER = """
func.func @count(%end: tensor<i32>) -> tensor<i32> {
  %zero = arith.constant dense<0> : tensor<i32>
  %step = arith.constant dense<2> : tensor<i32>
  %last = scf.while (%n = %zero) : (tensor<i32>) -> tensor<i32> {
    %less = arith.cmpi slt, %n, %end : tensor<i32>
    %goes_on = tensor.extract %less[] : tensor<i1>
    scf.condition(%goes_on) %n : tensor<i32>
  } do {
  ^bb0(%n: tensor<i32>):
    %next = arith.addi %n, %step : tensor<i32>
    scf.yield %next : tensor<i32>
  }
  return %last : tensor<i32>
}"""
RNG = np.random.default_rng(0)
# Small integers, whose sums are exact.
X, W = (RNG.integers(-1, 2, shape).astype(np.float16) for shape in [(64, 512), (512, 1024)])
Y = X.astype(np.float32) @ W
FOREVER = 2_000_000
MIB = 1 << 20


def compile_product(**options):
    return tilestack.compile(PRODUCT.replace("WEIGHTS", W.tobytes().hex()), tiles=16, **options)


def compile_counter():
    return tilestack.compile(COUNTER, tiles=2, max_trips=FOREVER // 2)


def check_product(program):
    np.testing.assert_array_equal(program(X), Y)


def get_address_space():
    return int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()


@contextlib.contextmanager
def limit(kind, value):
    earlier = resource.getrlimit(kind)
    resource.setrlimit(kind, (value, earlier[1]))
    try:
        yield
    finally:
        resource.setrlimit(kind, earlier)


def fill_heap():
    """Takes the large blocks that are free, or an action might need no new memory at all."""
    malloc = ctypes.CDLL(None).malloc
    malloc.restype = ctypes.c_void_p
    with limit(resource.RLIMIT_AS, get_address_space()):
        while malloc(32 * 1024):
            pass


def squeeze(action, step, failure=MemoryError):
    """Gives `action` more and more memory until it succeeds. It must fail at first."""
    for spare in (int(step * 10 * (1.1**attempt - 1)) for attempt in range(100)):
        with (
            contextlib.suppress(failure),
            limit(resource.RLIMIT_AS, get_address_space() + spare),
        ):
            result = action()
            break
    assert spare > 0
    return result


def get_workers():
    tasks = Path("/proc/self/task").iterdir()
    return [int(pid) for task in tasks for pid in (task / "children").read_text().split()]


@contextlib.contextmanager
def expect_ctrl_c():
    # A shell has its background jobs ignore the signal. A terminal sends it to the whole group.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.3, os.killpg, [0, signal.SIGINT]).start()
    with unittest.TestCase().assertRaises(KeyboardInterrupt):
        yield


def lack_memory():
    compile_product().save("product.ipuexe")
    program = squeeze(lambda: tilestack.load("product.ipuexe"), MIB // 2)
    np.testing.assert_array_equal(squeeze(lambda: program(X), MIB // 8), Y)
    fill_heap()
    squeeze(lambda: program.save("again.ipuexe"), MIB // 8)
    assert Path("again.ipuexe").read_bytes() == Path("product.ipuexe").read_bytes()
    fill_heap()
    squeeze(lambda: program.profile("product.capnp"), MIB // 8)
    check_product(program)


def lack_memory_in_compiler():
    def limit_worker():
        while not (workers := get_workers()):
            time.sleep(0.001)
        while int(Path(f"/proc/{workers[0]}/oom_score_adj").read_text()) != 1000:
            time.sleep(0.001)
        resource.prlimit(workers[0], resource.RLIMIT_AS, (MIB, MIB))

    threading.Thread(target=limit_worker).start()
    with unittest.TestCase().assertRaises(tilestack.OutOfMemoryError):
        compile_product(autotune=1000)
    check_product(compile_product())


def lack_threads():
    # The parent has made stacks too large for any thread to start.
    with unittest.TestCase().assertRaises(RuntimeError):
        threading.Thread().start()
    check_product(compile_product())


def call_in_child(_):
    check_product(PROGRAM)
    check_product(tilestack.load("forked.ipuexe"))
    return int(compile_counter()(5))


def fork_after_compiling():
    global PROGRAM
    PROGRAM = compile_product()
    PROGRAM.save("forked.ipuexe")
    check_product(PROGRAM)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map(call_in_child, range(2)) == [6, 6]


def fork_during_call():
    program = compile_counter()
    threading.Thread(target=program, args=[FOREVER], daemon=True).start()
    time.sleep(0.3)
    if (child := os.fork()) == 0:
        with unittest.TestCase().assertRaisesRegex(TilestackError, "forked while another thread"):
            program(5)
        os._exit(0)
    os._exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))


def interrupt_autotuning():
    with expect_ctrl_c():
        compile_product(autotune=1000, save_plan="interrupted.json")
    assert not get_workers() and not Path("interrupted.json").exists()
    check_product(compile_product())


def interrupt_call():
    program = compile_counter()
    with expect_ctrl_c():
        # Only a call that ran to its end would raise the fault of too many trips.
        program(2 * FOREVER)
    assert program(5) == 6


def handle_signal_in_call():
    program, other = compile_counter(), compile_counter()

    def handle(*_):
        assert other(3) == 4
        program(5)

    signal.signal(signal.SIGALRM, handle)
    signal.setitimer(signal.ITIMER_REAL, 0.3)
    with unittest.TestCase().assertRaisesRegex(RuntimeError, "whose call it interrupts"):
        program(FOREVER)
    assert program(5) == 6


def lack_memory_in_universe():
    options = {"level": 5, "sweeps": 3}
    universe.run("whole", **options)
    squeeze(lambda: universe.open("whole").view("whole.html"), MIB)
    # A run is also refused by its estimate of memory.
    squeeze(universe.open("whole").verify, MIB, TilestackError)


def forbid_threads():
    resource.setrlimit(resource.RLIMIT_STACK, (1 << 40, 1 << 40))
    resource.setrlimit(resource.RLIMIT_AS, (1 << 36, 1 << 36))


class FailureTest(unittest.TestCase):
    def run_alone(self, case, **options):
        # Freed memory goes back to the system, so that a limit is felt at once.
        environment = {
            "MALLOC_MMAP_THRESHOLD_": "16384",
            "MALLOC_ARENA_MAX": "1",
            "OPENBLAS_NUM_THREADS": "1",
        }
        subprocess.run(
            [sys.executable, __file__, case.__name__],
            check=True,
            timeout=300,
            start_new_session=True,
            env=os.environ | environment,
            **options,
        )

    def test_memory(self):
        for case in lack_memory, lack_memory_in_compiler, lack_memory_in_universe:
            self.run_alone(case)

    def test_threads(self):
        self.run_alone(lack_threads, preexec_fn=forbid_threads)

    def test_threads_of_tools(self):
        Path("product.mlir").write_text(PRODUCT.replace("WEIGHTS", W.tobytes().hex()))
        for command in (
            "tile-compile product.mlir --tiles 16 -o tool.ipuexe --threads 4",
            "tile-run tool.ipuexe --random-inputs --check product.mlir --threads 4",
            "tile-translate tool.ipuexe --package-to-c600 -o tool.mlir",
            "tile-universe run --level 3 --sweeps 4 --out run --threads 4",
            "tile-universe verify run --threads 4",
            "tile-universe ensemble --level 1 --sweeps 4 --seeds 0:4 --out scan --threads 4",
        ):
            subprocess.run(
                command.split(), check=True, stdout=subprocess.DEVNULL, preexec_fn=forbid_threads
            )

    def test_fork(self):
        for case in fork_after_compiling, fork_during_call:
            self.run_alone(case)

    def test_signals(self):
        for case in interrupt_autotuning, interrupt_call, handle_signal_in_call:
            self.run_alone(case)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        tilestack.set_threads(4)
        globals()[sys.argv[1]]()
    else:
        unittest.main()
