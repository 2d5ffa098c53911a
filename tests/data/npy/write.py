"""Writes the files beside this one with NumPy itself. Each good one holds 0 to 23, in the shape (2, 3, 4)."""

from pathlib import Path

import numpy as np

HERE = Path(__file__).parent
COUNTING = np.arange(24).reshape(2, 3, 4)


def write(name: str, array: np.ndarray, version: int = 1) -> None:
    with (HERE / f"{name}.npy").open("wb") as file:
        np.lib.format.write_array(file, array, version=(version, 0))


def main() -> None:
    for code in ("f2", "f4", "f8", "i4", "i8"):
        write(f"{code}_little", COUNTING.astype(f"<{code}"))
        write(f"{code}_big_fortran", np.asfortranarray(COUNTING.astype(f">{code}")))
    write("f2_version2", COUNTING.astype("<f2"), version=2)
    write("f2_version3", COUNTING.astype("<f2"), version=3)
    write("scalar", np.array(1.5, "<f2"))
    write("empty", np.zeros((0, 5), "<f4"))
    write("object", np.array([1.5, None]))
    write("structured", np.zeros(2, [("x", "<f2"), ("y", "<f2")]))
    write("complex", np.zeros(2, "<c8"))
    write("text", np.array(["half"]))
    np.savez(HERE / "archive.npz", COUNTING)


if __name__ == "__main__":
    main()
