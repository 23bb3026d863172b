from .density import decision_graph as decision_graph
from .density import reachability as reachability
from .gallery import compare as compare
from .heat import heatmap as heatmap
from .palette import cluster_colours as cluster_colours
from .points import scatter as scatter
from .scores import choose_k as choose_k
from .trees import dendrogram as dendrogram
