"""The software and hardware behind a result, with nothing that names a person or a machine."""

import platform
import sys
from importlib.metadata import version

from texbench.device import current_device

type Hardware = dict[str, str | int]

_LIBRARIES = {
    "numpy": "numpy",
    "scipy": "scipy",
    "sklearn": "scikit-learn",
    "numba": "numba",
    "PIL": "pillow",
}


def versions() -> dict[str, str]:
    in_use = {
        name: sys.modules[module].__version__ for module, name in _LIBRARIES.items() if module in sys.modules
    }
    return {"python": platform.python_version(), "texbench": version("texbench"), **in_use}


def hardware(jobs: int, *, on_cluster: bool = False) -> Hardware:
    from llvmlite.binding import get_host_cpu_name

    if on_cluster:
        # The work was not done on this machine, so its time must not stand beside this machine's.
        return {"device": "cluster", "jobs": jobs}
    return {
        "system": platform.system(),
        "machine": platform.machine(),
        "cpu": get_host_cpu_name(),
        "jobs": jobs,
        "device": current_device(),
    }
