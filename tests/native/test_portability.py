"""Kernels give the same results on a processor without this one's vector instructions."""

import os
import subprocess
import sys

DECODE_ON_A_PLAIN_PROCESSOR = """
import numpy as np
from tinysearch.native import Buffer, Ptr, kernel, loader, pointer, u32

loader.HOST = loader.HOST._replace(cpu="generic", features="")
from tinysearch.codec.bitpacking import FRAME, read_gaps, write_frame

@kernel
def recode(out: Buffer, gaps: Ptr[u32], docs: Ptr[u32]) -> None:
    out.size = 0
    write_frame(out, gaps, FRAME)
    read_gaps(out.data, FRAME, -1, docs)

for width in range(33):
    gaps = np.random.default_rng(width).integers(1 << width, size=FRAME, dtype=np.uint32)
    docs = np.zeros_like(gaps)
    recode(Buffer(), pointer(gaps), pointer(docs))
    np.testing.assert_array_equal(docs, np.cumsum(gaps + 1, dtype=np.uint32) - 1)
"""


def test_frames_decode_without_avx2(tmp_path):
    environment = {**os.environ, "TINYSEARCH_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", DECODE_ON_A_PLAIN_PROCESSOR], env=environment, check=True)
