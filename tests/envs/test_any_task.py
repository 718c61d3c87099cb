"""Tasks as other people write them."""

import gymnax
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from gymnasium import spaces as gymnasium_spaces
from gymnax.environments import spaces
from gymnax.environments.environment import Environment

from rrm.config.schemas.base import EnvOptions
from rrm.envs import FrameStack
from rrm.envs.factory import trainable
from rrm.envs.foreign import as_task
from rrm.envs.task import Task
from rrm.testing import CheckError, check_env
from rrm.training import storage
from rrm.training.program import Program
from tests.builders import TINY_AGENTS, compiled, finish, make_config, same, trained, wander

KEY = jax.random.key(0)
BIT = spaces.Discrete(2)


class Drawn(Task):
    """Its state is a dict with a key and no time. It pays for the action (1, 2)."""

    seen, done = spaces.Box(0.0, 1.0, (2,)), spaces.Tuple([BIT, spaces.Discrete(3)])

    class Options(EnvOptions):
        max_steps: int = 5

    def begin(self, key):
        return {"key": key}

    def advance(self, key, state, action):
        wanted = zip(jax.tree.leaves(action), (1, 2), strict=False)
        won = jnp.all(jnp.array([jnp.all(x == y) for x, y in wanted]))
        return {"key": jax.random.fold_in(state["key"], 1)}, won, jnp.bool_(False)

    def view(self, state):
        return self.seen.sample(state["key"])

    def observation_space(self, params):
        return self.seen

    def action_space(self, params):
        return self.done


def drawn(**members):
    return type("Drawn", (Drawn,), members)


def config_of(task, agent, options=None, **others):
    globals()["Latest"] = task
    return make_config(
        f"{__name__}:Latest", (agent, TINY_AGENTS[agent] | (options or {})), **others
    )


def box(shape, dtype):
    return spaces.Box(0, 2, shape, dtype)


def pushes(*shape):
    return spaces.Box(-2.0, 3.0, shape)


ONE_CHOICE = spaces.Discrete(1)
NESTED = spaces.Dict(
    {
        "c": spaces.Tuple([ONE_CHOICE, box((), jnp.uint8)]),
        "a": spaces.Dict({"b": box((2, 1), jnp.bool_)}),
    }
)


@pytest.mark.parametrize(
    ("seen", "done", "agent"),
    [
        (spaces.Discrete(4), ONE_CHOICE, "sac"),
        (NESTED, spaces.Tuple([spaces.Tuple([BIT, ONE_CHOICE]), spaces.Discrete(3)]), "ppo"),
        (box((), jnp.float32), pushes(), "ppo"),
        (box((3,), jnp.bool_), spaces.Tuple([BIT]), "sac"),
        (box((2, 3), jnp.int32), pushes(1, 3, 2), "ppo"),
        (box((2, 3, 1), jnp.uint8), pushes(), "sac"),
        (box((1, 2, 3, 2), jnp.float16), pushes(2, 2), "sac"),
    ],
)
def test_any_spaces_make_a_program(seen, done, agent):
    task = drawn(seen=seen, done=done)
    check_env(task, steps=8)
    program = Program(config_of(task, agent, bonus="rnd", memory=("tru", {"size": 4})))
    assert program.chunk.traced.out_info[0] == program.state_shapes


def test_a_nested_observation_is_flattened_in_its_spaces_order():
    space = {"b": spaces.Discrete(3), "a": spaces.Tuple([spaces.Box(0, 255, (2,), jnp.uint8), BIT])}
    obs = {"a": (jnp.uint8([51, 255]), 0), "b": 2}
    task = drawn(seen=spaces.Dict(space), view=lambda self, state: obs)
    found = trainable(task(task.Options())).reset(KEY)[0]
    np.testing.assert_allclose(found, [0, 0, 1, 0.2, 1, 1, 0], rtol=1e-6)


def test_such_a_task_is_learned_and_resumes_to_the_same_bytes(tmp_path):
    task = drawn(seen=spaces.Dict({"cell": spaces.Discrete(4), "rest": spaces.Tuple([Drawn.seen])}))
    whole = trained(config_of(task, "ppo", {"learning_rate": 0.02}, steps=6000))
    assert whole.final()["return"] > 4  # of 5, where chance earns 5/6

    broken, again = (type(whole)(whole.config, whole.program) for _ in range(2))
    broken.start(), again.start(), broken.advance(1)
    storage.save_checkpoint(tmp_path / "saved.npz", broken, {"hash": "h"})
    storage.load_checkpoint(tmp_path / "saved.npz", again, "h")
    assert same(finish(again).state, whole.state)


class Plain(Environment):
    default_params = gymnax.EnvParams(max_steps_in_episode=3)

    def reset_env(self, key, params):
        return {"bit": jnp.int32(1)}, (key, 0)

    def step_env(self, key, state, action, params):
        return {"bit": action}, (key, 0.5), 0.0, False, {}

    def action_space(self, params):
        return BIT

    def observation_space(self, params):
        return spaces.Dict({"bit": BIT})


def test_a_plain_gymnax_environment_may_be_such_a_task_too():
    check_env(as_task(Plain()), steps=8)
    arrivals = wander(trainable(as_task(Plain())), 8)[0]
    assert np.flatnonzero(arrivals.last[:, 0]).tolist() == [3, 7]
    assert (arrivals.obs.argmax(-1) == np.where(arrivals.start, 1, arrivals.prev_action)).all()
    assert FrameStack(Plain(), 2).reset(KEY)[0].tolist() == [[0, 1], [0, 1]]


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"done": spaces.Box(-jnp.inf, jnp.inf, (1,))}, "bounds run from -inf to inf"),
        ({"done": spaces.Box(-3e38, 3e38, (1,))}, "needs finite bounds"),
        ({"done": spaces.Box(1.0, -1.0, (1,))}, "low ≤ high"),
        ({"done": spaces.Discrete(0)}, "a Discrete of 1 choice or more"),
        ({"done": spaces.Dict({"a": BIT})}, "not Dict"),
        ({"done": spaces.Tuple([Drawn.seen, BIT])}, "Tuple of such Discretes"),
        ({"done": spaces.Tuple([BIT] * 17)}, "131,072 choices. The limit"),
        ({"done": gymnasium_spaces.Discrete(2)}, "must be a gymnax Box"),
        (
            {"seen": spaces.Tuple([gymnasium_spaces.Text(2)])},
            r"observation\[0\] must be .* not Text",
        ),
        ({"seen": spaces.Dict({})}, "observation_space is empty"),
        ({"seen": spaces.Dict({"a": BIT}), "view": lambda *_: {"b": 0}}, r"\['a'\], and view"),
        ({"seen": BIT, "view": lambda *_: jnp.zeros(2)}, r"has shape \(2,\)"),
        ({"seen": BIT, "view": lambda *_: 2}, "a Discrete's below its n"),
        ({"view": lambda *_: {"a": 0.0}}, "observation_space is a Box"),
    ],
)
def test_what_cannot_train_is_refused_in_one_line(members, message):
    with pytest.raises(CheckError, match=message) as caught:
        check_env(drawn(**members), steps=4)
    assert "\n" not in str(caught.value)


def test_unbounded_actions_are_refused_without_the_check_too():
    with pytest.raises(ValueError, match="finite bounds"):
        compiled(config_of(drawn(done=spaces.Box(0.0, jnp.inf, (1,))), "ppo"))
