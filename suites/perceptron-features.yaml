# The classic exercise tries three subsets of three features. This tries all 15.
description: Which features teach a perceptron fastest to tell setosa from versicolor?
datasets: iris
class_pairs: [[setosa, versicolor]]   # the second is the positive class
feature_subsets: all
splits: train_all                     # all 100 rows, in the file's order
scaling: none
classifiers:
  - {use: perceptron, params: {rate: 0.001, epochs: 10, shuffle: false}}
metrics: [epochs_to_converge, accuracy]   # the first epoch with no mistake ranks
