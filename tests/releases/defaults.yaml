format: 1
scale: bare
methods:
  rnd-tru: {agent: ppo, bonus: rnd, memory: tru}
  cfn-fc: {agent: sac, bonus: cfn, memory: fc}
  ppo-icm: {agent: ppo, bonus: icm}
  ppo-e3b: {agent: ppo, bonus: e3b}
  ppo-noveld: {agent: ppo, bonus: noveld, memory: fc}
  both: {agent: ppo, bonus: {name: sum, of: {a: e3b, b: {name: rnd, memory: gru}}}}
  aside: {agent: ppo, study: ablations}
envs:
  pointmaze: {}
  small-maze: {env: {name: pointmaze, layout: u}}
  clock: {}
tuning:
  bonus: {bonus.scale: {low: 0.01, high: 1}}
  ppo: {agent.entropy: {low: 0.001, high: 0.1}}
  sac: {agent.entropy_share: {low: 0.2, high: 0.8}}
scales:
  bare:
    studies: [exploration, ablations]
    set: {steps: 1000}
    ablations:
      swap: {envs: clock, methods: rnd-tru, vary: {bonus: [rnd, noveld]}}
  chosen:
    extends: bare
    only_envs: pointmaze
    tuning: {trials: 3, seeds: 1}
    set: {bonus: {keep_size: true}}
    envs: {pointmaze: {env: {gamma: 0.9}}}
    ablations: {swap: bare}
