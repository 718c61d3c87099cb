"""Our MiniGrid, against Farama's package."""

from functools import cache

import gymnasium
import jax
import minigrid  # noqa: F401 (it registers the ids)
import numpy as np
import pytest
from scipy import stats

from rrm.config import params, registry
from rrm.config.claims import load_claims
from rrm.config.errors import UserError
from rrm.envs import make
from rrm.envs.minigrid import tiles
from rrm.envs.minigrid.ids import IDS
from rrm.envs.minigrid.task import MiniGridState
from rrm.pictures.frame import panels
from rrm.pictures.minigrid import PAINTS, SHADOW
from rrm.planning.grid import Planner
from rrm.training.experiment import seed_key
from tests.builders import computed, same, wander
from tests.minigrid_solver import winning_actions
from tests.studies_on_disk import CHECKOUT

FAMILIES = [
    "DoorKey-8x8",
    "Unlock",
    "UnlockPickup",
    "FourRooms",
    "MultiRoom-N6",
    "KeyCorridorS4R3",
    "MemoryS13Random",
]
MOST_STEPS = 120  # in place of the usual limits, so that episodes are truncated too


def theirs(name, **options):
    version = "" if name.endswith("-v1") else "-v0"
    return gymnasium.make(f"MiniGrid-{name}{version}", **options).unwrapped


def layout_of(env, seed):
    env.reset(seed=seed)
    return env.grid.encode(), np.array(env.agent_pos), env.agent_dir


def stacked(rows):
    return tuple(map(np.array, zip(*rows, strict=True)))


def padded(actions, length):
    return np.pad(np.array(actions, int), (0, length - len(actions)))


def played(task, layouts, actions):
    """Return the observations, rewards, terminations and truncations, each [episode, step]."""
    limits = task.default_params

    def step(state, action):
        obs, state, reward, terminated, _ = task.step_env(None, state, action, limits)
        return state, (obs, reward, terminated, task.is_truncated(state, limits))

    def play(layout, actions):
        first = MiniGridState.first(*layout)
        return task.view(first), jax.lax.scan(step, first, actions)[1]

    return computed(jax.vmap(play), layouts, actions)


@cache
def our_layouts(name):
    task, _ = make(f"minigrid:{name}")
    states = computed(jax.vmap(task.begin), jax.random.split(seed_key(0), 1000))
    return states.grid, states.position, states.heading


@pytest.mark.parametrize(
    ("name", "view"), [*((name, 7) for name in FAMILIES), ("KeyCorridorS3R3", 3)]
)
def test_every_step_is_the_packages(name, view):
    env, random = theirs(name, max_steps=MOST_STEPS, agent_view_size=view), np.random.default_rng(0)
    layouts, scripts, firsts, episodes = [], [], [], []
    for seed, scripted in np.ndindex(100, 2):
        layout = layout_of(env, seed)
        script = winning_actions(*layout) if scripted else []
        if seed % 3 == 0:  # go astray near the end, with a key in hand or a door open
            script = script[: -1 - seed % 4]
        script = [*script, *random.integers(7, size=MOST_STEPS)][:MOST_STEPS]
        layouts.append(layout), scripts.append(script), firsts.append(env.gen_obs()["image"])
        steps = []
        while not (steps and any(steps[-1][2:])):
            obs, reward, terminated, truncated, _ = env.step(script[len(steps)])
            steps.append((obs["image"], reward, terminated, truncated))
        episodes.append(stacked(steps))

    task, _ = make(f"minigrid:{name}", max_steps=MOST_STEPS, view_size=view)
    our_firsts, ours = played(task, stacked(layouts), np.array(scripts))
    np.testing.assert_array_equal(our_firsts, firsts)
    for number, (obs, reward, *endings) in enumerate(episodes):
        our_obs, our_reward, *our_endings = (x[number, : len(obs)] for x in ours)
        np.testing.assert_array_equal(our_obs, obs)
        np.testing.assert_allclose(our_reward, reward, atol=1e-6)
        np.testing.assert_array_equal(our_endings, endings)
    assert sum(reward[-1] > 0 for _, reward, _, _ in episodes) >= 60
    assert sum(truncated[-1] for *_, truncated in episodes) >= 20


@pytest.mark.parametrize("name", [*FAMILIES, "KeyCorridorS3R3", "MultiRoom-N4-S5"])
def test_our_layouts_are_won_in_time(name):
    layouts, (task, limits) = our_layouts(name), make(f"minigrid:{name}")
    scripts = [winning_actions(*layout) for layout in zip(*layouts, strict=True)]
    lengths = np.array([len(script) for script in scripts])
    actions = np.array([padded(script, lengths.max()) for script in scripts])
    _, rewards, terminated, _ = played(task, layouts, actions)[1]
    assert lengths.max() <= limits.max_steps_in_episode
    np.testing.assert_array_equal(terminated.argmax(1), lengths - 1)
    assert np.all(rewards[np.arange(len(lengths)), lengths - 1] > 0)
    if bounds := load_claims(CHECKOUT).bounds.get(f"minigrid:{name}"):
        discounts = task.options.gamma ** (lengths - 1)
        walked = np.mean(discounts * rewards[np.arange(len(lengths)), lengths - 1])
        assert bounds.high == pytest.approx(walked, abs=0.005)


def features(grids, positions, headings):
    """Return counts and places by name, each with a value for every layout."""
    found = {"heading": headings, "x": positions[:, 0], "y": positions[:, 1]}
    x, y = np.indices(grids.shape[1:3])
    for index, value in tiles.PLANES:
        marked = grids[..., index] == value
        for name, weight in {"count": 1, "x": x, "y": y, "xy": x * y}.items():
            found[index, value, name] = np.sum(marked * weight, (1, 2))
        distance = abs(x - positions[:, :1, None]) + abs(y - positions[:, 1:, None])
        found[index, value, "nearest"] = np.where(marked, distance, 99).min((1, 2))
    ahead = positions + tiles.HEADINGS[headings]
    return found | {"faces": grids[np.arange(len(grids)), *ahead.T, 0]}


@pytest.mark.parametrize("name", FAMILIES)
def test_layouts_are_drawn_as_the_packages_are(name):
    env, ours = theirs(name), features(*our_layouts(name))
    reference = features(*stacked(layout_of(env, seed) for seed in range(1000)))
    p_values = {x: stats.ks_2samp(ours[x], reference[x], method="asymp").pvalue for x in ours}
    assert not {x: p for x, p in p_values.items() if p < 1e-4}


@pytest.mark.filterwarnings("ignore:.*out of date")
def test_each_id_has_the_packages_size_and_limit():
    for name in IDS:
        env, (task, limits) = theirs(name), make(f"minigrid:{name}")
        assert (task.shape, limits.max_steps_in_episode) == ((env.width, env.height), env.max_steps)
        assert getattr(task.options, "room_size", None) in (
            getattr(env, "maxRoomSize", getattr(env, "room_size", None)),
            10 * (name == "FourRooms"),
        )


def test_one_hot_tiles_lose_nothing():
    grids = [our_layouts(name)[0].reshape(-1, 3)[:50_000] for name in FAMILIES]
    unseen, open_door = (0, 0, 0), (tiles.DOOR, tiles.RED, tiles.OPEN)
    distinct = np.unique(np.concatenate([*grids, [unseen, open_door]]), axis=0)
    assert len(np.unique(computed(tiles.one_hot, distinct), axis=0)) == len(distinct) > 30


def test_restarting_copies_in_turn_changes_no_episode():
    task, _ = make("minigrid:DoorKey-5x5")
    in_turn = wander(task, 300, 32)
    task.slow_to_begin = False
    assert same(in_turn, wander(task, 300, 32))
    assert in_turn[0].reward.any()  # so that the copies fall out of step


def test_the_hidden_state_tells_cells_loads_and_locks_apart():
    task, _ = make("minigrid:UnlockPickup")
    locked = MiniGridState.first(*(x[0] for x in our_layouts("UnlockPickup")))
    states = [
        locked.replace(position=np.array(cell), carried=np.array([kind, 0, 0]), grid=grid)
        for cell in np.ndindex(task.shape)
        for kind in (tiles.EMPTY, tiles.KEY, tiles.BOX)
        for grid in (locked.grid, locked.grid * np.array([1, 1, 0], np.uint8))
    ]
    hidden = computed(jax.vmap(task.hidden_state), jax.tree.map(lambda *x: np.stack(x), *states))
    assert sorted(hidden) == list(range(task.num_hidden_states))


def test_the_pictures_show_shadows_and_the_key_in_hand():
    task, _ = make("minigrid:DoorKey-8x8")
    grid = layout_of(theirs("DoorKey-8x8"), 0)[0]
    facing_the_wall = MiniGridState.first(grid, np.array([1, 3]), 2)
    holding = facing_the_wall.replace(carried=np.uint8([tiles.KEY, tiles.RED, 0]))
    for state, shown in ((facing_the_wall, False), (holding, True)):
        world, view = (
            {f"#{r:02X}{g:02X}{b:02X}" for _, (r, g, b) in picture.getcolors()}
            for picture in panels(task, state, None).values()
        )
        assert (SHADOW in view, SHADOW in world) == (True, False)
        assert (PAINTS[tiles.GREEN] in view, PAINTS[tiles.GREEN] in world) == (False, True)
        assert (PAINTS[tiles.RED] in view) == (PAINTS[tiles.RED] in world) == shown


def test_the_packages_own_spelling_of_an_id_is_the_same_task():
    study, name = params.load(CHECKOUT / "params.yaml"), "minigrid:MiniGrid-DoorKey-8x8-v0"
    assert registry.find("env", name) == "minigrid:DoorKey-8x8"
    assert Planner(study, {"envs": name}).tasks == ["minigrid:DoorKey-8x8"]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("DoorKey-8X8", {}, "DoorKey-8x8"),
        ("MemoryS7", {"size": 8}, "size.*odd"),
        ("Unlock", {"room_size": 3}, "room_size"),
        ("DoorKey-8x8", {"size": 4}, "size"),
        ("FourRooms", {"view_size": 4}, "view_size"),
    ],
)
def test_what_cannot_be_laid_out_is_refused(name, options, message):
    with pytest.raises(UserError, match=message):
        make(f"minigrid:{name}", **options)


def test_a_scales_settings_for_the_suite_reach_every_id_and_yield_to_its_own():
    planner = Planner(params.load(CHECKOUT / "params.yaml"), {"scale": "standard"})
    listed, other = (planner.config(f"minigrid:{x}", "ppo") for x in ("DoorKey-8x8", "MemoryS7"))
    assert listed.env["tiles"] == other.env["tiles"] == "one-hot"
    assert (listed.steps, other.steps) == (500_000, 1_000_000)
    assert planner.config("clock", "ppo").agent["width"] < other.agent["width"]
