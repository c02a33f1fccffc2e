# The ARTNet paper's Table 1 and Figure 4 at its own settings, on the real EPIC-KITCHENS-55. It needs GPUs
# and the files that pipelines/epic-data names, and is no part of `make repro`.
#
#   dvc repro pipelines/epic/dvc.yaml
stages:
  count:
    wdir: ../..
    cmd: models train count datasets/epic --out runs/epic/count --overwrite
    deps: &inputs [datasets/epic, models/backbones, models/masked, models/runs, models/training]
    metrics:
      - runs/epic/count/metrics.json: &kept {persist: true}
  train:
    foreach: ${rows}
    do:
      wdir: ../..
      cmd: >-
        ${launch} models train ${item.model} datasets/epic --seeds ${seeds} --config ${config}
        --set "pretrained=${item.pretrained}" --out runs/epic/${key} --overwrite
      deps: *inputs
      metrics:
        - runs/epic/${key}/metrics.json: *kept
      plots:
        - runs/epic/${key}/seed-0/loss.csv: {cache: false, persist: true, x: epoch, y: loss}
  sweep:
    matrix:
      model: [mm-bert, artnet]
      fraction: ${fractions}
    wdir: ../..
    cmd: >-
      ${launch} models train ${item.model} datasets/epic --seeds ${seeds} --config ${config}
      --set fraction=${item.fraction} --out runs/epic/${item.model}-${item.fraction} --overwrite
    deps: *inputs
    metrics:
      - runs/epic/${item.model}-${item.fraction}/metrics.json: *kept
