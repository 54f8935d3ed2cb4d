import nextflow.processor.TaskRun

/** What a failed task's files say of its end. */
class Failures {
    /** Nextflow's mark for a job that left no exit status. */
    static final int NO_EXIT = Integer.MAX_VALUE
    private static final KILL_EXITS = (130..145) + [104, 175, NO_EXIT]

    /** What Slurm, LSF and PBS write in the log of a job that they end. */
    private static final LAST_WORDS = [
        memory: ~/(?i)exceeded (job |step )?memory limit|oom[-_]kill event|TERM_MEMLIMIT|job killed: v?mem/,
        timeout: ~/DUE TO TIME LIMIT|TERM_RUNLIMIT|job killed: walltime/,
        preempted: ~/DUE TO PREEMPTION|TERM_PREEMPT/,
    ]

    static String schedulersReason(TaskRun task) {
        final log = task.dumpLogFile().join('\n')
        return LAST_WORDS.find { log =~ it.value }?.key
    }

    static boolean isKill(TaskRun task) { task.exitStatus in KILL_EXITS || task.error || schedulersReason(task) }

    /** Nextflow fails a task that it is to measure if its container has no `ps`. */
    static boolean lacksPs(TaskRun task) {
        task.exitStatus == 1 && task.dumpStderr().any { it.contains('required by nextflow to collect task metrics') }
    }

    /** Nextflow waits minutes for an exit status that never comes, and counts them as run time. */
    static long millisUntilKill(TaskRun task) {
        final modifiedMs = { String name -> task.workDir.resolve(name).lastModified() }
        return Math.max(0, modifiedMs(TaskRun.CMD_LOG) - modifiedMs(TaskRun.CMD_START))
    }
}
