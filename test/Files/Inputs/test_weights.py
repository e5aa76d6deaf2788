"""Weights as checkpoints hold them are used, or else the run says why not."""

import io
import json
import pickle
import shutil
import struct
import unittest
import warnings
import zipfile
from pathlib import Path

import numpy as np
from fixture import COMPILE, refuse, run, write

MODEL = Path(__file__).with_name("weights.mlir")
X, A, B = np.arange(12, dtype=np.float32).reshape(3, 4)
RUN = "tile-run package --input x.npy"
INDEX = "checkpoint/model.safetensors.index.json"


def setUpModule():
    np.save("x.npy", X)
    np.savez("a.npz", a=A)
    np.savez("b.npz", b=B)
    run(f"{COMPILE} {MODEL} -o package")


def save_safetensors(path, metadata=None, **arrays):
    header, data = {"__metadata__": metadata}, b""
    for name, array in arrays.items():
        offsets = [len(data), len(data) + array.nbytes]
        header[name] = {"dtype": "F32", "shape": array.shape, "data_offsets": offsets}
        data += array.tobytes()
    text = json.dumps(header).encode()
    write(path, struct.pack("<Q", len(text)) + text + data)


class Weights(unittest.TestCase):
    def check(self, options, a=A, b=B):
        """Returns the warnings."""
        done = run(f"{RUN} {options} --output y.npy")
        np.testing.assert_array_equal(np.load("y.npy"), X + a + 10 * b)
        return done.stderr.decode()


class Names(Weights):
    def test_files_add_up(self):
        self.assertEqual(self.check("--weights a.npz --weights b.npz"), "")

    def test_a_later_file_replaces_a_tensor_and_says_so(self):
        np.savez("both.npz", a=-A, b=B)
        said = self.check("--weights both.npz --weights a.npz")
        self.assertIn("warning: a.npz replaces what an earlier file gives for 'a'", said)

    def test_names_that_match_nothing(self):
        np.savez("prefixed.npz", **{"model.a": A, "model.b": B})
        message = (
            "prefixed.npz: none of its names is one of the model's\n"
            "  the file has: 'model.a', 'model.b'\n"
            "  the model has: 'a', 'b', 'x'\n"
        )
        for options in ["", "--random-inputs", "--weights a.npz --weights b.npz"]:
            refuse(f"{RUN} --weights prefixed.npz {options}", message)

    def test_names_that_match_in_part(self):
        np.savez("part.npz", a=A, beta=B)
        message = "part.npz give a value for 'b'; the model does not take 'beta'"
        refuse(f"{RUN} --weights part.npz", message)
        said = run(f"{RUN} --weights part.npz --random-inputs").stderr.decode()
        self.assertIn("warning: some parameters are random", said)
        self.assertIn(message, said)

    def test_calibration_takes_the_same_files(self):
        np.savez("sample.npz", x=X)
        command = f"{COMPILE} {MODEL} --precision=fp8 --calibrate sample.npz -o fp8"
        run(f"{command} --weights a.npz --weights b.npz")
        np.savez("other.npz", c=A)
        refuse(f"{command} --weights a.npz --weights other.npz", "other.npz: none of its names")


class Formats(Weights):
    def test_a_member_that_occurs_twice(self):
        with warnings.catch_warnings(action="ignore"), zipfile.ZipFile("twice.npz", "w") as archive:
            for array in (A, -A):
                with archive.open("a.npy", "w") as member:
                    np.lib.format.write_array(member, array)
        self.check("--weights twice.npz --weights b.npz", a=np.load("twice.npz")["a"])

    def test_bfloat16_as_numpy_saves_it(self):
        def to_bfloat16(array):
            return (array.view(np.uint32) >> 16).astype(np.uint16).view("V2")

        np.save("b.npy", to_bfloat16(B))
        np.savez("halves.npz", a=to_bfloat16(A), b=to_bfloat16(B))
        self.check("--weights halves.npz")
        self.check("--input b.npy b.npy", a=B)

    def test_tied_weights(self):
        save_safetensors("tied.safetensors", {"format": "pt", "b": "a"}, a=A)
        self.check("--weights tied.safetensors", b=A)
        save_safetensors("untied.safetensors", {"b": "a"}, a=A, b=B)
        self.check("--weights untied.safetensors")

    def test_pickles(self):
        file = io.BytesIO()
        with zipfile.ZipFile(file, "w") as archive:
            archive.writestr("model/data.pkl", pickle.dumps({}))
        for data in [file.getvalue(), pickle.dumps(0x1950A86A20F9469CFC6C, protocol=2)]:
            write("model.pt", data)
            refuse(f"{RUN} --weights model.pt --random-inputs", "as torch.save writes it")

    def test_another_zip_archive(self):
        with zipfile.ZipFile("model.keras", "w") as archive:
            archive.writestr("config.json", "{}")
        refuse(f"{RUN} --weights model.keras --random-inputs", "holds no .npy file")


class Checkpoints(Weights):
    def setUp(self):
        shutil.rmtree("checkpoint", ignore_errors=True)
        Path("checkpoint").mkdir()
        write("checkpoint/config.json", "{}")
        save_safetensors("checkpoint/1.safetensors", a=A, b=-B)
        save_safetensors("checkpoint/2.safetensors", b=B)

    def write_index(self, **shards):
        files = {name: f"{number}.safetensors" for name, number in shards.items()}
        write(INDEX, json.dumps({"metadata": {"total_size": 32}, "weight_map": files}))

    def test_an_index_or_its_folder(self):
        self.write_index(a=1, b=2)
        for path in [INDEX, "checkpoint", "checkpoint/"]:
            self.assertEqual(self.check(f"--weights {path}"), "")

    def test_a_weight_tied_within_a_shard(self):
        save_safetensors("checkpoint/1.safetensors", {"b": "a"}, a=A)
        self.write_index(a=1)
        self.check("--weights checkpoint", b=A)

    def test_a_folder_without_an_index(self):
        command = f"{RUN} --weights checkpoint"
        refuse(command, "several checkpoints, or shards without an index")
        Path("checkpoint/2.safetensors").unlink()
        self.check("--weights checkpoint", b=-B)
        Path("checkpoint/1.safetensors").unlink()
        refuse(command, "the folder holds no .safetensors file")

    def test_an_index_that_is_wrong(self):
        command = f"{RUN} --weights {INDEX} --random-inputs"
        self.write_index(a=1, b=3)
        refuse(command, "checkpoint/3.safetensors: No such file")
        self.write_index(a=2)
        refuse(command, "it places 'a' in 2.safetensors, which has no such tensor")
        for text, message in [
            ('{"weight_map": {"a": 1}}', "it names no file for 'a'"),
            ('{"weight_map": {', "the index of shards is not valid JSON"),
            ("// A comment\n{}", "the index of shards is not valid JSON"),
            ("", "the index of shards is not valid JSON"),
            ("{}", 'it has no object "weight_map"'),
        ]:
            write(INDEX, text)
            refuse(command, message)


unittest.main()
