# The classic account gives the petals a lead of one flower in 15, from one split and one setting.
description: Do the two petal features beat all four?
datasets: iris
feature_subsets:
  - [petal_length, petal_width]
  - full
splits: 70/20/10   # 105 rows to train on, 30 for the validation curves, 15 to test
classifiers:
  - use: logistic_minibatch
    grid: {batch_size: [16, 32], rate: [0.03, 0.1], epochs: [50, 200]}
metrics: [accuracy, log_loss]
