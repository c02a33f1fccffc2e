# Frames of EGTEA Gaze+, or clips of your own, with a table for `datagen actions`.
folder: data/egtea
labels: data/egtea/labels.csv
actions:
  frames-per-action: 2
split:
  novel: 0.2
  val: 0.1
  test: 0.15
folds: [0, 1, 2]
backbones:
  - {name: resnet, model: timm/resnet18.a1_in1k}
  - {name: dino, model: facebook/dinov2-small}
models: [probe, mm-bert, artnet]
# ARTNet with each addition of `small` turned off, and with none of them.
ablated_backbone: facebook/dinov2-small
ablations:
  - {name: no-time, config: small, set: frames=1}
  - {name: no-shortcut, config: small, set: shortcut=0}
  - {name: no-feature-dropout, config: small, set: drop_features=0}
  - {name: no-balance, config: small, set: balance=0}
  - {name: no-vote, config: small, set: vote=0}
  - {name: no-hidden-pairs, config: small, set: hide_pairs=0}
  - {name: none, config: small-paper, set: frames=1}
