"""Whether a published plan is still today's, answered without tracing its programs again."""

from dataclasses import replace
from pathlib import Path

from rrm.config.params import Params
from rrm.planning.identity import Identities
from rrm.planning.probe import Probe
from rrm.planning.tuning import outdated
from rrm.records.hashing import package_versions
from rrm.records.plan import Audit, Plan


def audited(params: Params, plan: Plan) -> Plan:
    identities = Identities(params.root)
    for runs in plan.conditions:
        identities.program(runs[0].config)
    old = outdated(params, plan.own_choices)
    return replace(plan, audit=Audit(identities.probe.own_files(), package_versions(), sorted(old)))


def changed_since(root: Path, audit: Audit) -> list[str]:
    """The packages and files that may now give a run another hash."""
    probe, versions = Probe(root), package_versions()
    packages = [name for name, version in audit.packages.items() if versions.get(name) != version]
    return packages + [name for name, x in audit.files.items() if probe.checksum(name) != x]
