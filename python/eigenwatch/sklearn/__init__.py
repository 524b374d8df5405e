"""Estimators with scikit-learn's parameters and attributes, on Eigenwatch's engine.

A value of a parameter that the engine cannot honour is refused. `eigenwatch.configure` sets the
device and the threads.
"""

from ._factors import NMF, FactorAnalysis, MeanFieldICA, PositivePCA
from ._linear import PCA, FastICA
from ._monitor import Monitor

__all__ = ["NMF", "PCA", "FactorAnalysis", "FastICA", "MeanFieldICA", "Monitor", "PositivePCA"]
