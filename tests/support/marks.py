"""Marks that several test files share."""

import pytest

# For a test that judges measured times. The pause lets a burst of other load on the machine pass.
judges_times = pytest.mark.flaky(reruns=2, reruns_delay=10)
