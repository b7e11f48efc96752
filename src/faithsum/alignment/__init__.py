"""Entity alignment for BART (Shen, Liang and Xuan 2023)."""

import warnings

# Importing PyTorch Geometric emits this warning, which users cannot act on.
warnings.filterwarnings("ignore", "`torch.jit.script` is deprecated")
