"""Sources, steps and accounts on Spark: what joins `io` and `steps` to the engine in `engines.spark`."""
