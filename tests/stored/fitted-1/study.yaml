format: 1
data: [{file: customers.csv, target: churned}]
models: [majority, oner]
folds: 2
repeats: 1
