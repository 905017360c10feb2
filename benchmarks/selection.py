"""Time and memory of the grid method's NCA at BUSI's size.

    python -m benchmarks.selection

Linux only. The features are simulated: 300 causes behind 9000 columns, each of which barely tells
the classes apart. That is NCA's slow case, because every pair of scans then pulls on the weights.
"""

import resource
import time

import numpy as np

from bussie.training.grid import nca

SCANS, FEATURES, CAUSES = 780, 9000, 300


def main():
    rng = np.random.default_rng(0)
    labels, causes = np.arange(SCANS) % 3, rng.normal(size=(SCANS, CAUSES))
    causes[:, :3] += 2 * np.eye(3)[labels]
    features = (causes @ rng.normal(size=(CAUSES, FEATURES))).astype(np.float32)
    started = time.perf_counter()
    nca.feature_weights(features, labels)
    peak_kb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(
        f"NCA on {SCANS} × {FEATURES}: {time.perf_counter() - started:.0f} s, "
        f"{peak_kb / 1e6:.2f} GB at the peak"
    )


if __name__ == "__main__":
    main()
