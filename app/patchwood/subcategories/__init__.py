"""The method of Al Mansur and Yoshinori Kuno, "Improving Recognition through Object Sub-categorization" (2008).

Its stages, one a module: count a picture's visual `words`, find a class's topics by `plsa`, and give each group of
pictures a Naive `bayes` classifier. Equation numbers are the paper's.
"""
