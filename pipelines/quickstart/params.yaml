toy:
  n: 1800
  noise: 0.25
  rotate: 45
  seed: 0
models: [ide, ide-joint, toy-clip]
seeds: 3
