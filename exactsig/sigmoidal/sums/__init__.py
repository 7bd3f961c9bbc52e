"""The sums over k that the operators are, as functions of t = wx: values, derivatives and local polynomials."""
