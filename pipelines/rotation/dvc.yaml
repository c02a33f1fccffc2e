# The IDE paper's Figure 3: toy vectors at each angle, with full (A) and partial (B) descriptions in training.
stages:
  toy-A:
    foreach: ${angles}
    do:
      wdir: ../..
      cmd: datagen toy ${toy} --rotate ${item} --out datasets/toy-A-${item} --overwrite
      deps: &generator [datagen/sources/toy.py, datagen/splits, datagen/store]
      outs:
        - datasets/toy-A-${item}: &kept {cache: false, persist: true}
  toy-B:
    foreach: ${angles}
    do:
      wdir: ../..
      cmd: datagen toy ${toy} --rotate ${item} --partial --out datasets/toy-B-${item} --overwrite
      deps: *generator
      outs:
        - datasets/toy-B-${item}: *kept
  ide:
    matrix: &sweep
      setting: [A, B]
      angle: ${angles}
    wdir: ../..
    cmd: >-
      models train ide datasets/toy-${key} --seeds ${seeds} --set temperature=${ide.temperature}
      --out runs/rotation/${key}-ide --overwrite
    deps: &inputs
      - datasets/toy-${key}
      - models/runs
      - models/selection
      - models/training
    metrics:
      - runs/rotation/${key}-ide/metrics.json: &scores {persist: true} # cached, for `dvc exp show`
  ide-joint:
    matrix: *sweep
    wdir: ../..
    cmd: >-
      models train ide-joint datasets/toy-${key} --seeds ${seeds} --set ranking=${ide_joint.ranking}
      --out runs/rotation/${key}-ide-joint --overwrite
    deps: *inputs
    metrics:
      - runs/rotation/${key}-ide-joint/metrics.json: *scores
  heat-map:
    wdir: ../..
    cmd: models eval runs/rotation/A-0-ide/seed-0 --figures results/rotation
    deps: [runs/rotation/A-0-ide]
    plots:
      - results/rotation/information-gain.png: {cache: false}
