"""The two learners as scikit-learn estimators. They need the pip extra `estimators`."""

from xtree_ros.estimators.scent import ScentClustering
from xtree_ros.estimators.xtree import XTreeClustering

__all__ = ["ScentClustering", "XTreeClustering"]
