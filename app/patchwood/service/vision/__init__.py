"""The catalogue as Azure Custom Vision's clients see it.

A project is a dataset with the model of the same name, a tag a class, an iteration a training job and its version, and
a publish name an alias.
"""
