# Each folder here was written from this suite by a release, and must go on opening unchanged.
name: study
plugins: extras.py
datasets: {path: visits.csv, test_path: later.csv, target: ill, groups: patient}
feature_subsets: [full, [marker, weight], {best: 1}]
splits: [predefined, 0.3]
repeats: 4
scaling: [standard, none]
classifiers:
  - centroid
  - {use: logistic, tune: {C: [0.1, 10]}}
  - {use: knn, params: {k: 99}}
metrics: [hits, accuracy, roc_auc]
