"""The names of what a program sums, and the curve columns that the host makes of them."""

PER_EPISODE = ("return", "discounted_return", "episode_length", "episode_coverage")
BEGUN, CARRIED = "begun", "carried/"  # sums that are kept for each environment


def means(sums: dict[str, float]) -> dict[str, float]:
    """Turn sums from `Tally.add` into curve columns. A mean over nothing is NaN."""

    def per(name: str, count: str) -> float:
        return sums[name] / sums[count] if sums[count] else float("nan")

    row = {
        "episodes": int(sums["episodes"]),
        "reward_per_step": per("reward_per_step", "transitions"),
    }
    row |= {name: per(name, "episodes") for name in PER_EPISODE if name in sums}
    for name in sorted(sums):
        kind, _, column = name.partition("/")
        if column:
            row[column] = per(name, "decisions" if kind == "diagnostic" else "updates")
    return row
