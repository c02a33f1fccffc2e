kitchen:
  demo-actions: 2400
  seed: 0
seeds: 3
config: small-paper
width: 64
epochs: 16
lr: 0.003
dropout: 0
fractions: [0.2, 0.4, 0.6, 0.8] # `train` has the whole training set
ablations:
  no-amm: amm=false
  no-arn: arn=false
  no-cce: cce=false
  no-word-pairs: word_pairs=false
  no-region-pairs: region_pairs=false
  no-attention: attention=false
  no-transforms: transforms=false
  no-nac: nac=false
  no-lstm: lstm=false
  no-triplet: visual_weight=0
