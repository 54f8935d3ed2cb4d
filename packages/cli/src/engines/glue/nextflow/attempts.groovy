import java.util.concurrent.CopyOnWriteArrayList
import nextflow.processor.TaskConfig
import nextflow.processor.TaskRun
import nextflow.trace.TraceRecord
import nextflow.util.HashBuilder

/** An attempt that Runcast had a hand in. */
class Attempt {
    final TaskRun task
    final TaskConfig config
    final int failuresBefore
    final Map own
    /** What it is submitted with. */
    Map limits
    Map advice
    /** Its Slurm comment, if it may be resized while it waits. */
    String resizeWord
    volatile boolean isSubmitted = false
    volatile String jobId
    /** Null until it has failed. */
    Boolean isRetriedByUs
    @Lazy volatile Map resize = readResize()

    Attempt(TaskRun task) {
        this.task = task
        config = task.config
        failuresBefore = task.failCount
        own = Limits.requestedBy(config)
        limits = own
    }

    void submittedAs(TraceRecord trace) {
        jobId = trace.get('native_id')?.toString()
        isSubmitted = true
    }

    /** What `sync slurm --resize` did to it. Ask only after its end. */
    private Map readResize() {
        if (!resizeWord || !jobId) return [:]
        final items = Log.guarded('ask squeue about a job') { SlurmComment.itemsOf(jobId) }
        if (items == null) return [isUnknown: true]
        if (!items['advice.mode']) return [:]
        final amounts = { String prefix -> Limits.of(Limits.RESOURCES.collectEntries { [it, items[prefix + '.' + it]] }) }
        final words = [mode: items['advice.mode'], reason: items['advice.reason']].findAll { it.value }
        return [limits: limits + amounts('set'), advice: amounts('advice') + words]
    }
}

/**
 * One task's attempts. A failure that may be our doing is retried and hidden from the pipeline, whose own limits,
 * `task.attempt` and error strategy then start from their first.
 */
class Attempts {
    /** Far more than any task is tried. */
    private static final int MOST_TRIES = 1_000

    Map inputs = [:]
    volatile boolean isMarkedForSlurm = false
    /** What to try after each kill, for a resource that has no limit of its own to go back to. */
    List<Map> ladder = []
    volatile int hiddenFailures = 0

    private final ours = new CopyOnWriteArrayList<Attempt>()
    private volatile Map nextRung

    /** Nextflow gives each attempt a copy of the config. */
    Attempt of(TaskConfig config) { ours.find { it.config.is(config) } }

    Attempt add(TaskRun task) { new Attempt(task).tap { ours << it } }

    void addRetry(TaskRun task) {
        if (!nextRung) return
        final retry = add(task)
        retry.limits = retry.own + nextRung
        retry.advice = ours.first().advice + retry.limits
        nextRung = null
    }

    /** Whether this attempt has failed and we retry it. Nextflow asks more than once. */
    boolean isRetriedByUs(TaskConfig config) {
        final attempt = of(config)
        if (!attempt || attempt.task.failCount == attempt.failuresBefore) return false
        if (attempt.isRetriedByUs == null) {
            final why = Log.guarded('look into a failure') { undoFor(attempt) }
            attempt.isRetriedByUs = why != null
            if (why) hide(attempt, why)
        }
        return attempt.isRetriedByUs
    }

    /** Takes back whatever of ours may have caused the failure, and says what that was. Null if nothing may have. */
    private String undoFor(Attempt attempt) {
        final task = attempt.task
        if (!attempt.isSubmitted) {
            if (attempt.limits == attempt.own && !isMarkedForSlurm) return null
            isMarkedForSlurm = false
            return 'could not be submitted, and is submitted again as the pipeline has it'
        }
        if (Failures.lacksPs(task)) {
            task.processor.session.@statsEnabled = false
            Log.warnOnce("${task.name} has no ps, without which Nextflow cannot measure; no later task is measured", 'ps')
            return 'could not be measured, and is retried without that'
        }
        // A tool that is short of memory can fail in any way, so the kind of failure proves nothing.
        final limits = attempt.resize.limits ?: attempt.limits
        if (attempt.resize.isUnknown && limits == attempt.own) return 'may have been resized, and is retried as it was'
        if (!attempt.resize.isUnknown && !Limits.isCut(limits, attempt.own)) return null
        if (ladder && Failures.isKill(task)) nextRung = ladder.remove(0)
        return "failed under ${Limits.spelled(limits)}, and is retried ${nextRung ? 'with more' : "under the pipeline's own limits"}"
    }

    private void hide(Attempt attempt, String why) {
        final task = attempt.task
        Log.info("${task.name} $why")
        hiddenFailures++
        Log.guarded('hide a retry from the pipeline') {
            task.processor.@errorCount--
            ['exitStatus', 'errorCount', 'retryCount', 'previousTrace', 'previousException'].each { task.config.remove(it) }
            final earlier = triesOfEarlierLaunches(task)
            task.failCount += earlier
            hiddenFailures += earlier
        }
    }

    /**
     * A try's hash comes from that of the try before and its number. A retry takes the number from this launch's
     * failures alone, and a resume counts all. Unless they agree, the next resume would not find our retry's result.
     */
    private static int triesOfEarlierLaunches(TaskRun task) {
        final processor = task.processor
        if (!processor.session.resumeMode) return 0
        def hash = processor.respondsTo('createTaskHashKey')
            ? processor.createTaskHashKey(task)
            : Class.forName('nextflow.processor.TaskHasher').newInstance(task).compute()
        for (int tries = 1; tries <= MOST_TRIES; tries++) {
            hash = HashBuilder.defaultHasher().putBytes(hash.asBytes()).putInt(tries).hash()
            if (hash == task.hash) return tries - task.failCount
        }
        return 0
    }
}
