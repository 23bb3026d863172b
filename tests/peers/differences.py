"""The peers' tests that linkwood does not pass as they stand. docs/migrating.md explains why.

A name may be followed by a space and a part of the test's parameters.
"""

# These run in full, with any text accepted in their errors and warnings.
REWORDED = (
    "test_invalid_shape_precomputed_dist_matrix",
    "test_warning_n_init_precomputed_centers",
    "test_kmeans_warns_less_centers_than_unique_points",
    "test_wrong_params",
    "test_dbscan_metric_params",
    "test_minimum_number_of_sample_check",
    "test_bad_extract",
    "test_bad_reachability",
    "test_min_samples_edge_case",
    "test_min_cluster_size_invalid2",
)

_ANY_METRIC = "Ward's method takes any metric"
_COMPONENTS = "separate components join at infinite height, and only a cut that joins them warns"
_NO_DISTANCES = "a precomputed matrix must be symmetric and zero on the diagonal"
_PRIVATE = "it reads a private attribute"
_NO_NODES = "Birch has no root_ or dummy_leaf_"

# These must fail.
DIFFERENCES = {
    "test_unsupported_uncondensed_distance_matrix_linkage_warning": (
        "what looks like a distance matrix is refused from three rows up, and taken as points below"
    ),
    "test_euclidean_linkage_value_error ward": _ANY_METRIC,
    "test_agglomeration_ward_constrained_metric AgglomerativeClustering": _ANY_METRIC,
    "test_connectivity_fixing_non_lil": _COMPONENTS,
    "test_precomputed_connectivity_metric_with_2_connected_components": _COMPONENTS,
    "test_compute_full_tree": "with n_clusters the tree is always whole",
    "test_dist_threshold_invalid_parameters": "compute_full_tree=False stops at the threshold",
    "test_agglomerative_clustering_with_distance_threshold": "labels count by first appearance",
    "test_kmeans_init_auto_with_initial_centroids [KMeans": _PRIVATE,
    "test_n_init_auto [KMeans": _PRIVATE,
    "test_kmeans_tol_scaled_by_mean_feature_variance": _PRIVATE,
    "test_kmeans_blas_limited_in_openmp_loop": "it watches a private function",
    "test_sample_weight_init": _PRIVATE,
    "test_sample_weight_zero": _PRIVATE,
    "test_kmeans_verbose": "verbose prints only each iteration's inertia",
    "test_warning_elkan_1_cluster": "algorithm has no effect",
    "test_dbscan_input_not_modified None-precomputed": _NO_DISTANCES,
    "test_dbscan_precomputed_metric_with_degenerate_input_arrays": _NO_DISTANCES,
    "test_warn_if_metric_bool_data_no_bool": "numbers are taken as booleans without a warning",
    "test_n_samples_leaves_roots": _NO_NODES,
    "test_branching_factor": _NO_NODES,
    "test_threshold": _NO_NODES,
    "test_n_clusters [float": "Birch weights its leaves by their rows, and refines the clusters",
}
