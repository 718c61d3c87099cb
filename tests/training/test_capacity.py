import jax
import pytest

import rrm
from rrm.config.errors import UserError
from rrm.core.devices import on_cpu
from rrm.identity.identities import Identities
from rrm.training import capacity
from rrm.training.program import Program
from tests.builders import make_config

GIB = 2**30


@pytest.mark.parametrize(
    ("membership", "file"),
    [
        ("0::/slurm/job/step", "slurm/job/memory.max"),
        ("4:memory:/job", "memory/job/memory.limit_in_bytes"),
    ],
)
def test_the_limit_of_an_enclosing_control_group_counts(tmp_path, membership, file):
    written = {"proc/self/cgroup": membership, f"sys/fs/cgroup/{file}": "12345\n"}
    for name, text in (written | {"sys/fs/cgroup/slurm/job/step/memory.max": "max"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert capacity.host_memory(tmp_path) == (12345, "this job's control group allows")


@pytest.mark.parametrize("variable", ["SLURM_MEM_PER_NODE", "RRM_MEMORY_MB"])
def test_a_slurm_jobs_limit_is_named_with_what_to_lower(monkeypatch, variable):
    monkeypatch.setenv(variable, "2048")
    config = make_config("clock", ("sac", {"capacity": 10**7}))
    capacity.check_fits(config, GIB // 2)
    with pytest.raises(UserError, match=r"mem_mb allows 2.0 GiB.*agent.capacity \(10,000,000\)"):
        capacity.check_fits(config, GIB)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("memory.size=1e7", r"needs at least .* lower memory.size \(10,000,000\)"),
        ("agent.num_envs=1e8", "agent.num_envs: should be less than or equal to 1048576"),
        ("steps=1e16", "steps: should be less than or equal to 1000000000000"),
    ],
)
def test_a_size_past_a_limit_is_refused_in_one_line(study, monkeypatch, change, message):
    monkeypatch.setattr(capacity, "host_memory", lambda: (4 * GIB, "ulimit allows"))
    with pytest.raises(UserError, match=message):
        rrm.train("clock", "rnd-tru", set=[change])


def test_five_replays_of_six_gib_share_a_card_and_more_take_turns(monkeypatch):
    monkeypatch.setattr(capacity, "host_memory", lambda: (128 * GIB, ""))
    # JAX takes three quarters of an 80 GiB card, of which 54 are usable. One more is in transit.
    assert capacity.most_side_by_side(6 * GIB, 6 * GIB, 60 * GIB) == 8
    monkeypatch.setattr(capacity, "host_memory", lambda: (16 * GIB, ""))
    assert capacity.most_side_by_side(6 * GIB, 6 * GIB, 60 * GIB) == 2


def test_a_rollouts_arrays_count_before_anything_is_compiled():
    program = Program(make_config("clock", ("ppo", {"num_envs": 8, "rollout": 2**22, "width": 8})))
    # The GRU's three gates, for one of four minibatches, in float32.
    assert program.least_bytes >= 2**22 * 2 * 3 * 8 * 4 > 1000 * program.state_bytes


def test_on_a_gpu_the_limit_is_jaxs_pool_and_not_the_card():
    config, pool = make_config("clock", "sac"), 60 * GIB  # of an 80 GiB card
    capacity.check_fits(config, 53 * GIB, pool)
    with pytest.raises(UserError, match=r"pool on the GPU has 60.0 GiB.*75%.*XLA_CLIENT_MEM_FRAC"):
        capacity.check_fits(config, 55 * GIB, pool)


def test_a_table_takes_no_gpu(tmp_path):
    configs = (make_config("tmaze", agent, stack="frame") for agent in ("q", "ppo"))
    assert [Identities(tmp_path).of(config).uses_gpu for config in configs] == [False, True]


def test_work_placed_on_the_cpu_takes_its_paths_beside_a_gpu(monkeypatch):
    monkeypatch.setattr(jax, "default_backend", lambda: "gpu")
    assert not on_cpu()
    with jax.default_device(jax.devices("cpu")[0]):
        assert on_cpu()
