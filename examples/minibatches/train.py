"""Feeds shuffled minibatches from a compressed HDF5 file to a PyTorch loop.

    python train.py FILE

FILE holds the rows "x" and their classes "y". If it does not exist, it is made from random data.
"""

import os
import sys

import numpy as np
import torch

import h5slab

BATCH_SIZE = 256
EPOCHS = 3


def make_data(path: str, rng: np.random.Generator) -> None:
    x = rng.standard_normal((20_000, 64), np.float32)
    with h5slab.File(path, "x") as f:
        f.create_dataset("x", data=x, chunks=(256, 64), shuffle=True, compression="gzip")
        f["y"] = (x @ rng.standard_normal((64, 10))).argmax(axis=1)


def main(path: str) -> None:
    rng = np.random.default_rng(0)
    if not os.path.exists(path):
        make_data(path, rng)
    has_gpu = h5slab.device_count() > 0 and torch.cuda.is_available()
    device = torch.device("cuda" if has_gpu else "cpu")

    # Chunks are decoded once, and later minibatches are gathered from them on the GPU.
    with h5slab.File(path, device_cache_nbytes=1 << 30) as f:
        x, y = f["x"].astype("f4"), f["y"].astype("i8")
        model = torch.nn.Linear(x.shape[1], int(y[:].max()) + 1, device=device)
        optimizer = torch.optim.Adam(model.parameters(), lr=0.03)

        for epoch in range(EPOCHS):
            order = rng.permutation(len(x))  # h5slab takes rows in any order.
            size = BATCH_SIZE * x.shape[1] * x.dtype.itemsize
            inputs = x.batches(order, max_bytes=size, device=has_gpu)
            labels = torch.from_numpy(y[order]).to(device).split(BATCH_SIZE)
            total = torch.zeros((), device=device)
            for rows, classes in zip(inputs, labels, strict=True):
                loss = torch.nn.functional.cross_entropy(model(torch.from_dlpack(rows)), classes)
                optimizer.zero_grad()
                loss.backward()
                optimizer.step()
                total += loss.detach()
            print(f"epoch {epoch}: loss {total.item() / len(labels):.4f}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
