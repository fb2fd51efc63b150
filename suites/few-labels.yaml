# The classic account picks k from one split. This draws 500, to show how far one can mislead.
description: How few labelled rows does kNN need, and does the choice of k matter?
datasets: iris
splits:   # 112, 75 and 15 labelled rows
  - {test: 0.25, stratify: false}
  - {test: 0.5, stratify: false}
  - {test: 0.9, stratify: false}
repeats: 500
scaling: none
classifiers:
  - {use: knn, grid: {k: [1, 3, 16]}}
  - kmeans   # the yardstick: it clusters with no labels, and uses them only to name the clusters
exclude:
  - {classifier: knn, params: {k: 16}, split: 0.9}   # 15 rows have no 16 neighbours
metrics: accuracy
