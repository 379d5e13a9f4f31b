"""What the estimators' docstrings share."""

from oddrows.runtime.docstrings import sharing

_PASSAGES = {
    "n_neighbors": """n_neighbors : int, default 10
    The number of neighbours, not counting the row itself. Ties at the last one are all kept.""",
    "metric": """metric : {"euclidean", "manhattan", "haversine"}, default "euclidean"
    The distance. Haversine takes latitude and longitude in degrees, and gives kilometres.""",
    "depth": """depth : {"full", "optimal"}, default "full"
    Score over the neighbours 2 to `n_neighbors`, or 2 to `optimal_k_`.""",
    "min_cluster_size": """min_cluster_size : int, default 6
    The fewest rows that make a cluster in the graph of mutual neighbours.""",
    "n_clusters": """n_clusters : int, default 3
    The number of clusters.""",
    "evolution": """population : int, default 200
    The number of candidates in a generation.
crossover, mutation : float, default 0.95 and 0.01
    The probabilities of crossover and of mutation.
max_generations : int, default 100
    The search stops after this many generations at the latest.
patience : int, default 10
    The search stops after this many generations without progress.""",
    "cutoff": """contamination : float or "auto", default "auto"
    The share of the rows to flag, up to 0.5. With "auto", the method sets its own threshold.
n_outliers : int, optional
    Flag exactly this many rows instead.
novelty : bool, default False
    If true, `predict`, `decision_function` and `score_samples` judge new rows, and
    `fit_predict` is not available.""",
    "n_jobs": """n_jobs : int, optional
    The number of threads. By default, all usable cores work.""",
    "random_state": """random_state : int, RandomState or None, default 0
    The seed for random draws.""",
    "scores": """outlier_scores_ : ndarray of shape (n_samples,)
    The score of each fitted row. A higher score is more outlying.
is_outlier_ : ndarray of bool, of shape (n_samples,)
    Whether each fitted row is flagged.
threshold_ : float
    Rows that score above this are flagged.
offset_ : float
    The negated threshold, as scikit-learn has it.""",
    "features": """n_features_in_ : int
    The number of columns that `fit` saw.
feature_names_in_ : ndarray of str
    Their names, if they had any.""",
    "graph": """n_neighbors_ : int
    The number of neighbours that was used, which is lower in a very small table.
n_samples_fit_ : int
    The number of fitted rows.""",
    "clusters": """labels_ : ndarray of shape (n_samples,)
    Each row's cluster, counted from 0.
reference_points_ : ndarray of shape (n_clusters, n_features)
    The point that each cluster's rows are nearest to, in the units of X.
columns_ : ndarray of int
    The positions of the columns that the clustering uses.
silhouette_ : float
    The silhouette in those columns, scaled by their range, on at most 2,000 rows.
pareto_front_ : ndarray of shape (n_members, 3)
    The compactness, separation and silhouette of each member of the Pareto front.
n_generations_ : int
    The number of generations that the search took.""",
    "X": """X : array-like of shape (n_samples, n_features)
    The rows.""",
    "y": """y : None
    It is ignored, and is here for scikit-learn's pipelines.""",
    "rows": """>>> import numpy as np, oddrows
>>> X = np.random.default_rng(0).normal(size=(200, 2))
>>> X[7] = 30""",
    "blobs": """>>> import numpy as np, oddrows
>>> X = np.random.default_rng(0).normal(size=(100, 2))
>>> X[60:] += 20""",
    "bhattacharya": "Bhattacharya, Ghosh and Chowdhury (2015), who define RDOS.",
    "huang": "Huang, Mehrotra and Mohan (2013), who define RBDA.",
    "anusha": """M. Anusha, "Multi-objective Optimization to Detect Outliers with Referential Point
using Evolutionary Clustering Techniques" (2019). It leaves most of the method open, and the
details are our reading.""",
}

documented = sharing(_PASSAGES)
