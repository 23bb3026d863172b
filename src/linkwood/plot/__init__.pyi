from .palette import cluster_colours as cluster_colours
