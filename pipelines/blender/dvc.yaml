# The IDE paper's Table 1: IDE on renders against a zero-shot model, with ide-joint beside them.
# Each of the two also runs on the other's encoder, since only one encoder sees the descriptions.
stages:
  render:
    wdir: ../..
    cmd: datagen blender ${blender} --out datasets/blender --overwrite
    deps: [blender, datagen/sources/blender, datagen/splits, datagen/store, datagen/structures]
    outs:
      - datasets/blender: {cache: false, persist: true}
  ide:
    wdir: ../..
    cmd: >-
      models train ide datasets/blender --seeds ${seeds} --set temperature=${ide.temperature}
      --out runs/blender/ide --overwrite
    deps: &inputs [datasets/blender, models/runs, models/scoring, models/selection, models/training, models/encoders]
    metrics:
      - runs/blender/ide/metrics.json: &scores {persist: true} # cached, for `dvc exp show`
  ide-joint:
    wdir: ../..
    cmd: >-
      models train ide-joint datasets/blender --seeds ${seeds} --set ranking=${ide_joint.ranking}
      --out runs/blender/ide-joint --overwrite
    deps: *inputs
    metrics:
      - runs/blender/ide-joint/metrics.json: *scores
  ide-on-probes:
    wdir: ../..
    cmd: >-
      models train ide datasets/blender --encoder joint --seeds ${seeds} --set temperature=${ide.temperature}
      --out runs/blender/ide-on-probes --overwrite
    deps: *inputs
    metrics:
      - runs/blender/ide-on-probes/metrics.json: *scores
  ide-joint-on-vae:
    wdir: ../..
    cmd: >-
      models train ide-joint datasets/blender --encoder paper --seeds ${seeds} --set ranking=${ide_joint.ranking}
      --out runs/blender/ide-joint-on-vae --overwrite
    deps: *inputs
    metrics:
      - runs/blender/ide-joint-on-vae/metrics.json: *scores
  zero-shot:
    wdir: ../..
    cmd: >-
      models train zero-shot datasets/blender --seeds ${seeds}
      --backbone "${zero_shot.pretrained}" --set "prompt=${zero_shot.prompt}"
      --out runs/blender/zero-shot --overwrite
    deps: [datasets/blender, models/backbones, models/runs, models/scoring, models/selection]
    metrics:
      - runs/blender/zero-shot/metrics.json: *scores
