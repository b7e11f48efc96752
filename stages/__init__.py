"""The stage scripts. They import the workspace's `src/`, so that a DVC experiment runs its copy of the code."""

import signal
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "src"))

from faithsum.errors import install_interrupt_hook
from faithsum.runtime.hardware import raise_gc_thresholds

install_interrupt_hook()
raise_gc_thresholds()
# A batch script starts `dvc` with SIGTERM ignored, so that it waits for its stage to save. The stage inherits that.
if signal.getsignal(signal.SIGTERM) == signal.SIG_IGN:
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
