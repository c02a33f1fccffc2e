seeds: 5
angles: [0, 10, 30, 45, 60, 80, 90]
toy:
  n: 9000
  noise: 0.05
  seed: 0
ide:
  temperature: 1.0
ide_joint:
  ranking: ratio
