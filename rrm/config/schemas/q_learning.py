from rrm.config.schemas.base import AgentOptions, Count, Share


class QLearningOptions(AgentOptions):
    num_envs: Count = 16
    """Environments stepped side by side."""
    rollout: Count = 16
    """Steps of each environment between updates. With 1 of each, learning is fully online."""
    learning_rate: Share = 0.1
    """α, the step toward each target."""
    epsilon: Share = 0.1
    """Chance of a random action."""
    rows: Count = 4096
    """Distinct stacks that the table holds. Later ones share a row, and count as overflow."""
