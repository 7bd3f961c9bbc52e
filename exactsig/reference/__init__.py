"""Problem files, reference tables, weight files, and the grading of other backends."""

from exactsig.reference.evaluation import Evaluation, evaluate

__all__ = ["Evaluation", "evaluate"]
