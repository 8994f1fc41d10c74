"""The lint step refuses an include that crosses the layers."""

from pathlib import Path

import pytest

from support.product import execute

CHECK = Path(__file__).parents[2] / "tools/check-layers"


@pytest.mark.parametrize(
    ("file", "header", "is_allowed"),
    [
        ("engine/analysis/a.c", "engine/model/run.h", True),
        ("engine/model/a.c", "engine/analysis/totals.h", False),
        ("engine/output/a.c", "daemon/store.h", False),
        ("engine/base/a.c", "engine/base/../output/formats.h", False),
        ("drivers/ggml/a.c", "lib/graph/sampler.h", True),
        ("drivers/ggml/a.c", "drivers/opencl/queue.h", False),
        ("lib/a.c", "engine/base/heap.h", False),
        ("cli/run/a.c", "daemon/service.h", True),
        ("cli/a.c", "daemon/service.h", False),
    ],
)
def test_include_is_judged_by_the_order_of_the_layers(tmp_path, file, header, is_allowed):
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).write_text(f'#include "{header}"\n')
    result = execute(CHECK, tmp_path)
    assert (result.returncode == 0, file in result.stdout) == (is_allowed, not is_allowed)
