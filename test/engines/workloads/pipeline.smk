"""Has what advice could break: a script that reads its resources, memory per CPU, and a pipe within a group."""

SAMPLES = glob_wildcards("reads/{sample}.fq").sample


rule all:
    input: expand("aligned/{sample}.bam", sample=SAMPLES), expand("counts/{sample}.txt", sample=config["counted"].split())


rule align:
    input: "reads/{sample}.fq"
    output: "aligned/{sample}.bam"
    benchmark: "benchmarks/align/{sample}.tsv"
    resources: runtime=60, mem_mb=4000
    shell: "align {input} > {output}"


rule call:
    input: "reads/{sample}.fq"
    output: "calls/{sample}.txt"
    benchmark: "benchmarks/call/{sample}.tsv"
    params: heap=lambda wildcards, resources: int(resources.mem_mb_per_cpu * 0.8)
    resources: runtime=60, mem_mb_per_cpu=5000
    shell: "hold 250; echo {params.heap} {resources.mem_mb_per_cpu} {resources.runtime} > {output}"


rule stream:
    input: "calls/{sample}.txt"
    output: pipe("streams/{sample}")
    group: "tally"
    resources: runtime=100, mem_mb=20000
    shell: "cat {input} > {output}"


rule count:
    input: "streams/{sample}"
    output: "counts/{sample}.txt"
    group: "tally"
    resources: runtime=100, mem_mb=10000
    shell: "(cat {input}; echo {resources.mem_mb}) > {output}"
