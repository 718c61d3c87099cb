from rrm.config.schemas.base import Count, EnvFacts, EnvOptions


class CartPoleOptions(EnvOptions):
    max_steps: Count = 600
    """Ticks after which an episode is truncated. Each pays 1 / max_steps."""

    def facts(self) -> EnvFacts:
        return EnvFacts(hidden_state=False, observation_bytes=16)
