// Two of these tasks fit on the test's node. All but the first two of a process wait for the test to open a gate.

process SCAN {
    memory '24 GB'
    time '2h'
    tag "$sample"
    input: val sample
    output: val sample
    script: "hold 50; until [ $sample -le 2 -o -e $launchDir/gate ]; do sleep 0.2; done"
}

// The last task needs far more than the others show.
process SURPRISE {
    memory '30 GB'
    time '2h'
    tag "$sample"
    input: val sample
    script: "hold ${sample == 5 ? 2000 : 50}; until [ $sample -le 2 -o $sample = 5 -o -e $launchDir/second-gate ]; do sleep 0.2; done"
}

workflow {
    SCAN(channel.of(1..8)) | collect | flatMap { 1..5 } | SURPRISE
}
