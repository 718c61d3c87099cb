"""`check_bonus`, on every built-in bonus."""

import pytest

from rrm.config import registry
from rrm.testing import check_bonus

SMALL = {"width": 8, "minibatches": 1}
OPTIONS = {
    "rnd": SMALL | {"keep_size": True},
    "cfn": SMALL | {"keep_size": True, "capacity": 100, "prioritised": True},
    "icm": SMALL | {"predictable": True},
    "e3b": SMALL | {"unit_features": True},
    "noveld": SMALL | {"keep_size": True},
    "deir": SMALL | {"window": 8},
    "ngu": SMALL | {"window": 8},
    "roam": {"window": 8},
    "ellipse": {"lifetime_power": 0},  # which makes it episodic. TRAIL's path has the other kind.
    "counts": {"over": "trajectories"},
}


@pytest.mark.parametrize("name", registry.BUILT_IN["bonus"])
def test_replayed_parts_earn_what_they_earned_in_the_whole(name):
    check_bonus(*registry.load_section("bonus", {"name": name} | OPTIONS.get(name, {})))
