seeds: 5
babyai:
  n: 9000
  seed: 0
thor:
  n: 9000
  seed: 0
ide:
  temperature: 1.0
ide_joint:
  ranking: ratio
toy_clip:
  lr: 0.01
  min_steps: 500
