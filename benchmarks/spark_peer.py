"""The given recipe as a Spark ML pipeline: `python spark_peer.py MASTER INPUT OUTPUT`.

Spark ML has no stage that caps outliers, so that is `approxQuantile` and a projection. The table is cached, since
the pipeline makes several passes. Its quantiles are approximate, and it keeps no audit.
"""

import sys

from main_job_peers import LABELS, NUMBERS
from pyspark.ml import Pipeline
from pyspark.ml.feature import Imputer, OneHotEncoder, StandardScaler, StringIndexer, VectorAssembler
from pyspark.sql import SparkSession
from pyspark.sql.functions import col, greatest, least, lit

master, source, output = sys.argv[1:]
settings = {"spark.ui.enabled": "false", "spark.driver.host": "127.0.0.1", "spark.log.level": "OFF"}
spark = SparkSession.builder.master(master).config(map=settings).getOrCreate()
frame = spark.read.csv(source, header=True, inferSchema=True)
frame = frame.withColumns({name: col(name).cast("double") for name in NUMBERS}).cache()
frame = Imputer(strategy="median", inputCols=NUMBERS, outputCols=NUMBERS).fit(frame).transform(frame)
fences = [
    (low - 1.5 * (high - low), high + 1.5 * (high - low))
    for low, high in frame.approxQuantile(NUMBERS, [0.25, 0.75], 0.001)
]
frame = frame.withColumns(
    {name: least(greatest(col(name), lit(low)), lit(high)) for name, (low, high) in zip(NUMBERS, fences, strict=True)}
)
indices = [f"{name}_index" for name in LABELS]
stages = [
    VectorAssembler(inputCols=NUMBERS, outputCol="numbers"),
    StandardScaler(inputCol="numbers", outputCol="scaled", withMean=True),
    StringIndexer(inputCols=LABELS, outputCols=indices),
    OneHotEncoder(inputCols=indices, outputCols=[f"{name}_coded" for name in LABELS], dropLast=False),
]
prepared = Pipeline(stages=stages).fit(frame).transform(frame)
prepared.drop("numbers", *NUMBERS, *LABELS, *indices).write.parquet(output, mode="overwrite")
