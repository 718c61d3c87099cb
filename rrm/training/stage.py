"""One function of a program, traced and compiled when it is first needed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import jax

from rrm.config.run import Effort
from rrm.core.types import Tree
from rrm.training.compiler import compiler_options


@dataclass(frozen=True)
class Stage:
    """A function whose first argument is the traced values, with arguments of the right shapes."""

    function: Callable[..., Tree]
    arguments: tuple[Tree, ...]
    effort: Effort
    donated: tuple[int, ...] = ()

    @cached_property
    def traced(self) -> Any:
        return jax.jit(self.function, donate_argnums=self.donated).trace(*self.arguments)

    @cached_property
    def compiled(self) -> Any:
        return self.traced.lower().compile(compiler_options(self.effort))
