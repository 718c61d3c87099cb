import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rrm
from rrm.config import registry
from rrm.memories.gru import gru_unroll
from rrm.testing import check_memory
from tests.builders import assert_close


def build(name, **options):
    memory, options = registry.load_section("memory", {"name": name} | options)
    return memory(options)


@pytest.mark.parametrize("name", registry.BUILT_IN["memory"])
def test_every_memory_keeps_the_contract(name):
    check_memory(build(name, size=9))


def test_tru_step_by_hand():
    stepped = rrm.memories.tru_step(np.array([1.0, 0, 0]), np.array([5.0, 2, 2]))
    assert_close(stepped, np.array([1, 2, 2]) / 3)


@given(st.floats(0.05, 3.1), st.floats(0.1, 5))
def test_the_tru_turns_toward_z_by_the_known_angle(angle, pull):
    h = np.array([np.cos(angle), np.sin(angle)])
    stepped = rrm.memories.tru_step(h, np.array([pull, 0]))
    expected = angle - np.arctan(pull * np.sin(angle))
    assert_close(stepped, np.array([np.cos(expected), np.sin(expected)]))
    assert np.linalg.norm(stepped - h) < 2**0.5


def test_tru_columns_and_first_state_have_unit_norm():
    tru = build("tru", size=16, gain=0.25)
    params = tru.init(jax.random.key(0), 5)
    assert_close(jnp.linalg.norm(tru.project(params, jnp.eye(5)), axis=1), np.full(5, 0.25))
    assert_close(jnp.linalg.norm(tru.output(tru.initial_state(params))), 4.0)


def test_a_trace_is_an_exponential_average():
    trace = build("trace", size=1, decay=0.5)
    inputs, starts = jnp.array([8.0, 0, 4]).reshape(3, 1, 1), jnp.array([[True], [False], [False]])
    states = trace.unroll(jnp.ones((1, 1)), jnp.full((1, 1), 99.0), inputs, starts)
    assert states.ravel().tolist() == [4, 2, 3]


def test_the_frozen_gru_has_orthogonal_gates():
    kernel = build("gru", size=6).init(jax.random.key(0), 3)["recurrent"]
    for gate in jnp.split(kernel, 3, axis=1):
        assert_close(gate.T @ gate, np.eye(6))


def test_the_gru_and_its_hand_written_gradient_equal_flax_under_autodiff():
    import flax.linen as nn

    size, random = 5, np.random.RandomState(0)
    kernel, first = random.normal(size=(size, 3 * size)), random.normal(size=(3, size))
    projected, weights = random.normal(size=(7, 3, 3 * size)), random.normal(size=(7, 3, size))
    starts = random.rand(7, 3) < 0.3

    def reference(kernel, h, projected):
        params, states = {}, []
        for index, gate in enumerate("rzn"):
            part = slice(index * size, (index + 1) * size)
            params[f"i{gate}"] = {"kernel": jnp.eye(3 * size)[:, part], "bias": jnp.zeros(size)}
            params[f"h{gate}"] = {"kernel": kernel[:, part]}
        params["hn"]["bias"] = jnp.zeros(size)
        for x, start in zip(projected, starts, strict=True):
            h, _ = nn.GRUCell(size).apply({"params": params}, h * ~start[:, None], x)
            states.append(h)
        return jnp.sum(jnp.stack(states) * weights)

    def ours(kernel, h, projected):
        return jnp.sum(gru_unroll(kernel, h, projected, jnp.asarray(starts)) * weights)

    found, expected = (
        jax.jit(jax.value_and_grad(f, (0, 1, 2)))(kernel, first, projected)
        for f in (ours, reference)
    )
    assert_close(found, expected)
