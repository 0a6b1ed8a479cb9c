"""The CPU as GPUs, with CUDA's rules for mixing devices.

A tensor's storage notes the GPU that it is on, so views and parameters are there too. An operation on tensors
of two devices raises CUDA's error. They show nothing of CUDA's kernels, memory or speed.

`install` changes torch for the rest of the process.
"""

import multiprocessing
import os
from functools import wraps
from pathlib import Path
from types import SimpleNamespace

import safetensors.torch
import torch
import torch._dynamo  # it lists torch's functions when it is first imported, and must find the real ones
import torch.distributed as dist
from huggingface_hub import constants
from torch import Tensor
from torch.distributed.tensor import DTensor
from torch.utils._device import _device_constructors
from torch.utils._python_dispatch import TorchDispatchMode
from transformers import modeling_utils

from recallscope.distributed import launch

CPU = torch.device("cpu")
_FACTORIES = [
    "empty",
    "zeros",
    "ones",
    "full",
    "rand",
    "randn",
    "randint",
    "tensor",
    "as_tensor",
    "arange",
    "eye",
]
_LIKE = [f"{name}_like" for name in _FACTORIES[:6]]
_NEW = ["new_empty", "new_zeros", "new_ones", "new_full", "new_tensor"]
_INDEXING = {"index", "index_put", "index_put_", "_index_put_impl_"}
_real_device, _real_to, _real_numpy = Tensor.device.__get__, Tensor.to, Tensor.numpy
_current = torch.device("cuda", 0)


def device_of(tensor):
    tensor = tensor._local_tensor if isinstance(tensor, DTensor) else tensor
    return getattr(_memory(tensor), "gpu", None) or _real_device(tensor)


def _memory(tensor):
    return tensor if tensor.is_sparse else tensor.untyped_storage()


def _placed(tensor, device):
    _memory(tensor).gpu = device if device.type == "cuda" else None
    return tensor


def _named(device):
    device = torch.device("cuda", device) if isinstance(device, int) else torch.device(device)
    return _current if device == torch.device("cuda") else device


def _tensors(values):
    for value in values:
        if isinstance(value, Tensor):
            yield value
        elif isinstance(value, list | tuple):
            yield from _tensors(value)


class _Rules(TorchDispatchMode):
    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        if any(issubclass(kind, DTensor) for kind in types):
            return NotImplemented  # it comes back as operations on its own shard
        name, given = operation.overloadpacket.__name__, list(_tensors([*args, *(kwargs or {}).values()]))
        gpus = [device for device in map(device_of, given) if device.type == "cuda"]
        # torch's own derivatives make tensors out of Python's sight, and are known to be right.
        if gpus and name != "copy_" and torch._C._current_graph_task_id() == -1:
            _check(name, args, given)
        result = operation(*args, **kwargs or {})
        if gpus and name != "copy_":
            for tensor in _tensors([result]):
                _placed(tensor, gpus[0])
        return result


def _check(name, args, given):
    """The CPU may give a single number, or the indices into a tensor."""
    first = device_of(given[0])
    free = {id(index) for index in _tensors(args[1])} if name in _INDEXING else set()
    devices = {
        device_of(each) for each in given if device_of(each) != CPU or (each.ndim and id(each) not in free)
    }
    if len(devices) > 1 or (name.endswith("_") and first == CPU):
        found = ", ".join(str(device_of(each)) for each in given)
        raise RuntimeError(f"Expected all tensors to be on the same device, but {name} got {found}")


class _Move(torch.autograd.Function):
    @staticmethod
    def forward(context, tensor, device):
        context.source = device_of(tensor)
        return _placed(tensor.clone(), device)

    @staticmethod
    def backward(context, gradient):
        return _Move.apply(gradient, context.source), None


def _to(self, *args, device=None, **options):
    if args and isinstance(args[0], Tensor):
        device, args = device_of(args[0]), (args[0].dtype, *args[1:])
    elif args and not isinstance(args[0], torch.dtype):
        device, *args = args
    device = device_of(self) if device is None else _named(device)
    converted = _real_to(self, device if device.type == "meta" else CPU, *_with_type(args), **options)
    return converted if device_of(converted) == device else _Move.apply(converted, device)


def _with_type(args):
    return args if not args or args[0] is None or isinstance(args[0], torch.dtype) else (None, *args)


def _numpy(self, **options):
    if self.is_cuda:
        raise TypeError(f"can't convert {self.device} device type tensor to numpy")
    return _real_numpy(self, **options)


def _factory(make):
    @wraps(make)
    def made(*args, device=None, **options):
        if device is None or _named(device).type == "meta":
            return make(*args, **options, **{"device": device} if device else {})
        tensor = make(*args, **options, device=CPU)
        given = args and tensor is args[0]
        return tensor.to(device) if given else _placed(tensor, _named(device))

    return made


def _on_cpu(function, position=0):
    """For autocast, which must act where the numbers really are."""

    @wraps(function)
    def redirected(*args, **options):
        args = ["cpu" if index == position and each == "cuda" else each for index, each in enumerate(args)]
        return function(*args, **options | ({"device_type": "cpu"} if "device_type" in options else {}))

    return redirected


def _set_device(device):
    global _current
    _current = _named(device)


class _Workers:
    """Stands in for the process of torchrun. Forked workers keep the pretence, and need import nothing."""

    def __init__(self, command, env):
        count = int(next(word for word in command if word.startswith("--nproc")).partition("=")[2])
        fork = multiprocessing.get_context("fork")
        self._all = [
            fork.Process(target=self._work, args=(command[-1], rank, count)) for rank in range(count)
        ]

    def _work(self, folder, rank, count):
        os.environ |= {"LOCAL_RANK": str(rank), "GLOO_SOCKET_IFNAME": "lo"}
        join = dist.init_process_group
        dist.init_process_group = lambda _, **rest: join(
            "gloo", f"file://{folder}/meeting", rank=rank, world_size=count, **rest
        )
        launch.main(Path(folder))
        os._exit(0)  # forked from a pool's thread, as under Snakemake, Python would fail to join that

    def __enter__(self):
        for worker in self._all:
            worker.start()
        return self

    def wait(self):
        while running := [worker for worker in self._all if worker.exitcode is None]:
            if any(worker.exitcode for worker in self._all):
                break
            running[0].join(0.05)
        return any(worker.exitcode for worker in self._all)

    def terminate(self):
        for worker in self._all:
            worker.kill()
            worker.join()

    def __exit__(self, *_):
        pass


def _halves(hf, count):
    """What `device_map="auto"` does with a large model: its later half goes to the last GPU."""
    places, place = {}, "cuda:0"
    for name, part in hf.base_model.named_children():
        name, is_stack = f"{hf.base_model_prefix}.{name}", isinstance(part, torch.nn.ModuleList)
        for index in range(len(part)) if is_stack else ():
            place = f"cuda:{count - 1}" if index >= len(part) // 2 else place
            places[f"{name}.{index}"] = place
        places |= {} if is_stack else {name: place}
    return places | {"lm_head": "cuda:0" if hf.config.tie_word_embeddings else place}


def install(count):
    constants.HF_HUB_OFFLINE = True
    _device_constructors()  # another list that must hold the real functions
    for owner, names in [(torch, _FACTORIES + _LIKE), (Tensor, _NEW)]:
        for name in names:
            setattr(owner, name, _factory(getattr(owner, name)))
    Tensor.device = property(device_of)
    Tensor.is_cuda = property(lambda self: self.device.type == "cuda")
    Tensor.is_cpu = property(lambda self: self.device.type == "cpu")
    Tensor.to, Tensor.numpy, Tensor.cpu = _to, _numpy, lambda self: self.to(CPU)
    torch.autocast.__init__ = _on_cpu(torch.autocast.__init__, 1)
    for name in ("is_autocast_enabled", "get_autocast_dtype"):
        setattr(torch, name, _on_cpu(getattr(torch, name)))
    torch.cpu.Stream.synchronize = lambda _: None
    card = SimpleNamespace(name="a pretend GPU", total_memory=2 * 10**9, major=8, minor=0)
    vars(torch.cuda).update(
        {
            name: getattr(torch.cpu, name)
            for name in ("Stream", "Event", "current_stream", "stream", "synchronize")
        },
        is_available=lambda: True,
        is_initialized=lambda: True,
        is_current_stream_capturing=lambda: False,
        device_count=lambda: count,
        current_device=lambda: _current.index,
        set_device=_set_device,
        get_device_properties=lambda _=None: card,
        get_device_name=lambda _=None: card.name,
        mem_get_info=lambda _=None: (card.total_memory,) * 2,
        **dict.fromkeys(["max_memory_allocated", "memory_allocated", "memory_reserved"], lambda _=None: 0),
        empty_cache=lambda: None,
    )
    read = safetensors.torch.load_file
    safetensors.torch.load_file = lambda path, device="cpu", **_: {
        name: tensor.to(device) for name, tensor in read(path).items()
    }
    chosen = modeling_utils._get_device_map
    modeling_utils._get_device_map = lambda hf, given, *rest, **more: (
        _halves(hf, count) if given == "auto" else chosen(hf, given, *rest, **more)
    )
    launch.subprocess = SimpleNamespace(Popen=_Workers)
    _Rules().__enter__()


def _pretending(count, work, printed):
    with printed.open("w") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    install(count)
    work()


def on_pretend_gpus(count, work, folder):
    """All that `work` printed. It gets a process of its own, since the pretence cannot be undone."""
    printed = folder / "printed.txt"
    process = multiprocessing.get_context("forkserver").Process(
        target=_pretending, args=(count, work, printed)
    )
    process.start()
    process.join(900)
    process.kill()
    assert process.exitcode == 0, printed.read_text()[-8000:]
    return printed.read_text()
