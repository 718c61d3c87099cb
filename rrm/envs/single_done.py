"""For libraries such as Rejax, which expect the `step` of gymnax before 1.0."""

from typing import Any

from gymnax.wrappers.purerl import GymnaxWrapper


class SingleDone(GymnaxWrapper):
    """`step` returns (obs, state, reward, done, info). A truncated episode is done too."""

    def step(self, *arguments: Any, **named: Any) -> tuple[Any, ...]:
        obs, state, reward, terminated, truncated, info = self._env.step(*arguments, **named)
        return obs, state, reward, terminated | truncated, info

    def __deepcopy__(self, memo: Any) -> "SingleDone":
        """It holds nothing that changes."""
        return self
