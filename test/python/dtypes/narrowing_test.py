import h5py
import numpy as np

import h5slab


def test_swapped_doubles_are_narrowed_to_libhdf5s_bits(path, rng):
    """Long runs of usual numbers take the vector kernel, and an unusual one ends such a run."""
    exponents = rng.integers(1023 - 126, 1023 + 127, 20000, "u8")
    mantissas = rng.integers(1 << 52, size=20000, dtype="u8")
    mantissas[::3] = mantissas[::3] >> 28 << 28  # These lie on a tie, or need no rounding.
    mantissas[::50] = (1 << 52) - 1
    values = (rng.integers(2, size=20000, dtype="u8") << 63 | exponents << 52 | mantissas).view(
        "f8"
    )
    values[rng.integers(20000, size=500)] = rng.choice([0, -0.0, np.nan, np.inf, -np.inf], 500)
    values[-5000::1000] = [1e-40, 1e-300, 3.4e38, 1e39, 5e-324]
    with h5py.File(path, "w") as file:
        file["x"] = values.astype(">f8")
    with h5py.File(path) as theirs, h5slab.File(path) as ours:
        for key in (np.s_[:], np.s_[1::3]):
            expected = theirs["x"].astype("<f4")[key]
            assert ours["x"].astype("<f4")[key].tobytes() == expected.tobytes()
