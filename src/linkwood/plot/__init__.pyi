from .density import decision_graph as decision_graph
from .density import reachability as reachability
from .heat import heatmap as heatmap
from .palette import cluster_colours as cluster_colours
from .points import scatter as scatter
from .trees import dendrogram as dendrogram
