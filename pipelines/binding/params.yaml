seeds: 3
world:
  colors: red,green,blue,yellow,purple,cyan
  shapes: cube,sphere,cylinder,cone
  resolution: 224x168
  quality: draft
  seed: 0
scenes:
  two: {objects: 2, n: 1200}
  three: {objects: 3, n: 400}
  four: {objects: 4, n: 400}
  five: {objects: 5, n: 400}
backbone: timm/resnet18.a1_in1k
zero_shot: google/siglip2-base-patch16-224
