"""Detection of CPU cores, the device and the precision, and tuning of memory management."""

import ctypes
import gc
import os
import platform
import shutil
import subprocess
from functools import cache
from typing import TYPE_CHECKING, Literal

from faithsum.errors import FaithsumError

if TYPE_CHECKING:
    import torch

# Huge pages for large tensors. torch reads this when it allocates its first tensor.
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")

Precision = Literal["fp32", "bf16"]
PrecisionChoice = Literal["auto", "fp32", "bf16"]
# Generation and checking tolerate more rounding error than training or scoring.
InferencePrecision = Literal["fp32", "bf16", "int8"]
InferenceChoice = Literal["auto", "fp32", "bf16", "int8"]
# Values of CUDA_VISIBLE_DEVICES with which users, Ray and Slurm hide all GPUs.
_NO_VISIBLE_DEVICES = ("", "-1", "NoDevFiles")


def count_usable_cores() -> int:
    """Return the number of cores that this process may use, which under Slurm is less than the node has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def disable_heap_trimming() -> None:
    """Keep freed memory in the process.

    By default, glibc returns each large tensor to the kernel, which must then zero the pages for the next one.
    """
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_max = -1, -4
        ctypes.CDLL(None).mallopt(mmap_max, 0)
        ctypes.CDLL(None).mallopt(trim_threshold, 2**31 - 1)


def raise_gc_thresholds() -> None:
    """Run the garbage collector less often.

    Importing torch and transformers creates millions of objects, which it would otherwise traverse many times.
    """
    gc.set_threshold(100_000, 20, 20)


def _is_gpu_present() -> bool:
    """Query the NVIDIA driver, which also lists a GPU that torch cannot use."""
    if os.environ.get("CUDA_VISIBLE_DEVICES") in _NO_VISIBLE_DEVICES or not shutil.which("nvidia-smi"):
        return False
    result = subprocess.run(["nvidia-smi", "--list-gpus"], capture_output=True, text=True, check=False)
    return result.stdout.startswith("GPU ") or "version mismatch" in result.stdout


def _find_cuda_error() -> str | None:
    """Return why torch cannot run on the GPU, without creating a CUDA context."""
    import torch

    try:
        torch.cuda.init()
    except (AssertionError, RuntimeError) as error:  # A CPU-only build raises AssertionError.
        return str(error).strip().rstrip(".")
    major, minor = torch.cuda.get_device_capability()
    supported_capabilities = [
        int(name[3:].rstrip("af")) for name in torch.cuda.get_arch_list() if name.startswith("sm_")
    ]
    if 10 * major + minor < min(supported_capabilities, default=0):
        name = torch.cuda.get_device_name()
        min_capability = min(supported_capabilities) / 10
        return f"{name} has compute capability {major}.{minor}, and this build needs {min_capability} or later"
    return None


@cache
def select_device() -> "torch.device":
    """Return the CUDA device if the machine has a visible GPU, and otherwise the CPU.

    Raises:
        FaithsumError: If a GPU is present, but torch cannot use it.
    """
    import torch

    if not torch.cuda.is_available() and not _is_gpu_present():
        return torch.device("cpu")
    if cuda_error := _find_cuda_error():
        raise FaithsumError(
            f"A GPU is present, but torch {torch.__version__} cannot use it: {cuda_error}. Update the NVIDIA driver or "
            'install a torch build that supports this GPU. To use the CPU, set CUDA_VISIBLE_DEVICES="".'
        )
    # cuDNN attention builds an execution plan for each new shape, and nearly every batch has one.
    torch.backends.cuda.enable_cudnn_sdp(False)
    return torch.device("cuda")


def describe_device() -> str:
    """Return the name of `select_device()` for log messages, such as "cpu (2 threads)"."""
    import torch

    if select_device().type == "cuda":
        return f"cuda:{torch.cuda.current_device()} ({torch.cuda.get_device_name()})"
    thread_count = torch.get_num_threads()
    return f"cpu ({thread_count} thread{'s' * (thread_count > 1)})"


def resolve_precision(choice: PrecisionChoice) -> Precision:
    """Resolve the precision for training or scoring.

    Args:
        choice: A precision, or "auto".

    Returns:
        `choice`, or for "auto" bf16 if the hardware supports it natively and otherwise fp32. Emulated bf16 is slower
        than fp32.

    Raises:
        FaithsumError: If `choice` is "auto" and a GPU is present that torch cannot use.
    """
    import torch

    if choice != "auto":
        return choice
    if select_device().type == "cuda":
        has_native_bf16 = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        has_native_bf16 = torch.cpu._is_amx_tile_supported() or torch.cpu._is_avx512_bf16_supported()
    return "bf16" if has_native_bf16 else "fp32"


def resolve_inference_precision(choice: InferenceChoice) -> InferencePrecision:
    """Resolve the precision for generation or checking.

    Args:
        choice: A precision, or "auto".

    Returns:
        `choice`, or for "auto" the first that is available of native bf16, int8 on an x86 CPU, and fp32.

    Raises:
        FaithsumError: If `choice` is "int8" and the device is not an x86 CPU with AVX2, or torch cannot use the GPU.
    """
    import torch

    supports_int8 = select_device().type == "cpu" and torch.backends.cpu.get_cpu_capability().startswith("AVX")
    if choice == "int8" and not supports_int8:
        raise FaithsumError("The precision int8 needs an x86 CPU with AVX2, and no GPU in use. Set precision to auto.")
    if choice != "auto":
        return choice
    return "int8" if supports_int8 and resolve_precision(choice) == "fp32" else resolve_precision(choice)


def get_torch_dtype(precision: InferencePrecision) -> "torch.dtype":
    """Get the floating-point type of a precision.

    Args:
        precision: A resolved precision.

    Returns:
        `torch.bfloat16` for bf16, and `torch.float32` for fp32 and int8.
    """
    import torch

    return torch.bfloat16 if precision == "bf16" else torch.float32
