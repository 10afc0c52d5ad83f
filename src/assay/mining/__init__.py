"""Rules, itemsets and subgroups."""
