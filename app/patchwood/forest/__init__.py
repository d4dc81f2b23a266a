"""The density forest of Zhen Li, "Hierarchical Density Estimation for Image Classification" (2010).

Its stages, one a module: `grow` the `trees`, gather leaf `statistics`, `estimate` the
Gaussians and `score` patches. Equation numbers are the thesis's.
"""
