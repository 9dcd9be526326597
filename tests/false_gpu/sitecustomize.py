"""Two GPUs that are really the CPU, for every process that has this folder on its PYTHONPATH.

The file `fault` in the folder $FALSE_GPU names what is wrong with them just now. The errors have torch's own types and
texts. Each context that would be opened is noted in the file `contexts`.
"""

import contextlib
import ctypes
import importlib.abc
import importlib.util
import os
import sys
import warnings
from pathlib import Path
from unittest import mock

FOLDER = Path(os.environ["FALSE_GPU"])
HINT = "\nCUDA kernel errors might be asynchronously reported at some other API call."
OLD_DRIVER = "The NVIDIA driver on your system is too old (found version 11040). Please update your GPU driver."
real_library = ctypes.CDLL.__init__


def fault():
    return (FOLDER / "fault").read_text()


def load_library(self, name, *arguments, **options):
    real_library(self, None if name == "libcuda.so.1" else name, *arguments, **options)


def pretend(torch):
    current = [0]

    def use(number, *, is_large):
        with (FOLDER / "contexts").open("a") as file:
            print(number, file=file)
        match fault():
            case "no kernels":
                raise torch.AcceleratorError(
                    "CUDA error: no kernel image is available for execution on the device" + HINT
                )
            case "full":
                raise torch.AcceleratorError("CUDA error: out of memory" + HINT)
            case "old driver":
                raise RuntimeError(OLD_DRIVER)
            case "nearly full" if is_large:
                raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 20.00 MiB.")
            case "no room for cuBLAS" if is_large:
                raise RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`")
            case "crashes" if is_large:
                os.abort()

    class OnTheCpu(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function, _, arguments=(), options=None):
            options = dict(options or {})

            def moved(value):
                if function is torch._C._nn._parse_to or function is torch.device:
                    return value
                if isinstance(value, str | torch.device) and str(value).startswith("cuda"):
                    use(int(str(value)[5:] or current[0]), is_large=function is not torch.ones)
                    return "cpu"
                return torch.float32 if value is torch.float16 else value

            if options.pop("pin_memory", False):
                use(current[0], is_large=False)
            return function(*map(moved, arguments), **{name: moved(value) for name, value in options.items()})

    def is_available():
        if fault() == "old driver":
            warnings.warn(f"CUDA initialization: {OLD_DRIVER}", stacklevel=1)
        return fault() != "old driver" and os.environ.get("CUDA_VISIBLE_DEVICES") != ""

    torch.cuda.is_available, torch.cuda.device_count = is_available, lambda: 2
    torch.cuda.set_device = lambda device: current.__setitem__(0, torch.device(device).index)
    torch.cuda.Stream = torch.cuda.current_stream = lambda _: mock.Mock()
    torch.cuda.stream = lambda _: contextlib.nullcontext()
    torch.Tensor.record_stream = lambda *_: None
    torch.accelerator.current_stream = lambda *_: use(current[0], is_large=True) or mock.Mock(is_capturing=bool)
    OnTheCpu().__enter__()


class AfterTorch(importlib.abc.MetaPathFinder):
    def find_spec(self, name, *_):
        if name != "torch":
            return None
        sys.meta_path.remove(self)
        found = importlib.util.find_spec(name)
        load = found.loader.exec_module
        found.loader.exec_module = lambda module: (load(module), pretend(module))
        return found


ctypes.CDLL.__init__ = load_library
sys.meta_path.insert(0, AfterTorch())
