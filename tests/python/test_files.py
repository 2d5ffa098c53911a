"""The command reads archives as NumPy and Python's zipfile write them."""

import io
import json
import os
import pickle
import struct
import subprocess
import zipfile

import ml_dtypes
import numpy as np
import pytest

# Noise and then repeats, over many blocks of compressed data.
X = np.random.default_rng(1).standard_normal((2, 3, 40000)).astype(np.float16)
X[1] = np.tile(X[1, :, :5000], 8)
WIDE = X.astype(np.float64)
Y = ((WIDE - WIDE.mean(2, keepdims=True)) / np.sqrt(WIDE.var(2, keepdims=True) + 1e-5)).astype(np.float16)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, array in {"x": X, "y": Y, "g": np.ones(3, np.float16), "b": np.zeros(3, np.float16)}.items():
        np.save(name, array)
    return tmp_path


def judge(name, piped=None):
    files = [f"--input={name}", "--scale=g.npy", "--bias=b.npy", "--output=y.npy", "--json=report.json"]
    command = [os.environ["HALFCHECK"], "judge", "instance_norm", "--epsilon=1e-5", *files]
    return subprocess.run(command, input=piped, capture_output=True, check=False)


def hash_of(name):
    done = judge(name)
    assert done.returncode == 0, done.stderr
    with open("report.json") as file:
        return json.load(file)["results"][0]["inputs"]


def refusal_of(name, piped=None):
    done = judge(name, piped)
    assert (done.returncode, done.stderr.count(b"\n")) == (2, 1), done.stderr
    return done.stderr.decode()


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def header(shape):
    np.lib.format.write_array_header_1_0(file := io.BytesIO(), {"descr": "<f2", "fortran_order": False, "shape": shape})
    return file.getvalue()


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file.getvalue()


def patched(archive, offset, value):
    """Changes four bytes of the last entry of the directory."""
    at = archive.rindex(b"PK\1\2") + offset
    return archive[:at] + struct.pack("<I", value) + archive[at + 4 :]


@pytest.mark.parametrize("zip64", [False, True])
@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_an_array_of_an_npz_is_the_array_itself(save, zip64, monkeypatch):
    if zip64:
        monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 100)
    save("many", other=np.array([None]), x=X, **{"layer/0:x": np.asfortranarray(X.astype(">f2"))})
    save("one", X)
    assert hash_of("many.npz:x") == hash_of("many.npz:layer/0:x") == hash_of("one.npz") == hash_of("x.npy")


def test_bfloats_are_read_as_their_bits():
    bfloats = X.astype(ml_dtypes.bfloat16)
    np.save("bfloats", bfloats)
    np.savez("all", bfloats=bfloats, bits=bfloats.view(np.uint16))
    names = ["bfloats.npy", "all.npz:bfloats", "all.npz:bits"]
    (message,) = {refusal_of(name).replace(name, "") for name in names}
    assert "--dtype bfloat16" in message


ONE = {"x.npy": npy(X[:, :, :9])}
TWO = {**ONE, "y.npy": npy(X[:, :, :9])}
REFUSALS = {
    "FILE:KEY. Its keys are 'x', 'y'": zipped(TWO),
    "the key 'x' twice": zipped(TWO).replace(b"y.npy", b"x.npy"),
    "holds no arrays": zipped({}),
    "not a .npy file": zipped({"x.npy": "some text"}),
    "object array": zipped({"x.npy": npy(np.array([None]))}),
    "torch.save archive": zipped({"x/data.pkl": pickle.dumps(1), "x/data/0": ""}),
    "it is a pickle": pickle.dumps(X[0, 0, :9]),
    "Git LFS pointer": b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n",
    "encrypted": patched(zipped(ONE), 8, 1),
    "compression method is 12": patched(zipped(ONE), 8, 12 << 16),
    "CRC": patched(zipped(ONE), 16, 0),
    "ends early": patched(zipped(ONE), 24, 2**31),
    "two different sizes": patched(zipped(ONE, zipfile.ZIP_STORED), 24, 2**31),
    "overlap": patched(zipped(TWO), 42, 0),
    "not where it claims": zipped(ONE) * 2,
    "bytes added": zipped(ONE) + b"\n",
    "more than one array's data": zipped({"x.npy": header((1, 1, 2)) + bytes(10**6)}),
    "takes 2147483648 bytes of data, and it holds 2": zipped({"x.npy": header((1, 1, 2**30)) + b"ab"}),
    "2^31 - 1 elements": zipped({"x.npy": header((1, 1, 2**31))}),
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_a_refusal_names_its_cause(cause, folder):
    (folder / "file").write_bytes(REFUSALS[cause])
    assert cause in refusal_of("file")


def test_a_key_needs_an_archive_and_an_archive_needs_a_file():
    assert "--input x.npy:x: it is a .npy file, which holds one array" in refusal_of("x.npy:x")
    assert "cannot be read from a pipe" in refusal_of("/dev/stdin:x", zipped(ONE))
