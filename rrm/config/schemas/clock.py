"""Where release 0.1 kept the argument of `rrm.envs.clock_solver.solve`."""

from rrm.envs.clock import ClockOptions

__all__ = ["ClockOptions"]
