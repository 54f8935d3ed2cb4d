// Each sample is NAME:MEBIBYTES:SECONDS. Its trimming takes the seconds, and its alignment holds the memory.
params.gate = '/nonexistent'
params.needs = '0 MB'

process TRIM {
    tag "$sample"
    time '3h'
    memory '2 GB'

    input:
    tuple val(sample), val(mebibytes), val(seconds)

    output:
    tuple val(sample), val(mebibytes), path('reads.fq')

    script:
    """
    sleep $seconds
    head -c 1000 /dev/zero > reads.fq
    """
}

process ALIGN {
    tag "$sample"
    time '3h'
    memory { 2.GB * task.attempt }
    errorStrategy { task.attempt == 1 ? 'retry' : 'ignore' }

    input:
    tuple val(sample), val(mebibytes), path(reads)

    script:
    """
    # Some tools refuse to start with too little memory, and are not killed.
    ${task.memory >= MemoryUnit.of(params.needs)}
    while [ -e $params.gate ]; do sleep 0.2; done
    hold $mebibytes
    """
}

workflow RNASEQ {
    Channel.fromList(params.samples.tokenize(',')).map { it.tokenize(':') } | TRIM | ALIGN
}

workflow {
    RNASEQ()
}
