# The claims of the paper, the poster and our own, and the rules that judge them. docs/verdicts.md
# explains the rules. Changing this file rebuilds the report and trains nothing.
format: 2
alpha: 0.05 # the chance that a claim's verdict on a task is wrong
margin: 0.1 # normalised scores that differ by less than this match
least_seeds: 5
informative: 0.3 # the lead that the oracle needs over the plain agent and the placebo, on some rung
solved: 0.5 # the final score from which a run counts as solving its task

# On each rung a score is normalised to 0 at a random policy's return, and to 1 at the exact optimum
# or the return of a maze's shortest path. These tasks have neither, so `high` is a round figure.
bounds:
  rocksample: {low: 0.16, high: 16}
  pocket-cube: &unit {low: 0, high: 1}
  unlock: *unit
  unlock-pick-up: *unit
  four-rooms: *unit
  deep-sea: *unit
  # Here `high` is the discounted return of a script that knows the layout, over 1,000 layouts.
  minigrid:DoorKey-8x8: {low: 0, high: 0.83}
  minigrid:DoorKey-16x16: {low: 0, high: 0.71}
  minigrid:UnlockPickup: {low: 0, high: 0.78}
  minigrid:KeyCorridorS3R3: {low: 0, high: 0.76}
  minigrid:KeyCorridorS4R3: {low: 0, high: 0.71}
  minigrid:MultiRoom-N4-S5: {low: 0, high: 0.54}
  minigrid:MultiRoom-N6: {low: 0, high: 0.40}

claims:
  ppo-history-beats-observations: &figure-4
    source: paper
    section: Figure 4
    wording: Under PPO, history bonuses beat the observation bonus
    compare: &area
      panels: figure-4
      measure: area
      envs: [clock, pointmaze, my-way-home]
      methods: [rnd-gru, rnd-tru]
      relation: beats
      other: rnd-fc
  ppo-history-matches-observations:
    <<: *figure-4
    wording: Under PPO, history bonuses match the observation bonus
    compare:
      <<: *area
      envs: rocksample
      methods: [rnd-gru, rnd-tru]
      relation: matches
      other: rnd-fc
  ppo-history-beats-none:
    <<: *figure-4
    wording: Under PPO, history bonuses beat no bonus
    compare:
      <<: *area
      envs: [clock, rocksample, pointmaze, my-way-home]
      methods: [rnd-gru, rnd-tru]
      relation: beats
      other: ppo
  ppo-history-beats-icm:
    <<: *figure-4
    wording: Under PPO, history bonuses beat recurrent ICM
    compare:
      <<: *area
      envs: [clock, rocksample, pointmaze, my-way-home]
      methods: [rnd-gru, rnd-tru]
      relation: beats
      other: ppo-icm
  ppo-tru-beats-gru:
    <<: *figure-4
    wording: Under PPO, the TRU beats the GRU
    compare:
      <<: *area
      envs: [clock, my-way-home]
      methods: rnd-tru
      relation: beats
      other: rnd-gru
  ppo-tru-matches-gru:
    <<: *figure-4
    wording: Under PPO, the TRU matches the GRU
    compare:
      <<: *area
      envs: pointmaze
      methods: rnd-tru
      relation: matches
      other: rnd-gru
  sac-history-beats-observations:
    <<: *figure-4
    wording: Under SAC, history bonuses beat the observation bonus
    compare:
      <<: *area
      envs: [clock, pointmaze, my-way-home]
      methods: [sac-gru, sac-tru]
      relation: beats
      other: cfn-fc
  sac-history-matches-observations:
    <<: *figure-4
    wording: Under SAC, history bonuses match the observation bonus
    compare:
      <<: *area
      envs: rocksample
      methods: [sac-gru, sac-tru]
      relation: matches
      other: cfn-fc
  sac-history-beats-none:
    <<: *figure-4
    wording: Under SAC, history bonuses beat no bonus
    compare:
      <<: *area
      envs: [clock, rocksample, pointmaze, my-way-home]
      methods: [sac-gru, sac-tru]
      relation: beats
      other: sac
  sac-history-beats-icm:
    <<: *figure-4
    wording: Under SAC, history bonuses beat recurrent ICM
    compare:
      <<: *area
      envs: [clock, rocksample, pointmaze, my-way-home]
      methods: [sac-gru, sac-tru]
      relation: beats
      other: sac-icm
  sac-tru-beats-gru:
    <<: *figure-4
    wording: Under SAC, the TRU beats the GRU
    compare:
      <<: *area
      envs: [clock, my-way-home]
      methods: sac-tru
      relation: beats
      other: sac-gru
  sac-tru-matches-gru:
    <<: *figure-4
    wording: Under SAC, the TRU matches the GRU
    compare:
      <<: *area
      envs: pointmaze
      methods: sac-tru
      relation: matches
      other: sac-gru

  ppo-trail-beats-none: &trail
    source: TRAIL
    section: Tasks that it was developed on
    wording: Under PPO, TRAIL beats no bonus
    compare: &ours {<<: *area, methods: ppo-trail, other: ppo}
  ppo-trail-beats-rnd-tru:
    <<: *trail
    wording: Under PPO, TRAIL beats RND over the TRU
    compare: {<<: *ours, other: rnd-tru}
  ppo-trail-beats-e3b:
    <<: *trail
    wording: Under PPO, TRAIL beats E3B
    compare: {<<: *ours, other: ppo-e3b}
  ppo-trail-beats-noveld:
    <<: *trail
    wording: Under PPO, TRAIL beats NovelD
    compare: {<<: *ours, other: ppo-noveld}
  ppo-trail-does-no-harm:
    <<: *trail
    wording: Under PPO, TRAIL does no harm
    compare: &harmless {<<: *ours, envs: rocksample, relation: at-least}
  sac-trail-beats-none:
    <<: *trail
    wording: Under SAC, TRAIL beats no bonus
    compare: {<<: *ours, methods: sac-trail, other: sac}
  sac-trail-beats-cfn-tru:
    <<: *trail
    wording: Under SAC, TRAIL beats CFN over the TRU
    compare: {<<: *ours, methods: sac-trail, other: sac-tru}
  sac-trail-does-no-harm:
    <<: *trail
    wording: Under SAC, TRAIL does no harm
    compare: {<<: *harmless, methods: sac-trail, other: sac}
  held-out-trail-beats-none: &unseen
    source: TRAIL
    section: Held-out tasks
    wording: On held-out tasks, TRAIL beats no bonus
    compare: &held-out
      <<: *ours
      panels: held-out
      envs: [unlock, unlock-pick-up, four-rooms, deep-sea]
  held-out-trail-beats-rnd-tru:
    <<: *unseen
    wording: On held-out tasks, TRAIL beats RND over the TRU
    compare: {<<: *held-out, other: rnd-tru}
  held-out-trail-beats-e3b:
    <<: *unseen
    wording: On held-out tasks, TRAIL beats E3B
    compare: {<<: *held-out, other: ppo-e3b}
  held-out-trail-beats-noveld:
    <<: *unseen
    wording: On held-out tasks, TRAIL beats NovelD
    compare: {<<: *held-out, other: ppo-noveld}

  roam-beats-none: &roam
    source: ROAM
    section: Held-out tasks of MiniGrid
    wording: On held-out tasks, ROAM beats no bonus
    compare: &one-setting
      panels: minigrid
      measure: area
      envs: [minigrid:KeyCorridorS3R3, minigrid:MultiRoom-N4-S5, minigrid:MultiRoom-N6]
      methods: ppo-roam
      relation: beats
      other: ppo
  roam-beats-trail:
    <<: *roam
    wording: On held-out tasks, ROAM beats TRAIL
    compare: {<<: *one-setting, other: fixed-trail}
  roam-beats-e3b:
    <<: *roam
    wording: On held-out tasks, ROAM beats E3B
    compare: {<<: *one-setting, other: fixed-e3b}
  roam-keeps-up-with-noveld:
    <<: *roam
    wording: On held-out tasks, ROAM is at least as good as NovelD
    compare: {<<: *one-setting, relation: at-least, other: fixed-noveld}
  roam-keeps-up-with-deir:
    <<: *roam
    wording: On held-out tasks, ROAM is at least as good as DEIR
    compare: {<<: *one-setting, relation: at-least, other: fixed-deir}

  observations-too-coarse: &section-3
    source: paper
    section: Section 3
    wording: "Observation counts are too coarse: they cover fewer states than state counts do"
    compare: &coverage
      panels: counts
      where: {clock: "horizon 30, modulus 61"}
      measure: coverage
      envs: clock
      methods: observations
      relation: trails
      other: states
  trajectories-too-fine:
    <<: *section-3
    wording: "Trajectory counts are too fine: they cover fewer states than state counts do"
    compare: {<<: *coverage, methods: trajectories}
  observations-too-coarse-on-7:
    <<: *section-3
    wording: "Observation counts are too coarse on the section's small Clock, of modulus 7"
    compare: &small-clock {<<: *coverage, where: {clock: "horizon 20, modulus 7"}}
  trajectories-too-fine-on-7:
    <<: *section-3
    wording: "Trajectory counts are too fine on the section's small Clock, of modulus 7"
    compare: {<<: *small-clock, methods: trajectories}

  theorem-1: &section-4
    source: paper
    section: Section 4
    wording: "Theorem 1: under any repeated unit input, even the worst, a TRU reaches z / ‖z‖"
    fact: {table: memories/inputs, column: distance, at_most: 0.001}
  theorem-1-for-short-pulls:
    <<: *section-4
    wording: Theorem 1, with the added condition ‖z‖ < 2
    fact: {table: memories/pulls, column: distance, at_most: 0.001, where: {pull: {at_most: 1.95}}}
  step-bound:
    <<: *section-4
    wording: "The step bound: any unit input, even the worst, moves a TRU's state by at most 1"
    fact: {table: memories/inputs, column: step, at_most: 1}
  step-bound-for-short-pulls:
    <<: *section-4
    wording: The step bound, with the added condition ‖z‖ ≤ √3
    fact: {table: memories/pulls, column: step, at_most: 1, where: {pull: {at_most: 1.732}}}
  order-matters:
    <<: *section-4
    wording: The order of its inputs matters to a TRU
    fact: {table: memories/summary, column: order_effect, at_least: 0.01, where: {memory: "TRU, gain 1"}}
  gru-need-not-converge:
    <<: *section-4
    wording: A fresh GRU need not converge under a repeated input, within the computation's steps
    fact: {table: memories/summary, column: settled, at_most: 0.999, rows: some, where: {memory: GRU}}

  q-passive-adaptive-matches-full: &t-maze
    source: poster
    section: T-mazes
    wording: "Q-learning, passive maze: an adaptive stack of 2 matches a frame stack of full length"
    compare: &q-passive
      panels: q-passive
      measure: greedy
      envs: tmaze
      methods: q-adaptive
      relation: matches
      other: q-frame-full
  q-passive-short-frames-fail:
    <<: *t-maze
    wording: "Q-learning, passive maze: a frame stack of 2 fails, with under half of the optimum"
    compare: {<<: *q-passive, methods: q-frame, relation: trails, other: 0.5}
  q-active-adaptive-matches-full:
    <<: *t-maze
    wording: "Q-learning, active maze: an adaptive stack of 2 matches a frame stack of full length"
    compare: &q-active {<<: *q-passive, panels: q-active}
  q-active-short-frames-fail:
    <<: *t-maze
    wording: "Q-learning, active maze: a frame stack of 2 fails, with under half of the optimum"
    compare: {<<: *q-active, methods: q-frame, relation: trails, other: 0.5}
  mlp-adaptive-matches-full:
    <<: *t-maze
    wording: "PPO with an MLP: an adaptive stack of 2 matches a frame stack of full length"
    compare: &mlp
      <<: *q-passive
      panels: ppo-passive
      where: {stack.reader: mlp}
      methods: ppo-adaptive
      other: ppo-frame-full
  mlp-short-frames-fail:
    <<: *t-maze
    wording: "PPO with an MLP: a frame stack of 2 fails, with under half of the optimum"
    compare: {<<: *mlp, methods: ppo-frame, relation: trails, other: 0.5}
  lstm-adaptive-matches-full:
    <<: *t-maze
    wording: "PPO with an LSTM: an adaptive stack of 2 matches a frame stack of full length"
    compare: &lstm
      <<: *q-passive
      panels: ppo-passive
      where: {stack.reader: lstm}
      methods: ppo-adaptive
      other: ppo-frame-full
  lstm-short-frames-fail:
    <<: *t-maze
    wording: "PPO with an LSTM: a frame stack of 2 fails, with under half of the optimum"
    compare: {<<: *lstm, methods: ppo-frame, relation: trails, other: 0.5}
  transformer-adaptive-matches-full:
    <<: *t-maze
    wording: "PPO with a Transformer: an adaptive stack of 2 matches a frame stack of full length"
    compare: &transformer
      <<: *q-passive
      panels: ppo-passive
      where: {stack.reader: transformer}
      methods: ppo-adaptive
      other: ppo-frame-full
  transformer-short-frames-fail:
    <<: *t-maze
    wording: "PPO with a Transformer: a frame stack of 2 fails, with under half of the optimum"
    compare: {<<: *transformer, methods: ppo-frame, relation: trails, other: 0.5}
  fixed-adaptive-matches-full:
    <<: *t-maze
    wording: "PPO on fixed lengths: an adaptive stack of 2 matches a frame stack of full length"
    compare: &fixed
      <<: *q-passive
      panels: ppo-fixed
      methods: ppo-adaptive
      other: ppo-frame-full
  fixed-short-frames-fail:
    <<: *t-maze
    wording: "PPO on fixed lengths: a frame stack of 2 fails, with under half of the optimum"
    compare: {<<: *fixed, methods: ppo-frame, relation: trails, other: 0.5}
  q-carries-over:
    <<: *t-maze
    wording: "Q-learning: an adaptive stack stays optimal on mazes 8 times as long as it trained on"
    compare: &longer {<<: *q-passive, panels: q-longer, measure: longest, relation: at-least, other: 1}
  ppo-carries-over:
    <<: *t-maze
    wording: "PPO: an adaptive stack stays optimal on mazes 8 times as long as it trained on"
    compare: {<<: *longer, panels: ppo-longer, methods: ppo-adaptive}
  equal-sizes:
    source: poster
    section: CartPole and cube
    wording: At equal size, an adaptive stack is at least as good as a frame stack
    compare:
      panels: [cartpoles, cube]
      measure: final
      envs: [cartpole-position, cartpole-velocity, pocket-cube]
      methods: ppo-adaptive
      relation: at-least
      other: ppo-frame

  q-adaptive-learns-as-fast: &stacks
    source: ours
    section: Stacks
    wording: "Online Q-learning: an adaptive stack of 2 learns at least as fast as a frame stack of full length"
    compare: {<<: *q-passive, panels: q-online, measure: area, relation: at-least}
  stack-history-beats-none:
    <<: *stacks
    wording: "Active maze: an adaptive stack does better with RND over the TRU than with no bonus"
    compare: &joined
      panels: active-exploration
      where: {env.length: 8} # at 12 even the oracle mostly fails
      measure: final
      envs: tmaze
      methods: adaptive-rnd-tru
      relation: beats
      other: ppo-adaptive
  stack-history-beats-observations:
    <<: *stacks
    wording: "Active maze: an adaptive stack does better with RND over the TRU than over observations"
    compare: {<<: *joined, other: adaptive-rnd-fc}
  stack-trail-beats-none:
    <<: *stacks
    wording: "Active maze: an adaptive stack does better with TRAIL than with no bonus"
    compare: {<<: *joined, methods: adaptive-trail}

  compute-grows: &cost
    source: poster
    section: Table
    wording: Compute grows with the stack at least by the table's power, to the nearest whole one
    fact: &powers
      table: stack-cost/exponents
      column: excess
      at_least: -0.5
      where: {unit: flops, from_size: {at_least: 1000}}
  memory-grows:
    <<: *cost
    wording: Memory grows with the stack at least by the table's power, to the nearest whole one
    fact: {<<: *powers, where: {unit: bytes, from_size: {at_least: 1000}}}
  kappa-is-2: &exact
    source: poster
    section: Theory
    wording: On T-mazes, κ is 2
    fact: {table: stack-theory/mazes, column: kappa, at_least: 2, at_most: 2}
  remark-1:
    <<: *exact
    wording: "Remark 1: an optimal adaptive policy's values can differ from the true ones"
    fact: {table: stack-theory/mazes, column: largest_value_error, at_least: 1e-6, rows: some}
  blurred-value:
    <<: *exact
    wording: Three corridor cells that share a stack are worth (γ + γ² + γ³) / 3
    fact: {table: stack-theory/example, column: error, at_most: 1e-6}
  converges-passive:
    <<: *exact
    wording: "Theorem 1, passive maze: a learner on unbiased returns that always finds the optimum
      with full frames also does with κ slots"
    fact: &converges
      table: stack-theory/mazes
      column: optimal_with_kappa
      at_least: 1
      where: {maze: passive, optimal_with_frames: {at_least: 1}}
  converges-active:
    <<: *exact
    wording: "Theorem 1, active maze: a learner on unbiased returns that always finds the optimum
      with full frames also does with κ slots"
    fact: {<<: *converges, where: {maze: active, optimal_with_frames: {at_least: 1}}}
