"""This module refuses those of JAX's global flags under which a program can't train."""

import jax

from rrm.config.errors import UserError

_TRANSFERS = ("disallow", "disallow_explicit")
# By flag, the values that are refused, and why.
REFUSED: dict[str, tuple[tuple[object, ...], str]] = {
    "jax_enable_x64": ((True,), "train in 32 bits"),
    "jax_numpy_dtype_promotion": (("strict",), "mix booleans, integers and floats"),
    "jax_numpy_rank_promotion": (("raise",), "broadcast between ranks"),
    "jax_debug_key_reuse": ((True,), "reuse keys where only shapes matter"),
    "jax_disable_jit": ((True,), "are compiled whole"),
    "jax_no_tracing": ((True,), "are traced"),
    "jax_no_execution": ((True,), "are run"),
    "jax_transfer_guard": (_TRANSFERS, "take arrays from the host"),
    "jax_transfer_guard_host_to_device": (_TRANSFERS, "take arrays from the host"),
    "jax_transfer_guard_device_to_device": (_TRANSFERS, "move arrays between devices"),
    "jax_transfer_guard_device_to_host": (_TRANSFERS, "hand arrays to the host"),
    "jax_error_checking_behavior_nan": (("raise",), "can't hold JAX's error state"),
    "jax_error_checking_behavior_divide": (("raise",), "can't hold JAX's error state"),
}


def check_jax_flags() -> None:
    """A variable, the calling program or a component's file may have set one."""
    values = jax.config.values
    for flag, (refused, reason) in REFUSED.items():
        value = values.get(flag)
        value = getattr(value, "value", value)  # some are enums
        if value in refused:
            raise UserError(
                f"JAX's flag {flag} is {value}, and rrm's programs {reason}. "
                f"Unset {flag.upper()}, or remove the call that sets the flag."
            )
