"""Refreshes the traces that come with the package: `python -m rrm.pipeline.ship`.

Each answer is a real trace of today's code. Those that the cache has are not made again.
"""

import itertools

from rrm.config import params as params_file
from rrm.config.errors import UserError
from rrm.identity import answers
from rrm.identity.identities import Identities
from rrm.identity.libraries import code_digest
from rrm.pipeline.failures import exit_on_errors
from rrm.planning.grid import Planner
from rrm.planning.tuning import searches
from rrm.records import files
from rrm.upgrades import FORMAT

SCALES = ("smoke", "quick", "standard")


def ship() -> None:
    if code_digest() is None:
        raise UserError("A library is no installed release, so no other machine has this code.")
    params = params_file.load(params_file.template_dir() / "params.yaml")
    identities, configs = Identities(params.root), []
    for scale in SCALES:
        planner = Planner(params, {"scale": scale})
        configs += [config for condition in planner.conditions() for config in condition.spread]
        for search in itertools.chain(*searches(planner)):
            configs += [trial.config for trial in search.trials]
    identities.prepare(configs)
    for config in configs:
        identities.of(config)  # it raises whatever went wrong
    traced = dict(sorted(identities.cacheable.items()))
    files.write_json(answers.SHIPPED, {"format": FORMAT, "answers": traced})
    print(f"{answers.SHIPPED} has {len(traced):,} answers.")


if __name__ == "__main__":
    with exit_on_errors():
        ship()
