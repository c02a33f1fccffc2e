# ARTNet and its baselines on the synthetic kitchen. `make repro` runs `data`, `count` and `train`; the
# ablations and the sweep over the size of the training set run with:
#
#   dvc repro pipelines/kitchen/dvc.yaml
stages:
  data:
    wdir: ../..
    cmd: datagen epic ${kitchen} --out datasets/epic-demo --overwrite
    deps: [datagen/sources/epic, datagen/video, datagen/splits, datagen/store]
    outs:
      - datasets/epic-demo: {cache: false, persist: true}
  count:
    wdir: ../..
    cmd: models train count datasets/epic-demo --seeds ${seeds} --out runs/kitchen/count --overwrite
    deps: &inputs [datasets/epic-demo, models/backbones, models/masked, models/runs, models/training]
    metrics:
      - runs/kitchen/count/metrics.json: &kept {persist: true}
  train:
    foreach: [bert, mm-bert, artnet]
    do:
      wdir: ../..
      cmd: >-
        models train ${item} datasets/epic-demo --seeds ${seeds} --config ${config}
        --set width=${width} --set epochs=${epochs} --set lr=${lr} --set dropout=${dropout}
        --out runs/kitchen/${item} --overwrite
      deps: *inputs
      metrics:
        - runs/kitchen/${item}/metrics.json: *kept
      plots:
        - runs/kitchen/${item}/seed-0/loss.csv: {cache: false, persist: true, x: epoch, y: loss}
  ablate:
    foreach: ${ablations}
    do:
      wdir: ../..
      cmd: >-
        models train artnet datasets/epic-demo --seeds ${seeds} --config ${config}
        --set width=${width} --set epochs=${epochs} --set lr=${lr} --set dropout=${dropout}
        --set ${item}
        --out runs/kitchen-ablations/${key} --overwrite
      deps: *inputs
      metrics:
        - runs/kitchen-ablations/${key}/metrics.json: *kept
  sweep:
    matrix:
      model: [mm-bert, artnet]
      fraction: ${fractions}
    wdir: ../..
    cmd: >-
      models train ${item.model} datasets/epic-demo --seeds ${seeds} --config ${config}
      --set width=${width} --set epochs=${epochs} --set lr=${lr} --set dropout=${dropout}
      --set fraction=${item.fraction}
      --out runs/kitchen-sweep/${item.model}-${item.fraction} --overwrite
    deps: *inputs
    metrics:
      - runs/kitchen-sweep/${item.model}-${item.fraction}/metrics.json: *kept
