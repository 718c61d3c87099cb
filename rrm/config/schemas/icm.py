from rrm.config.schemas.base import Count, LearnedBonusOptions, Share


class ICMOptions(LearnedBonusOptions):
    features: Count = 32
    """Length of the feature vector φ(o)."""
    forward_weight: Share = 0.2
    """The forward model's share of the loss. The inverse model has the rest."""
