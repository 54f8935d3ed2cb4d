import nextflow.executor.SlurmExecutor
import nextflow.processor.TaskArrayCollector
import nextflow.processor.TaskConfig
import nextflow.processor.TaskProcessor
import nextflow.processor.TaskRun
import nextflow.script.ScriptType
import nextflow.util.Duration
import nextflow.util.MemoryUnit

/**
 * Nextflow hands a task to its process's array collector when the script is written, the hash computed and the cache
 * searched, and before the executor sees it. Limits that are set here can change none of the three.
 */
class Gate extends TaskArrayCollector {
    private final TaskProcessor processor
    private final TaskArrayCollector arrays
    private final Closure prepare

    private Gate(TaskProcessor processor, Closure prepare) {
        // The parent insists on an executor that has job arrays, and never gets to use it.
        super(processor, new SlurmExecutor(), 0)
        this.processor = processor
        this.arrays = processor.@arrayCollector
        this.prepare = prepare
    }

    static void install(TaskProcessor processor, Closure prepare) { processor.@arrayCollector = new Gate(processor, prepare) }

    void collect(TaskRun task) {
        Log.guarded('advise a task') { prepare.call(task) }
        if (arrays) arrays.collect(task)
        else processor.executor.submit(task)
    }

    void close() { arrays?.close() }
}

/** Gives tasks their limits. */
class Adviser {
    /** These can pass a limit on to the script, and Nextflow has not read them all by the time it submits. */
    private static final LATE_DIRECTIVES = ['cpus', 'beforeScript', 'afterScript', 'containerOptions']

    private final Map settings
    private final InputSizes sizes
    /** From a request to Runcast's answer. */
    private final Closure<Map> ask
    private final boolean logsOnly

    Adviser(Map settings, InputSizes sizes, Closure<Map> ask) {
        this.settings = settings
        this.sizes = sizes
        this.ask = ask
        logsOnly = settings.logsOnly || System.getenv('RUNCAST_LOG_ONLY')
    }

    void attachTo(TaskProcessor processor) {
        Gate.install(processor, this.&prepare)
        if (!processor.config.getArray() || !marksJobsOf(processor)) return
        // An array's job takes its options from the process, and none from its tasks.
        final own = processor.config.get('clusterOptions')
        final marked = { options -> SlurmComment.withWord(options, SlurmComment.REPORTED) }
        processor.config.put('clusterOptions', own instanceof Closure ? { marked(own.cloneWith(delegate).call()) } : marked(own))
    }

    void prepare(TaskRun task) {
        if (task.type != ScriptType.SCRIPTLET) return
        if (task.config instanceof AdvisedConfig) {
            task.config.attempts().addRetry(task)
            return
        }
        final processor = task.processor
        final isInArray = processor.config.getArray() > 0
        final read = resourcesReadSoFar(task.config)
        final choice = task.config.eval('ext.runcast')
        final attempts = new Attempts(isMarkedForSlurm: marksJobsOf(processor) && !isInArray)
        attempts.inputs = Log.guarded("size a task's inputs") { sizes.inputsOf(task) } ?: [:]
        task.config = new AdvisedConfig(task.config.getTarget(), attempts).setContext(task.context)
        final attempt = attempts.add(task)
        // The tasks of an array share one job's limits.
        if (isInArray || !isWanted(processor.name, choice)) return

        final overridden = processor.executor instanceof SlurmExecutor ? SlurmComment.resourcesSetBy(task.config.get('clusterOptions')) : []
        final rewrites = choice == 'rewrite'
        final request = requestFor(attempt, attempts.inputs)
        advise(attempt, attempts, request, (rewrites ? [] : read) + overridden)
        if (attempts.isMarkedForSlurm && !logsOnly && !read && !overridden && settings.table == null) {
            attempt.resizeWord = SlurmComment.resizable(request)
        }
        // A site's queue may follow the limits, so what was worked out from the old ones is forgotten.
        task.config.setContext(task.context)
        if (rewrites && read && attempt.limits != attempt.own) task.resolve(processor.taskBody)
    }

    private boolean marksJobsOf(TaskProcessor processor) { settings.reports && processor.executor instanceof SlurmExecutor }

    private boolean isWanted(String process, choice) {
        if (!(choice in [null, true, false, 'rewrite'])) {
            Log.warnOnce("$process keeps its own limits, as its ext.runcast is not true, false or 'rewrite'")
            return false
        }
        return choice != false && (!settings.only || process in settings.only) && !settings.ignore.any { process ==~ it }
    }

    /** A config remembers each directive that was read. So far only the pipeline has read any, for its script or hash. */
    private static List<String> resourcesReadSoFar(TaskConfig config) {
        LATE_DIRECTIVES.each { config.get(it) }
        final Map read = config.@cache
        return Limits.RESOURCES.toList().findAll { read.containsKey(Limits.DIRECTIVES[it]) }
    }

    private Map requestFor(Attempt attempt, Map sizes) {
        final task = attempt.task
        final config = task.config
        // A queue that is worked out may follow from the answer, so it is no part of the question.
        final queue = config.getRawValue('queue') instanceof Closure ? null : config.get('queue')?.toString()
        final resourceLimits = Limits.of(config.getResourceLimit('time') as Duration, config.getResourceLimit('memory') as MemoryUnit)
        // The local executor ends the whole run if a task asks for more memory than it has.
        final monitor = task.processor.executor.taskMonitor
        final machine = monitor.hasProperty('maxMemory') ? [memoryBytes: monitor.maxMemory] : [:]
        return settings.request + [
            task: task.processor.name,
            run: task.processor.session.uniqueId.toString(),
            subject: config.get('tag')?.toString()?.trim() ?: null,
            version: task.getContainer(),
            inputs: [cpus: config.getCpus(), queue: queue].findAll { it.value } + sizes,
            limits: attempt.own,
            ceiling: Limits.least([settings.request.ceiling ?: [:], resourceLimits, machine]),
        ]
    }

    private void advise(Attempt attempt, Attempts attempts, Map request, List<String> kept) {
        final answer = ask.call(request)
        if (!answer.advice) return
        final own = attempt.own
        // A request that no node or partition can meet may wait for ever, so only a known ceiling allows a raise.
        // Limits that were written into the config knew nothing of this task, and never raise its own.
        final ceiling = settings.table != null ? Limits.least([own, request.ceiling]) : own + request.ceiling
        final allowed = { Map amounts ->
            final wanted = Limits.of(amounts).findAll { !(it.key in kept) && it.value != own[it.key] }
            Limits.least([wanted, ceiling]).subMap(wanted.keySet())
        }
        final limits = own + allowed(answer.advice)
        final mode = logsOnly && answer.advice.mode == 'on' ? 'log-only' : answer.advice.mode
        final note = kept ? "The task keeps its own ${kept.collect { Limits.DIRECTIVES[it] }.join(' and ')}, which the pipeline reads or fixes." : null
        attempt.advice = limits + [mode: mode, reason: [answer.advice.reason, note].findAll().join(' ')]
        if (mode == 'on') {
            attempt.limits = limits
            attempts.ladder = answer.retries?.findResults { rung -> allowed(rung).findAll { !own[it.key] } ?: null } ?: []
        } else if (limits != own) {
            Log.info("would set ${Limits.spelled(limits - own)} for ${attempt.task.name}")
        }
    }
}
