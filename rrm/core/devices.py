"""Where the program that is being traced will run."""

import jax


def on_cpu() -> bool:
    """Once CUDA has loaded, JAX's default backend is the GPU even for work placed on the CPU."""
    placed = jax.config.values["jax_default_device"]
    return (getattr(placed, "platform", placed) or jax.default_backend()) == "cpu"
