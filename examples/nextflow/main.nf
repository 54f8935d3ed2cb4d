// The pipeline of docs/tutorial.md. Like most, it asks for far more than its tasks need.
params.samples = 'brain,heart,kidney,liver,lung,skin'

process SIMULATE {
    tag "$sample"
    memory '3 GB'
    time '4h'

    input:
    val sample

    output:
    tuple val(sample), path('reads.txt')

    script:
    """
    awk 'BEGIN { for (i = 0; i < 300000; i++) print int(rand() * 1000000) }' > reads.txt
    sleep 1
    """
}

process SORT {
    tag "$sample"
    memory '3 GB'
    time '4h'

    input:
    tuple val(sample), path(reads)

    output:
    path '*.sorted'

    script:
    """
    sort --unique $reads > ${sample}.sorted
    sleep 1
    """
}

process SUMMARY {
    memory '3 GB'
    time '4h'

    input:
    path sorted

    output:
    stdout

    script:
    """
    wc -l $sorted
    sleep 1
    """
}

workflow {
    SIMULATE(Channel.fromList(params.samples.tokenize(',')))
    SORT(SIMULATE.out)
    SUMMARY(SORT.out.collect())
}
