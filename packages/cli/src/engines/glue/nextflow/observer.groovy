import java.time.Instant
import java.util.concurrent.CompletableFuture
import java.util.concurrent.ConcurrentHashMap
import java.util.concurrent.TimeUnit
import nextflow.Session
import nextflow.exception.AbortSignalException
import nextflow.processor.TaskProcessor
import nextflow.processor.TaskRun
import nextflow.trace.TraceRecord

/** Follows a run, and reports it in the messages of Nextflow's weblog. */
class RunObserver {
    /** Scripts, the environment and paths are never sent. */
    private static final FIELDS = ('hash native_id process tag status exit error_action submit start complete duration realtime ' +
        'container cpus memory time queue hostname %cpu peak_rss rchar wchar').tokenize()
    /** How long a stored event takes to reach the predictor, with room to spare. */
    private static final long LEARNING_MS = 200
    private static final long UPSTREAM_WAIT_MS = 2_000

    private final Session session
    private final Map settings
    private final Client client
    private final Outbox outbox
    private final Adviser adviser
    private final sizes = new InputSizes()
    private final tally = new Tally()
    /** For each started task, its subject and when Runcast will know of its end. */
    private final unlearned = new ConcurrentHashMap<Object, Map>()
    private volatile boolean hasBegun = false

    RunObserver(Session session, Map settings) {
        this.session = session
        this.settings = settings
        client = settings.reports ? new Client(settings.dataFolder) : null
        outbox = new Outbox(client, settings.request.workflow, new File("runcast-${session.runName}.jsonl"))
        adviser = new Adviser(settings, sizes, this.&limitsFor)
    }

    void onProcessCreate(TaskProcessor processor) { adviser.attachTo(processor) }

    void onFlowBegin() {
        hasBegun = true
        send(event: 'started', metadata: [workflow: [resume: session.resumeMode]])
    }

    void onTaskSubmit(handler, TraceRecord trace) {
        final attempt = attemptOf(handler.task)
        attempt?.submittedAs(trace)
        if (attempt && attempt.limits != attempt.own) {
            Log.debug("set ${Limits.spelled(attempt.limits - attempt.own)} for ${handler.task.name}")
        }
        send(messageOf('process_submitted', handler.task, trace))
    }

    void onTaskStart(handler, TraceRecord trace) {
        // The two calls come from different threads, and this one can be the first.
        attemptOf(handler.task)?.submittedAs(trace)
        unlearned[handler] = [subject: trace.get('tag')?.toString()?.trim(), learned: new CompletableFuture()]
        send(messageOf('process_started', handler.task, trace))
    }

    void onTaskCached(handler, TraceRecord trace) {
        // A task that is found in its storeDir has no record.
        if (trace) send(messageOf('process_cached', handler.task, trace))
    }

    void onTaskComplete(handler, TraceRecord trace) {
        final Runnable learned = { unlearned.remove(handler)?.learned?.complete(null) }
        // A task that could not be submitted never ran.
        if (!trace?.get('submit')) return
        final message = messageOf('process_completed', handler.task, trace)
        addEnding(message, handler.task)
        tally.add(message, attemptOf(handler.task)?.isRetriedByUs ?: false)
        send(message).thenRunAsync(learned, CompletableFuture.delayedExecutor(LEARNING_MS, TimeUnit.MILLISECONDS))
    }

    void onFlowComplete() {
        if (!hasBegun) return
        // Nextflow's own word "cancelled" is for a run that failed under the strategy 'finish'.
        final outcome = [success: session.success, cancelled: session.error instanceof AbortSignalException]
        send(event: 'completed', metadata: [workflow: outcome])
        outbox.close()
        final isReported = !outbox.file.exists()
        if (client && !isReported) {
            Log.warnOnce("some reports did not arrive; add them with: runcast import ${outbox.file} --workflow ${settings.request.workflow}")
        }
        Log.info((isReported ? savings() : null) ?: tally.toString())
    }

    private String savings() {
        Thread.sleep(LEARNING_MS)
        return client.ask('savings', [workflow: settings.request.workflow, run: session.uniqueId.toString()]).summary
    }

    private Map limitsFor(Map request) {
        if (settings.table != null) return settings.table[request.task] ?: [:]
        if (client.paused) return [:]
        // Nextflow hands a task's outputs on before it tells observers of its end, which is the next task's context.
        final upstream = unlearned.findAll { handler, news -> request.subject && news.subject == request.subject && handler.completed }
        outbox.await(upstream.values()*.learned, UPSTREAM_WAIT_MS)
        return client.ask('limits', request)
    }

    private Map messageOf(String event, TaskRun task, TraceRecord trace) {
        final fields = trace.store.subMap(FIELDS).collectEntries { name, value ->
            [name, value instanceof Number ? value : value?.toString()]
        }
        if (!(task.config instanceof AdvisedConfig)) {
            return [event: event, trace: fields, runcast: [inputs: sizes.inputsOf(task)]]
        }
        final attempt = attemptOf(task)
        final own = attempt ? attempt.own : Limits.of(seconds: fields.time?.intdiv(1000), memoryBytes: fields.memory)
        final added = [inputs: task.config.attempts().inputs, ownLimits: own, advice: attempt?.advice]
        return [event: event, trace: fields, runcast: added.findAll { it.value != null }]
    }

    /** Adds what Nextflow's record of an ended task lacks or has wrong. */
    private static void addEnding(Map message, TaskRun task) {
        final trace = message.trace
        // Jobs are cancelled all at once, and Slurm is not asked about each.
        final resize = task.aborted ? null : attemptOf(task)?.resize
        if (resize?.advice) {
            message.runcast.advice = resize.advice
            trace.time = resize.limits.seconds?.multiply(1000)
            trace.memory = resize.limits.memoryBytes
        }
        if (task.aborted) trace.complete = trace.complete ?: System.currentTimeMillis()
        final reason = task.failed ? Failures.schedulersReason(task) : null
        if (!reason) return
        message.runcast.endReason = reason
        if (task.exitStatus == Failures.NO_EXIT && trace.start) {
            trace.realtime = Math.min(Failures.millisUntilKill(task), trace.realtime as long)
            trace.complete = trace.start + trace.realtime
        }
    }

    private static Attempt attemptOf(TaskRun task) {
        task.config instanceof AdvisedConfig ? task.config.attempts().of(task.config) : null
    }

    private CompletableFuture send(Map message) {
        outbox.add(message + [runId: session.uniqueId.toString(), utcTime: Instant.now().toString()])
    }
}

/** The run's closing line, where there is no server to write it. */
class Tally {
    private static final double BYTE_MS_PER_GIB_HOUR = 2.0**30 * 3_600_000

    private int attempts = 0
    private int changed = 0
    private int retried = 0
    private double savedGibHours = 0

    synchronized void add(Map message, boolean isRetriedByUs) {
        final trace = message.trace
        final Map own = message.runcast.ownLimits
        attempts++
        if (own == null || own == Limits.of(seconds: trace.time?.intdiv(1000), memoryBytes: trace.memory)) return
        changed++
        if (isRetriedByUs) retried++
        // An attempt that we had to retry would not have been needed without us.
        final savedBytes = own.memoryBytes ? (isRetriedByUs ? 0 : own.memoryBytes) - trace.memory : 0
        savedGibHours += (savedBytes as double) * (trace.realtime ?: 0) / BYTE_MS_PER_GIB_HOUR
    }

    synchronized String toString() {
        if (!changed) return "set limits on none of $attempts attempts."
        final saved = String.format(Locale.ROOT, '%.3g', Math.abs(savedGibHours))
        return "set limits on $changed of $attempts attempts, which reserved $saved GiB-hours of memory " +
            "${savedGibHours < 0 ? 'more' : 'less'}; $retried failed under them and had to be retried."
    }
}
