"""Every type of node. Each is named after the public function that it calls, but for source, load and output."""

from assay.flow.node import Node
from assay.flow.nodes import exploring, modelling, output, preparing, sources

_IN_ORDER: list[type[Node]] = [
    *(sources.Source, sources.Load),
    *(preparing.Integrate, preparing.Sample, preparing.Split, preparing.Prepare, preparing.Apply),
    *(modelling.Rules, modelling.Predict, modelling.Evaluate, modelling.Metrics),
    *(exploring.Itemsets, exploring.Associations, exploring.Subgroups),
    *(exploring.Profile, exploring.Cube, exploring.Project),
    output.Output,
]
NODES = {node.named(): node for node in _IN_ORDER}
