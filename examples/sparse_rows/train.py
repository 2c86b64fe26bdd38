"""Feeds shuffled rows of an .h5ad file's sparse matrix to a PyTorch loop.

    python train.py FILE

FILE holds X as a CSR matrix, and the cells' classes in obs/cell_type. If it does not exist, it is
made from random data, with only those parts of AnnData's layout.
"""

import os
import sys

import numpy as np
import torch

import h5slab

BATCH_SIZE = 256
EPOCHS = 3


def make_data(path: str, rng: np.random.Generator) -> None:
    classes = rng.integers(8, size=10_000, dtype=np.int8)
    counts = rng.poisson(rng.gamma(0.3, 0.3, (8, 500))[classes]).astype(np.float32)
    cells, genes = counts.nonzero()
    with h5slab.File(path, "x") as f:
        matrix = f.create_group("X")
        matrix.attrs.update({"encoding-type": "csr_matrix", "shape": counts.shape})
        matrix.create_dataset("data", data=counts[cells, genes], compression="gzip")
        matrix.create_dataset("indices", data=genes.astype(np.int32), compression="gzip")
        matrix["indptr"] = np.searchsorted(cells, np.arange(len(counts) + 1))
        f["obs/cell_type/codes"] = classes


class SparseRows:
    """Reads any rows of a CSR matrix, as a sparse tensor."""

    def __init__(self, matrix: h5slab.Group, on_gpu: bool) -> None:
        if not isinstance(matrix, h5slab.Group) or matrix.attrs["encoding-type"] != "csr_matrix":
            sys.exit("X is not a CSR matrix")
        self.width = int(matrix.attrs["shape"][1])
        self.row_starts = matrix["indptr"][:]
        views = (matrix["data"].astype("f4"), matrix["indices"].astype("i8"))
        self.data, self.columns = (it.device if on_gpu else it for it in views)

    def read(self, rows: np.ndarray) -> torch.Tensor:
        starts, stops = self.row_starts[rows], self.row_starts[rows + 1]
        values, offsets = self.data.ranges(starts, stops)
        columns, _ = self.columns.ranges(starts, stops)
        parts = map(torch.from_dlpack, (offsets, columns, values))
        return torch.sparse_csr_tensor(*parts, size=(len(rows), self.width))


def main(path: str) -> None:
    rng = np.random.default_rng(0)
    if not os.path.exists(path):
        make_data(path, rng)
    has_gpu = h5slab.device_count() > 0 and torch.cuda.is_available()
    device = torch.device("cuda" if has_gpu else "cpu")

    # Chunks are decoded once, and later minibatches are gathered from them on the GPU.
    with h5slab.File(path, device_cache_nbytes=1 << 30) as f:
        matrix = SparseRows(f["X"], has_gpu)
        classes = f["obs/cell_type/codes"].astype("i8")[:]
        labelled = np.flatnonzero(classes >= 0)  # AnnData gives -1 to a cell that has no class.
        model = torch.nn.Linear(matrix.width, int(classes.max()) + 1, device=device)
        optimizer = torch.optim.Adam(model.parameters(), lr=0.003)

        for epoch in range(EPOCHS):
            batches = np.array_split(rng.permutation(labelled), len(labelled) // BATCH_SIZE + 1)
            total = torch.zeros((), device=device)
            for rows in batches:
                scores = model(matrix.read(rows).to_dense().log1p())
                wanted = torch.from_numpy(classes[rows]).to(device)
                loss = torch.nn.functional.cross_entropy(scores, wanted)
                optimizer.zero_grad()
                loss.backward()
                optimizer.step()
                total += loss.detach()
            print(f"epoch {epoch}: loss {total.item() / len(batches):.4f}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
