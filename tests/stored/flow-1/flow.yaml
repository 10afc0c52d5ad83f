format: 1
about: Every type of node, as format 1 writes it.
seed: 2
nodes:
  people: {node: source, file: people.csv, delimiter: ";", decimal: ","}
  fees: {node: source, file: fees.csv}
  merged: {node: integrate, from: [people, fees], key: id, policy: priority}
  look: {node: profile, from: merged, target: kind}
  some: {node: sample, from: merged, size: 10, stratify: kind, seed: 1}
  parts: {node: split, from: merged, target: kind, test-share: 0.25}
  fit:
    node: prepare
    note: Steps may stand in the flow.
    from: parts.train
    target: kind
    recipe: [{step: impute_median}]
  new: {node: apply, from: parts.test, using: fit}
  model: {node: rules, from: fit, method: irep}
  guesses: {node: predict, from: parts.test, using: model}
  held: {node: metrics, from: guesses, truth: kind}
  cv: {node: evaluate, from: merged, target: kind, model: majority, folds: 4, recipe: recipe.yaml}
  saved: {node: load, file: fitted.assay}
  scaled: {node: apply, from: people, using: saved}
  sets: {node: itemsets, from: merged, min_count: 30}
  links: {node: associations, from: merged, min_support: 0.2, consequent: kind, top: 3}
  groups: {node: subgroups, from: merged, target: kind, value: old, top: 1}
  sums: {node: cube, from: merged, by: kind, measure: [sum(fee) AS fees]}
  view: {node: project, from: merged, colour: kind}
  table: {node: output, from: sums, file: out/sums.csv}
  changes: {node: output, from: fit.changes, file: out/changes.csv}
