# Everything that the workflow trains. docs/configuration.md explains this file, and
# `rrm list NAME` shows a component's options. Editing a value retrains only the runs that use it.
# No mapping here has an alias, since `dvc exp run -S` can't set a value under one.
format: 2

# The scale that runs when --config names none.
scale: quick

# A method is a row: agent × bonus × memory. Each is a name, or {name: ..., option: value}.
# A new row joins Figure 4. A component of your own is named as my_module:MyClass.
# With `extends` a row starts from another.
methods:
  ppo: {agent: ppo}
  rnd-fc: {agent: ppo, bonus: rnd, memory: fc}
  rnd-gru: {agent: ppo, bonus: rnd, memory: gru}
  rnd-tru: {agent: ppo, bonus: rnd, memory: tru}
  ppo-icm: {agent: ppo, bonus: icm}
  # Two baselines that the paper doesn't have, and our own bonus.
  ppo-e3b: {agent: ppo, bonus: e3b}
  ppo-noveld: {agent: ppo, bonus: noveld, memory: fc}
  ppo-trail: {agent: ppo, bonus: trail, memory: {name: tru, gain: 0.012}}
  # Controls. The oracle pays N(hidden state)^(−½) on an episode's first visit. The placebo pays noise.
  ppo-oracle: {agent: ppo, bonus: {name: product, of: {lifetime: counts, episodic: first-visit}}}
  ppo-placebo: {agent: ppo, bonus: placebo}

  sac: {agent: sac}
  cfn-fc: {agent: sac, bonus: {name: cfn, passes: 2, batch: 16}, memory: fc}
  sac-gru: {agent: sac, bonus: {name: cfn, passes: 2, batch: 16}, memory: gru}
  sac-tru: {agent: sac, bonus: {name: cfn, passes: 2, batch: 16}, memory: tru}
  sac-icm: {agent: sac, bonus: icm}
  sac-trail: {agent: sac, bonus: trail, memory: {name: tru, gain: 0.012}}
  sac-oracle: {agent: sac, bonus: {name: product, of: {lifetime: counts, episodic: first-visit}}}
  sac-placebo: {agent: sac, bonus: placebo}

  # These stay out of Figure 4: two more rivals, and our bonus that has one setting for every task.
  ppo-deir: {group: minigrid, agent: ppo, bonus: deir}
  ppo-ngu: {group: minigrid, agent: ppo, bonus: ngu, memory: fc}
  ppo-roam:
    group: minigrid
    agent: {name: ppo, entropy: 0.012}
    bonus: {name: roam, scale: 0.4}
    memory: {name: tru, gain: 0.012}
  # Its rivals, each with the one setting that served it best. docs/one-setting.md has the search.
  fixed-noveld:
    {extends: ppo-noveld, group: minigrid, agent: {entropy: 0.019}, bonus: {scale: 0.56, learning_rate: 0.0032}}
  fixed-deir: {extends: ppo-deir, agent: {entropy: 0.011}, bonus: {scale: 0.56, learning_rate: 0.0045}}
  fixed-e3b:
    {extends: ppo-e3b, group: minigrid, agent: {entropy: 0.0062}, bonus: {scale: 0.79, learning_rate: 0.0013}}
  fixed-trail: {extends: ppo-trail, group: minigrid, agent: {entropy: 0.0092}, bonus: {scale: 0.79}}

  # These run only in the ablations, with the tuned values of the method that they vary.
  rnd-tru-0.25: {extends: rnd-tru, group: ablations, tuned_as: rnd-tru, memory: {gain: 0.25}}
  rnd-tru-0.1: {extends: rnd-tru-0.25, memory: {gain: 0.1}}
  rnd-trace: {extends: rnd-tru-0.25, memory: trace}
  sac-tru-input: {extends: sac-tru, group: ablations, tuned_as: sac-tru, bonus: {memory_as: input}}
  trail-gain-0.1: {extends: ppo-trail, group: ablations, tuned_as: ppo-trail, memory: {gain: 0.1}}
  trail-gain-1: {extends: trail-gain-0.1, memory: {gain: 1}}
  trail-trace: {extends: trail-gain-0.1, memory: {name: trace, decay: 0.988}}
  trail-fc: {extends: trail-gain-0.1, memory: fc}
  trail-no-episode: {extends: ppo-trail, group: ablations, tuned_as: ppo-trail, bonus: {power: 0}}
  trail-no-lifetime: {extends: ppo-trail, group: ablations, tuned_as: ppo-trail, bonus: {lifetime_power: 0}}
  trail-no-view: {extends: ppo-trail, group: ablations, tuned_as: ppo-trail, bonus: {view_power: 0}}
  # No panel has these, so they run only when named.
  sac-e3b: {group: ablations, agent: sac, bonus: e3b}
  sac-noveld: {group: ablations, agent: sac, bonus: noveld, memory: fc}

  # The poster's methods run only in the stacking panels that name them.
  # `evaluate` counts greedy steps after training.
  q-frame: {group: stacking, agent: q, stack: {name: frame, size: 2}, evaluate: {steps: 960}}
  q-frame-full: {extends: q-frame, stack: {size: full}}
  q-adaptive: {extends: q-frame, stack: {name: adaptive, size: 2}}
  ppo-frame:
    group: stacking
    agent: {name: ppo, width: 128, rollout: 32, learning_rate: 1e-3}
    stack: {name: frame, size: 2}
    evaluate: {steps: 960}
  ppo-frame-full: {extends: ppo-frame, stack: {size: full}}
  ppo-adaptive: {extends: ppo-frame, stack: {name: adaptive, size: 2}}
  adaptive-rnd-fc: {extends: ppo-adaptive, bonus: rnd, memory: fc}
  adaptive-rnd-tru: {extends: ppo-adaptive, bonus: rnd, memory: tru}
  adaptive-trail: {extends: ppo-adaptive, bonus: trail, memory: {name: tru, gain: 0.012}}
  adaptive-oracle: {extends: ppo-adaptive, bonus: {name: product, of: {lifetime: counts, episodic: first-visit}}}

# The tasks, with settings that hold at every scale. A new entry joins Figure 4.
# A `ladder` has the task's options on rungs 1, 2 and so on. A scale says which it runs.
# Here and below, `ppo:`, `sac:` and `q:` hold settings for that agent alone.
envs:
  clock:
    ladder:
      - {horizon: 40, modulus: 81}
      - {horizon: 48, modulus: 97}
      # SAC hardly learns those, even with the oracle. It has an easy and a hard one that are shorter.
      - {horizon: 20, modulus: 41}
      - {horizon: 24, modulus: 101}
    # The agent must add up everything that it has seen, so its GRU starts with long memories.
    ppo: {agent: {layer_norm: true, recall: 100, gae_lambda: 1, entropy: 0.03, learning_rate: 1.5e-3}}
    sac:
      agent:
        layer_norm: true
        recall: 100
        entropy_share: 0.3
        pay_entropy: false
        pessimistic: false
        # The temperature sinks until the first reward. If it then rises slowly, the policy freezes.
        temperature_rate: 0.03
  rocksample:
    # Without normalised rewards and much entropy, PPO only learns to walk to the exit.
    ppo: {agent: {normalise_reward: true, gae_lambda: 0.7, entropy: 0.2, layer_norm: true}}
    # SAC finds the rocks' worth only while it wanders, and uses it only once it has cooled.
    sac:
      agent:
        reward_scale: 0.1
        learn_temperature: false
        temperature: 0.035
        cooling: 0.3
        pay_entropy: false
        pessimistic: false
        reward_loss: 10
        layer_norm: true
  pointmaze:
    ladder: [{rooms: 4, far: 0.5}, {rooms: 6, far: 0.8}]
    ppo: {agent: {entropy: 0.001}}
    sac: {agent: {entropy_per_dimension: -0.7}}
  my-way-home:
    ladder: [{nearest: 7}, {nearest: 30}]
    ppo: {agent: {entropy: 0.031}}
    # With half the updates SAC learns the way only from the nearest starts.
    sac: {agent: {entropy_share: 0.63, updates: 4, polyak: 0.1, layer_norm: true, pay_entropy: false, pessimistic: false}}
  # TRAIL was developed without these. The first three need the `minigrid` extra.
  unlock:
    group: held-out
    env: {name: "xminigrid:MiniGrid-Unlock"}
    ladder: [{height: 9, width: 17}]
  unlock-pick-up:
    group: held-out
    env: {name: "xminigrid:MiniGrid-UnlockPickUp", height: 5, width: 9}
    ladder: [{height: 6, width: 11}]
  four-rooms:
    group: held-out
    env: {name: "xminigrid:MiniGrid-FourRooms"}
    ladder: [{height: 25, width: 25, max_steps: 200}]
  deep-sea:
    group: held-out
    env: {name: "gymnax:DeepSea-bsuite", size: 12}
    ladder: [{size: 20}]
  tmaze: {group: stacking}
  cartpole-position: {group: stacking, ppo: {agent: {normalise_reward: true, standardise_obs: true}}}
  cartpole-velocity: {group: stacking, ppo: {agent: {normalise_reward: true, standardise_obs: true}}}
  pocket-cube: {group: stacking, env: {scramble: 2}, ladder: [{scramble: 3}, {scramble: 4}]}

# What `snakemake tune` tries: each method's trials sample its agent's entry and its bonus's together.
# A range is sampled on a log scale if it is positive.
tuning:
  bonus: {bonus.scale: {low: 0.003, high: 3}}
  rnd: {bonus.scale: {low: 0.003, high: 3}, bonus.learning_rate: {low: 1e-4, high: 1e-2}}
  cfn: {bonus.scale: {low: 0.003, high: 3}, bonus.learning_rate: {low: 1e-4, high: 1e-2}}
  e3b: {bonus.scale: {low: 0.003, high: 3}, bonus.learning_rate: {low: 1e-4, high: 1e-2}}
  noveld: {bonus.scale: {low: 0.003, high: 3}, bonus.learning_rate: {low: 1e-4, high: 1e-2}}
  deir: {bonus.scale: {low: 0.003, high: 3}, bonus.learning_rate: {low: 1e-4, high: 1e-2}}
  ngu: {bonus.scale: {low: 0.003, high: 3}, bonus.learning_rate: {low: 1e-4, high: 1e-2}}
  icm: {bonus.scale: {low: 0.003, high: 3}, bonus.forward_weight: {low: 0.1, high: 0.9}}
  ppo: {agent.entropy: {low: 0.0005, high: 0.15}}
  rocksample/ppo: {agent.entropy: {low: 0.03, high: 0.5}}
  sac: {agent.entropy_share: {low: 0.15, high: 0.9}}
  rocksample/sac: {agent.temperature: {low: 0.01, high: 0.1}}
  pointmaze/sac: {agent.entropy_per_dimension: {low: -1, high: 0.5}}
  q: {agent.epsilon: {low: 0.02, high: 0.5}, agent.learning_rate: {low: 0.02, high: 0.5}}

# By group, the panels. Each is a grid: envs × methods × every combination in `vary`.
# With `tune_on` it is tuned too, on those settings in turn. A scale may pick and change panels.
panels:
  exploration:
    figure-4: {} # without envs or methods, a panel has all those of its group
  stacking:
    q-passive:
      envs: tmaze
      methods: [q-frame, q-frame-full, q-adaptive]
      set: {env: {continual: true}}
      vary: {env.length: [3, 4, 6, 8]}
      tune_on: [{env.length: 6}, {env.length: 8}, {env.length: 4}]
    q-active:
      envs: tmaze
      methods: [q-frame, q-frame-full, q-adaptive]
      set: {env: {continual: true, active: true}}
      vary: {env.length: [3, 4, 6, 8]}
      tune_on: [{env.length: 6}, {env.length: 8}, {env.length: 4}]
    # The others act on a table that is 256 steps old, which is faster to run and slower to learn.
    q-online:
      envs: tmaze
      methods: [q-frame-full, q-adaptive]
      set: {steps: 5e5, env: {continual: true}, agent: {num_envs: 1, rollout: 1}}
      vary: {env.length: [4, 6, 8]}
      tune_on: [{env.length: 6}, {env.length: 8}, {env.length: 4}]
    q-longer:
      envs: tmaze
      methods: [q-frame, q-frame-full, q-adaptive]
      set:
        env: {continual: true, random_length: true}
        evaluate:
          envs:
            - {}
            - {random_length: false, length: 4}
            - {random_length: false, length: 8}
            - {random_length: false, length: 16}
            - {random_length: false, length: 32}
            - {random_length: false, length: 64}
      vary: {env.length: [8]}
      tune_on: [{env.length: 8}]
    ppo-passive:
      envs: tmaze
      methods: [ppo-frame, ppo-frame-full, ppo-adaptive]
      set: {env: {random_length: true}, agent: {width: 32}} # an LSTM takes 13 times as long at 128
      vary: {stack.reader: [mlp, lstm, transformer], env.length: [4, 8, 16]}
      tune_on:
        - {stack.reader: mlp, env.length: 16}
        - {stack.reader: lstm, env.length: 8}
        - {stack.reader: transformer, env.length: 8}
    ppo-fixed:
      envs: tmaze
      methods: [ppo-frame, ppo-frame-full, ppo-adaptive]
      vary: {env.length: [4, 8, 16]}
      tune_on: [{env.length: 8}, {env.length: 16}, {env.length: 4}]
    ppo-longer:
      envs: tmaze
      methods: [ppo-frame, ppo-frame-full, ppo-adaptive]
      set:
        env: {random_length: true}
        evaluate:
          envs:
            - {}
            - {random_length: false, length: 4}
            - {random_length: false, length: 8}
            - {random_length: false, length: 16}
            - {random_length: false, length: 32}
            - {random_length: false, length: 64}
      vary: {env.length: [8]}
      tune_on: [{env.length: 8}]
    cartpoles:
      envs: [cartpole-position, cartpole-velocity]
      methods: [ppo-frame, ppo-adaptive]
      set: {agent: {width: 64}}
      vary: {stack.size: [2, 4]}
      tune_on: [{stack.size: 2}, {stack.size: 4}]
    cube:
      envs: pocket-cube
      rungs: [0, 1, 2]
      methods: [ppo-frame, ppo-adaptive]
      set: {agent: {width: 64}}
      vary: {stack.size: [2, 6]}
      tune_on: [{rung: 1, stack.size: 2}, {rung: 0, stack.size: 6}, {rung: 2, stack.size: 2}]
    # In neither work: the agent must step back to see the cue, so it must explore.
    active-exploration:
      envs: tmaze
      methods: [ppo-adaptive, adaptive-oracle, adaptive-rnd-fc, adaptive-rnd-tru, adaptive-trail]
      set: {steps: 1e6, env: {active: true}, agent: {width: 32}}
      vary: {env.length: [8, 12]}
      tune_on: [{env.length: 8}]
  ablations:
    reward-off:
      seeds: 5
      rungs: 2 # on rung 0 even the plain agent visits every state
      envs: [pointmaze, my-way-home]
      methods: [ppo, rnd-fc, rnd-gru, rnd-tru, ppo-icm, ppo-oracle,
                sac, cfn-fc, sac-gru, sac-tru, sac-icm, sac-oracle]
      set: {steps: 7.5e5, agent: {reward_scale: 0}, bonus: {scale: 1}}
    memory:
      seeds: 5
      rungs: 1
      envs: &paper-tasks [clock, rocksample, pointmaze, my-way-home]
      methods: [rnd-tru, rnd-tru-0.25, rnd-tru-0.1, rnd-trace]
    cfn-reading:
      seeds: 5
      rungs: {all: 1, clock: 4} # SAC doesn't learn Clock's rung 1, even with the oracle
      envs: *paper-tasks
      methods: [sac-tru, sac-tru-input]
    trail-in-mazes:
      seeds: 5
      rungs: 2
      envs: [pointmaze, my-way-home]
      methods: &parts [ppo-trail, trail-trace, trail-fc, trail-gain-0.1, trail-gain-1,
                       trail-no-episode, trail-no-lifetime, trail-no-view]
      question: &owed What does TRAIL owe to its memory, to that memory's gain, and to each factor?
    trail-on-clock: {seeds: 5, rungs: 1, envs: clock, methods: *parts, question: *owed}
    larger: # 4 times the width, and 3 times the steps
      seeds: 5
      rungs: 1
      envs: my-way-home
      methods: [ppo, rnd-fc, rnd-gru, rnd-tru, ppo-icm, ppo-trail, ppo-oracle]
      set: {steps: 3e6, agent: {width: 128}, bonus: {width: 128}, memory: {size: 128}}
  held-out:
    held-out:
      question: >-
        Does TRAIL carry over? It was developed on the paper's tasks, with their hardest rungs
        in view, and was fixed before it ran on these.
      envs: [unlock, unlock-pick-up, four-rooms, deep-sea]
      rungs: [0, 1]
      methods: [ppo, ppo-placebo, ppo-oracle, rnd-tru, ppo-e3b, ppo-noveld, ppo-trail]
      tune_on: [{rung: 1}, {rung: 0}]
  minigrid:
    minigrid:
      question: >-
        Which bonus explores MiniGrid best with one setting? ROAM and the rows named fixed got theirs
        from a search on DoorKey and on four tasks that are not here. The others had no search.
      # The last three are held out: no bonus may be developed on them.
      envs: [minigrid:DoorKey-8x8, minigrid:KeyCorridorS3R3, minigrid:MultiRoom-N4-S5, minigrid:MultiRoom-N6]
      methods: [ppo, ppo-placebo, ppo-oracle, rnd-fc, rnd-gru, rnd-tru, ppo-ngu,
                fixed-e3b, fixed-noveld, fixed-deir, fixed-trail, ppo-roam]

# Later settings win: the task's entry above; then for each scale, from the one it extends down
# to itself, `set` and `envs`; then the rung; then the values in tuning/, unless you have changed
# that option here since; then the method's row; then a panel's `set` and `vary`.
scales:
  # Reduced tasks and networks, for a workstation.
  standard:
    groups: [exploration, counts, memories, stacking, ablations, held-out, minigrid]
    # Under SAC only the oracle learns PointMaze's rung 2.
    rungs: {all: [0, 1, 2], clock/sac: [3, 4], pointmaze/sac: [0, 1]}
    # The first, and more while a verdict is open.
    seeds: {all: [5, 10, 20, 40], exploration: [20, 40], minigrid: [5, 10]}
    extra_runs: {exploration: 600, held-out: 300}
    tuning:
      trials: 24 # full-length runs for each method and task
      rungs: {all: 1, clock/ppo: 0, clock/sac: 4} # where scores vary most
    set:
      ppo: {steps: 1e6, agent: {width: 32, rollout: 64}}
      sac:
        steps: 1e6
        agent: {width: 32, num_envs: 32, n_step: 8}
        bonus: {minibatches: 1}
      q: {steps: 5e6}
      bonus: {width: 32}
      memory: {size: 32}
    envs:
      clock:
        bonus: {scale: 0.03}
        ppo: {steps: 3e6}
        sac: {steps: 1.5e6, bonus: {scale: 0.1}}
      rocksample:
        bonus: {scale: 0.003}
        ppo: {steps: 2e6, agent: {width: 64, rollout: 128}}
        sac: {agent: {width: 64}}
      pointmaze:
        env: {repeat: 8}
        bonus: {scale: 1}
      my-way-home:
        env: {width: 16, height: 4, repeat: 4, turn: 7.5, backward: false}
        bonus: {scale: 1}
      unlock: {bonus: {scale: 1}}
      unlock-pick-up: {bonus: {scale: 1}}
      four-rooms: {bonus: {scale: 1}}
      deep-sea: {bonus: {scale: 1}, ppo: {steps: 5e5}}
      minigrid: # every minigrid:<id>
        env: {tiles: one-hot}
        bonus: {scale: 0.3, width: 64}
        ppo: {agent: {width: 64, num_envs: 16, layer_norm: true}}
      minigrid:DoorKey-8x8: {ppo: {steps: 5e5}}
      tmaze: {ppo: {steps: 2e5}}
      cartpole-position: {ppo: {steps: 1e6}}
      cartpole-velocity: {ppo: {steps: 1e6}}
      pocket-cube: {ppo: {steps: 2e6}}
      # In no group. These are the settings of benchmarks/learning.py.
      gymnax:Pendulum-v1:
        sac: {agent: {width: 64, num_envs: 4, n_step: 4, reward_scale: 0.1, temperature: 0.1}}
      gymnax:CartPole-v1:
        sac: {agent: {width: 64, num_envs: 8, n_step: 4, reward_scale: 0.1, entropy_share: 0.7}}
    computations:
      bonus-map: {envs: *paper-tasks, every_rung: true}
      episode-movie: {envs: *paper-tasks, methods: [ppo, rnd-tru], rung: 0}

  # The first run on a fresh clone: standard's tasks and settings, with one seed on the easiest rung.
  quick:
    extends: standard
    groups: [exploration, counts, memories, stacking]
    except_methods: [ppo-e3b, ppo-noveld, ppo-trail, ppo-placebo, sac-trail, sac-placebo]
    first_env: my-way-home
    rungs: {all: 0, clock/sac: 3}
    seeds: 1
    verdicts: false
    set:
      # These runs are too short to repay a longer compilation.
      ppo: {optimise: light}
      sac: {optimise: light}
      q: {steps: 2e6, optimise: light}
    # Most steps go to the mazes, where bonuses matter soonest.
    envs:
      clock: {ppo: {steps: 1e6}, sac: {steps: 1e5}}
      rocksample: {ppo: {steps: 2e5}, sac: {steps: 3e4}}
      pointmaze: {ppo: {steps: 3e5}, sac: {steps: 5e5}}
      my-way-home: {sac: {steps: 4e5}}
      tmaze: {ppo: {steps: 1e5}}
    # Of a group that it names, a scale has only these panels. Each key replaces the panel's own.
    panels:
      held-out: {}
      minigrid: {}
      stacking:
        q-passive:
          set:
            env: {continual: true}
            evaluate: {envs: [{}, {length: 12}, {length: 48}]}
          vary: {env.length: [6]}
          tune_on: []
        q-active: {vary: {env.length: [6]}, tune_on: []}
        ppo-passive:
          set: {evaluate: {envs: [{}, {length: 12}, {length: 48}]}}
          vary: {env.length: [6]}
          tune_on: []
    computations:
      bonus-map: {envs: []}
      episode-movie: {envs: [my-way-home]}
      counts: {seeds: 3, episodes: 20000}
      stack-cost: {sizes: [2, 64, 2048, 4096]}

  # Every rule, on a few tiny runs.
  smoke:
    extends: quick
    groups: [exploration, counts, memories, stacking, ablations]
    rungs: 0
    seeds: 1
    tuning: {trials: 2}
    first_env: clock
    only_envs: [clock]
    only_methods: [ppo, rnd-tru, sac-tru]
    set:
      optimise: none
      ppo: {steps: 4096, agent: {width: 8, num_envs: 8, rollout: 32, epochs: 1, minibatches: 2}}
      sac: {steps: 2048, agent: {width: 8, num_envs: 8, batch: 4, capacity: 2048, warmup: 256}}
      q: {steps: 20000}
      bonus: {width: 8}
      memory: {size: 8}
    envs:
      clock: {env: {horizon: 6, modulus: 3}}
    panels:
      stacking:
        q-passive:
          methods: q-adaptive
          set: {env: {continual: true}, evaluate: {envs: [{}, {length: 6}]}}
          vary: {env.length: [3, 4]}
          tune_on: []
      ablations:
        reward-off: {envs: clock, methods: rnd-tru, rungs: null, seeds: null, set: {agent: {reward_scale: 0}}}
    computations:
      bonus-map: {envs: [clock]}
      counts: {clocks: [{horizon: 6, modulus: 3}], scales: [0.1], seeds: 2, episodes: 200}
      memories: {size: 16, input_size: 8, draws: 8, steps: 120}
      stack-cost: {sizes: [2, 4], width: 8}
      stack-theory: {lengths: [3], starts: 2}

  # Full-size tasks and networks, for GPUs and clusters. These settings are not calibrated.
  paper:
    groups: [exploration, counts, memories, stacking, ablations, held-out, minigrid]
    rungs: [0, 1, 2]
    seeds: {all: [5, 10, 20, 40], exploration: [20, 40]}
    tuning: {trials: 96, rungs: 1}
    set:
      ppo: {steps: 2e7, agent: {width: 256, num_envs: 64, learning_rate: 5e-4}}
      sac:
        steps: 5e6
        agent: {width: 256, batch: 32, window: 64, burn_in: 16, n_step: 8, capacity: 1e6, learning_rate: 3e-4}
        bonus: {minibatches: 1}
      q: {steps: 2e7, agent: {rows: 262144}}
      bonus: {width: 128, learning_rate: 3e-4}
      memory: {size: 128}
    envs:
      clock: {bonus: {scale: 0.03}}
      rocksample: {bonus: {scale: 0.003}}
      pointmaze: {bonus: {scale: 1}}
      my-way-home: {bonus: {scale: 1}, sac: {agent: {capacity: 5e5}}}
      unlock: {bonus: {scale: 1}}
      unlock-pick-up: {bonus: {scale: 1}}
      four-rooms: {bonus: {scale: 1}}
      deep-sea: {bonus: {scale: 1}}
      minigrid: {env: {tiles: one-hot}, bonus: {scale: 0.3}, ppo: {agent: {layer_norm: true}}}
      tmaze: {ppo: {steps: 2e6}}
    panels:
      stacking:
        q-passive: {}
        q-active: {}
        q-online: {}
        q-longer: {}
        ppo-passive:
          set: {env: {random_length: true}}
          vary: {stack.reader: [mlp, lstm, transformer], env.length: [4, 8, 16, 32, 64]}
          tune_on: [{stack.reader: mlp, env.length: 32}, {stack.reader: lstm}, {stack.reader: transformer}]
        ppo-fixed: {}
        ppo-longer: {}
        cartpoles: {set: {}}
        cube: {rungs: null, set: {env: {scramble: 5}}, tune_on: [{stack.size: 2}, {stack.size: 6}]}
        active-exploration: {}
      ablations: {reward-off: {}, memory: {}, cfn-reading: {}, trail-in-mazes: {}}
    computations:
      bonus-map: {envs: *paper-tasks}
      counts: {seeds: 20, episodes: 200000}
