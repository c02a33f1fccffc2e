# The IDE paper's Figure 2: IDE against Toy-CLIP on BabyAI and AI2-THOR, with ide-joint beside them.
stages:
  babyai:
    wdir: ../..
    cmd: datagen babyai ${babyai} --out datasets/babyai --overwrite
    deps: [datagen/sources/babyai.py, datagen/sources/balance.py, datagen/splits, datagen/store]
    outs:
      - datasets/babyai: &kept {cache: false, persist: true}
  thor:
    wdir: ../..
    cmd: datagen thor ${thor} --out datasets/thor --overwrite
    deps: [datagen/sources/thor, datagen/sources/balance.py, datagen/splits, datagen/store]
    outs:
      - datasets/thor: *kept
  ide:
    foreach: &sources [babyai, thor]
    do:
      wdir: ../..
      cmd: >-
        models train ide datasets/${item} --seeds ${seeds} --set temperature=${ide.temperature}
        --out runs/symbolic/${item}-ide --overwrite
      deps: &inputs
        - datasets/${item}
        - models/runs
        - models/selection
        - models/training
      metrics:
        - runs/symbolic/${item}-ide/metrics.json: &scores {persist: true} # cached, for `dvc exp show`
  ide-joint:
    foreach: *sources
    do:
      wdir: ../..
      cmd: >-
        models train ide-joint datasets/${item} --seeds ${seeds} --set ranking=${ide_joint.ranking}
        --out runs/symbolic/${item}-ide-joint --overwrite
      deps: *inputs
      metrics:
        - runs/symbolic/${item}-ide-joint/metrics.json: *scores
  toy-clip:
    foreach: ${toy_clip.steps}
    do:
      wdir: ../..
      cmd: >-
        models train toy-clip datasets/${key} --seeds ${seeds} --set lr=${toy_clip.lr} --set min_steps=${item}
        --out runs/symbolic/${key}-toy-clip --overwrite
      deps:
        - datasets/${key}
        - models/runs
        - models/selection
        - models/training
      metrics:
        - runs/symbolic/${key}-toy-clip/metrics.json: *scores
