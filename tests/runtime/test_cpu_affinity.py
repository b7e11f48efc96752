"""Core counts under a CPU affinity mask, as a batch scheduler sets it."""

import os
import subprocess
import sys

import pytest


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_core_counts_respect_affinity():
    script = (
        "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])\n"
        "import torch; from faithsum.runtime.hardware import count_usable_cores\n"
        "print(count_usable_cores(), torch.get_num_threads())"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).split() == [b"1", b"1"]
