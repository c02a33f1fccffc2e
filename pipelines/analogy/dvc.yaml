# A positive control for ARTNet: a synthetic kitchen in which analogy should pay. No part of `make repro`.
#
#   dvc repro pipelines/analogy/dvc.yaml
stages:
  data:
    wdir: ../..
    cmd: datagen epic ${kitchen} --out datasets/analogy --overwrite
    deps: [datagen/sources/epic, datagen/splits, datagen/store, datagen/video]
    outs:
      - datasets/analogy: {cache: false, persist: true}
  train:
    foreach: ${rows}
    do:
      wdir: ../..
      cmd: >-
        models train ${item.model} datasets/analogy --seeds ${seeds} --config ${item.config}
        --set width=${width} --set epochs=${epochs} --set lr=${lr} --set dropout=${dropout} --set ${item.set}
        --out runs/analogy/${key} --overwrite
      deps: [datasets/analogy, models/backbones, models/masked, models/runs, models/training]
      metrics:
        - runs/analogy/${key}/metrics.json: {persist: true}
