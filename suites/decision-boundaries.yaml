# Two features can be drawn: the report shows each boundary, its equation and its mistakes.
description: Where does logistic regression draw the lines between the Iris species?
datasets: iris
class_pairs: [multiclass, [setosa, versicolor]]
feature_subsets:
  - [sepal_length, sepal_width]   # the classic picture
  - [petal_length, petal_width]   # a better pair
  - full
splits:
  - 75/25       # for honest scores and confusion matrices
  - train_all   # for the coefficients on all the rows
scaling: none
classifiers:
  - {use: logistic, params: {C: 1.0}}
metrics: [accuracy, f1_macro]
