# Three models on synthetic toy vectors, in about a minute. `datagen init` sets this one up by default.
stages:
  data:
    wdir: ../..
    cmd: datagen toy ${toy} --out datasets/quickstart --overwrite
    deps: [datagen/sources/toy.py, datagen/splits, datagen/store]
    outs:
      - datasets/quickstart: {cache: false, persist: true}
  train:
    foreach: ${models}
    do:
      wdir: ../..
      cmd: models train ${item} datasets/quickstart --seeds ${seeds} --out runs/quickstart/${item} --overwrite
      deps: [datasets/quickstart, models/runs, models/selection, models/training]
      metrics:
        - runs/quickstart/${item}/metrics.json: {persist: true} # cached, for `dvc exp show`
