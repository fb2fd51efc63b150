# The whole Iris grid: 4 class sets x 3 splits x 15 subsets x 4 classifiers x 30 repeats.
description: Which measurements, and which classifiers, tell the three Iris species apart?
datasets: iris
class_pairs: [all, multiclass]   # each pair of species, then all three at once
feature_subsets: all             # the 15 non-empty subsets of the four measurements
splits: [0.25, 0.5, 0.9]         # the share of rows held out for testing
repeats: 30
classifiers: [perceptron, logistic, knn, lda]
