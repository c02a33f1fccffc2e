# The text-only rows of the ARTNet paper's Table 1, on the real narrations of EPIC-KITCHENS-55.
# It needs no video and no GPU, and is no part of `make repro`.
#
#   dvc update data.dvc
#   dvc repro pipelines/epic-text/dvc.yaml
stages:
  data:
    wdir: ../..
    cmd: datagen epic --annotations data/epic-55 --frames none ${narrations} --out datasets/epic-text --overwrite
    deps: [data/epic-55, datagen/sources/epic, datagen/video, datagen/splits, datagen/store]
    outs:
      - datasets/epic-text: {cache: false, persist: true}
  count:
    wdir: ../..
    cmd: models train count datasets/epic-text --out runs/epic-text/count --overwrite
    deps: &inputs [datasets/epic-text, models/masked, models/runs, models/training]
    metrics:
      - runs/epic-text/count/metrics.json: &kept {persist: true}
  train:
    foreach: ${berts}
    do:
      wdir: ../..
      cmd: >-
        models train bert datasets/epic-text --seeds ${seeds} --config ${config} --set epochs=${epochs}
        --set validate_every=1 --set patience=${patience} --set lr=${item.lr}
        --set "pretrained=${item.pretrained}" --out runs/epic-text/${key} --overwrite
      deps: *inputs
      metrics:
        - runs/epic-text/${key}/metrics.json: *kept
      plots:
        - runs/epic-text/${key}/seed-0/loss.csv: {cache: false, persist: true, x: epoch, y: loss}
