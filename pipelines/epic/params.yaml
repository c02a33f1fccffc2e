launch: torchrun --standalone --nproc-per-node 2 --no-python # the paper's two GPUs; "" for one process
config: paper
seeds: 1
fractions: [0.2, 0.4, 0.6, 0.8] # `train` has the whole training set
rows:
  bert: {model: bert, pretrained: none}
  bert-pretrained: {model: bert, pretrained: google-bert/bert-base-uncased}
  mm-bert-pretrained: {model: mm-bert, pretrained: google-bert/bert-base-uncased}
  mm-bert: {model: mm-bert, pretrained: none}
  artnet: {model: artnet, pretrained: none}
