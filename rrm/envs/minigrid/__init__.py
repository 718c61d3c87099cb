"""MiniGrid's tasks (Chevalier-Boisvert et al., 2023), as Farama's package has them."""
