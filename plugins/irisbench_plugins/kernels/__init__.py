"""The compiled loops behind the classifiers.

Importing one of these modules imports numba and loads or compiles its kernels, so the classifiers
import them only when they fit: by `import ... as`, which costs a third of `from ... import` at
each call. Kernels check no bounds: their callers check the shapes.
"""
