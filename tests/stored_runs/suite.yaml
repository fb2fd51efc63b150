# Each folder here was written from this suite by a release, and must go on opening unchanged.
name: stored
datasets: {path: ../inputs/clean.csv, target: grade}
class_pairs: [multiclass, [low, high]]
repeats: 2
classifiers:
  - perceptron
  - {use: logistic, tune: {C: [0.1, 10]}}
  - {use: knn, params: {k: 20}}
metrics: [accuracy, roc_auc]
