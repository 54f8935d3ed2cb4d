// The tests steer the tasks by variables in the environment, which are no part of a task's hash.

// None of its directives is dynamic, so its cache entry holds no context. It has no time limit.
process INDEX {
    memory '6 GB'

    output:
    path 'index'

    script:
    '''
    if [ "${INDEX_KILLED_ONCE:-}" ] && mkdir ../../killed-index; then exit 140; fi
    mkdir -p index/parts
    head -c ${INDEX_BYTES:-700} /dev/zero > index/parts/1
    head -c 300 /dev/zero > index/2
    sleep 0.5
    '''
}

process ALIGN {
    tag "$meta.id"
    label 'process_medium'

    input:
    tuple val(meta), path(reads)
    path index

    output:
    tuple val(meta), path('*.bam')

    script:
    """
    while [ -e ../../../gate ]; do sleep 0.2; done
    if [ "\${BROKEN:-}" = $meta.id ]; then exit 1; fi
    # The local executor does not enforce memory, so a kill is acted out.
    if [ "\${KILLED_ONCE:-}" = $meta.id ] && mkdir ../../killed-$meta.id; then exit 137; fi
    if [ "\${GROWN:-}" = $meta.id ]; then hold 2500; else hold 40; fi
    echo "attempt $task.attempt" > ${meta.id}.bam
    """
}

process SORT {
    tag "$meta.id"
    label 'process_medium'

    input:
    tuple val(meta), path(bam)

    output:
    path '*.sorted'

    script:
    """
    sleep 0.5
    echo "sort $task.ext.args" > ${meta.id}.sorted
    """
}

process CALL {
    tag "$meta.id"
    label 'process_medium'

    input:
    tuple val(meta), path(bam)

    script:
    """
    sleep 0.5
    echo -Xmx${task.memory.toMega()}M > ../../heap-$meta.id
    """
}

process QC {
    tag "$meta.id"
    label 'process_medium'
    label 'error_ignore'

    input:
    tuple val(meta), path(reads)

    script:
    """
    sleep 0.5
    [ $meta.id != skin ]
    """
}

// It passes on lung at its second attempt, and never on skin.
process COUNT {
    tag "$meta.id"
    label 'process_medium'
    label 'error_retry'

    input:
    tuple val(meta), path(reads)

    output:
    path '*.counts'

    script:
    """
    sleep 0.5
    ${meta.id != 'skin' && (meta.id != 'lung' || task.attempt == 2)}
    echo "attempt $task.attempt" > ${meta.id}.counts
    """
}

process REPORT {
    label 'process_medium'
    beforeScript 'PATH=${REPORT_PATH:-$PATH}'

    input:
    path sorted

    output:
    path 'report.txt'

    script:
    '''
    cat *.sorted > report.txt
    '''
}

workflow RNASEQ {
    reads = Channel.fromList(params.samples.tokenize(',')).map { sample ->
        def (id, bytes) = sample.tokenize(':')
        def reads = file("${id}.fq")
        if (!reads.exists()) reads.text = 'A' * bytes.toInteger()
        [[id: id], reads]
    }
    ALIGN(reads, INDEX())
    SORT(ALIGN.out)
    CALL(ALIGN.out)
    QC(reads)
    COUNT(reads)
    REPORT(SORT.out.collect(sort: { it.name }))
}

workflow {
    RNASEQ()
}
