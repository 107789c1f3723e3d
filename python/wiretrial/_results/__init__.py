"""Results: each is made from the path at which it is kept."""

from .base import BaseResult, ReportFormat
from .experiment import ExperimentResult
from .limit import Limit
from .matrix import MatrixResults
from .replay import Replay
from .run import Result
from .runset import Metric, RunSet
from .sweep import Sweep
from .tables import Table
from .verdict import Verdict

__all__ = [
    "BaseResult",
    "ExperimentResult",
    "Limit",
    "MatrixResults",
    "Metric",
    "Replay",
    "ReportFormat",
    "Result",
    "RunSet",
    "Sweep",
    "Table",
    "Verdict",
]
