kitchen:
  demo: analogy
  seed: 0
seeds: 3
# As in pipelines/kitchen, with more epochs, since there are half as many rows.
width: 64
epochs: 32
lr: 0.003
dropout: 0
rows:
  mm-bert: {model: mm-bert, config: small-paper, set: amm=true}
  artnet: {model: artnet, config: small-paper, set: amm=true}
  artnet-random-references: {model: artnet, config: small-paper, set: amm=false}
  mm-bert-additions: {model: mm-bert, config: small, set: amm=true}
  artnet-additions: {model: artnet, config: small, set: amm=true}
