"""A Spark application that writes one table, and then exits with EXIT_STATUS."""

import os
import sys

from pyspark.sql import SparkSession

spark = SparkSession.builder.appName("Nightly report").getOrCreate()
spark.range(1000).selectExpr("id % 10 as customer").groupBy("customer").count().write.mode("overwrite").parquet(
    "orders"
)
sys.exit(int(os.environ["EXIT_STATUS"]))
