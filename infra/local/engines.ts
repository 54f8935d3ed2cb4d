// The workflow engines that the tests run. Each is installed on first use, at the version that its page in docs/engines names.
import { mavenClassPath } from "./maven.ts";
import { pythonEnvironment } from "./python.ts";

export const snakemakeBin = () =>
  pythonEnvironment("snakemake", ["snakemake==9.27.2", "snakemake-executor-plugin-slurm==2.8.0"]);

export const airflowBin = () =>
  pythonEnvironment("airflow", ["apache-airflow==3.3.2", "apache-airflow-providers-openlineage==2.20.3"]);

/** From 1.11 on, dbt downloads parts of itself from outside PyPI. */
export const dbtBin = () =>
  pythonEnvironment("dbt", ["dbt-core==1.10.23", "dbt-duckdb==1.10.1", "openlineage-dbt==1.53.0"]);

export const sparkBin = () => pythonEnvironment("spark", ["pyspark==3.5.10"]);

export const sparkListenerJars = () => mavenClassPath("spark", ["io.openlineage:openlineage-spark_2.12:1.53.0"]);

/** Later releases need libraries that are not on Maven Central. */
export const nextflowJars = () => mavenClassPath("nextflow", ["io.nextflow:nextflow:24.10.0"]);
