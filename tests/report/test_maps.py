import pandas as pd
from matplotlib.colors import LogNorm

from rrm.report import bonuses


def test_the_start_and_the_goal_are_marked_on_their_own_cells_of_a_walled_maze():
    places = pd.DataFrame(
        {
            "x": [2, 3, 5],
            "y": [2, 2, 4],
            "visits": [70, 8, 9],
            "starts": [1, 0, 0],
            "goals": [0, 0, 1],
        }
    )
    ax = bonuses._maps({"ppo": places}, "visits", "viridis", LogNorm(1, 70)).axes[0]
    visits = ax.images[-1].get_array()
    assert [visits[line.get_ydata()[0], line.get_xdata()[0]] for line in ax.lines] == [70, 9]
