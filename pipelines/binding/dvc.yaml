# Attribute binding and relations, with 2 to 5 objects. The root `dvc repro` leaves this out, as it is slow:
#   dvc repro pipelines/binding/dvc.yaml
stages:
  render:
    foreach: ${scenes}
    do:
      wdir: ../..
      cmd: datagen blender ${world} ${item} --relations --out datasets/binding-${key} --overwrite
      deps: [blender, datagen/sources/blender, datagen/splits, datagen/store, datagen/structures]
      outs:
        - datasets/binding-${key}: {cache: false, persist: true}
  ide-objects:
    foreach: ${scenes}
    do:
      wdir: ../..
      cmd: >-
        models train ide-objects datasets/binding-${key} --seeds ${seeds}
        --out runs/binding/${key}/ide-objects --overwrite
      deps: &inputs
        - datasets/binding-${key}
        - models/backbones
        - models/encoders
        - models/runs
        - models/scoring
        - models/selection
      metrics:
        - runs/binding/${key}/ide-objects/metrics.json: &scores {persist: true} # cached, for `dvc exp show`
  ide-joint:
    foreach: ${scenes}
    do:
      wdir: ../..
      cmd: >-
        models train ide-joint datasets/binding-${key} --backbone ${backbone}
        --out runs/binding/${key}/ide-joint --overwrite
      deps: *inputs
      metrics:
        - runs/binding/${key}/ide-joint/metrics.json: *scores
  zero-shot:
    foreach: ${scenes}
    do:
      wdir: ../..
      cmd: >-
        models train zero-shot datasets/binding-${key} --backbone ${zero_shot}
        --out runs/binding/${key}/zero-shot --overwrite
      deps: *inputs
      metrics:
        - runs/binding/${key}/zero-shot/metrics.json: *scores
  report:
    wdir: ../..
    cmd: models report runs/binding --out results/binding/report.html
    deps: [models/report, runs/binding]
    outs:
      - results/binding/report.html: {cache: false}
