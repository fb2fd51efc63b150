"""The search for penalised logistic regression's optimum, by the method that suits the size."""
