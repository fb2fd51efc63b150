# Logistic regression by gradient descent, once for each species against the other two.
description: Can a straight boundary (logistic_gd) tell each Iris species from the rest, or must it bend (knn)?
datasets: iris
class_pairs: one_vs_rest
splits:
  - {test: 33, repeats: 200}   # the classic 117/33 split, drawn 200 times instead of once
  - train_all                  # for the coefficients, and the counts on all 150 rows
scaling: none
classifiers:
  - {use: logistic_gd, params: {rate: 0.01, iterations: 10000}}
  - knn                        # its boundary can bend, which shows what a straight one misses
metrics: [accuracy, precision, recall]
