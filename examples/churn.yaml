# From two raw files to evaluated rules, on made-up data. Run it with: assay run examples/churn.yaml
format: 1
about: Which customers leave, and can a few readable rules tell beforehand?
nodes:
  customers: {node: source, file: customers.csv}
  contracts: {node: source, file: contracts.csv}

  overview: {node: profile, from: customers, target: churned}

  merged: {node: integrate, from: [customers, contracts]}
  clean: {node: prepare, from: merged, target: churned, goal: clean}

  by_term:
    node: cube
    from: clean
    by: Term
    measure: [count(*) AS customers, "avg(CASE WHEN churned = 'yes' THEN 1 ELSE 0 END) AS churn_rate"]
  model: {node: rules, from: clean}
  scores:
    node: evaluate
    note: The cleaning and the rules are both learned anew inside each of ten folds.
    from: clean
    model: ripper
    group: customer_id  # One customer is in the file twice.

  churn_table: {node: output, from: by_term, file: ../out/churn/by_term.csv}
  model_file: {node: output, from: model, file: ../out/churn/model.json}
  report: {node: output, from: scores, file: ../out/churn/scores.html}
