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
        - models/seeds.py
        - models/selection
        - models/training.py
      metrics:
        - runs/symbolic/${item}-ide/metrics.json: *kept
  ide-joint:
    foreach: *sources
    do:
      wdir: ../..
      cmd: >-
        models train ide-joint datasets/${item} --seeds ${seeds} --set ranking=${ide_joint.ranking}
        --out runs/symbolic/${item}-ide-joint --overwrite
      deps: *inputs
      metrics:
        - runs/symbolic/${item}-ide-joint/metrics.json: *kept
  toy-clip:
    foreach: *sources
    do:
      wdir: ../..
      cmd: >-
        models train toy-clip datasets/${item} --seeds ${seeds}
        --set lr=${toy_clip.lr} --set min_steps=${toy_clip.min_steps}
        --out runs/symbolic/${item}-toy-clip --overwrite
      deps: *inputs
      metrics:
        - runs/symbolic/${item}-toy-clip/metrics.json: *kept
