"""Saved graphs of operations: a document is checked into a graph, whose nodes each call one public function."""
