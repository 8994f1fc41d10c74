"""llama.cpp on mock_gpu.c, a backend that queues work as a GPU does and keeps its own account."""

import re


def mock_environment(product, **settings):
    """The head of mock_gpu.c lists the settings."""
    backend = {"GGML_BACKEND_PATH": product.program("libmock_gpu.so")}
    return backend | {f"MOCK_{name.upper()}": value for name, value in settings.items()}


def accounts(log):
    """What each device says that it did."""
    return {
        device: {key: int(number) for key, number in re.findall(r"(\w+)=(\d+)", figures)}
        for device, figures in re.findall(r"^mock (\w+): (.*)$", log, re.M)
    }
