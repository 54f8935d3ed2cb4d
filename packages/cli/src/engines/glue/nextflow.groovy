// Reports a run's tasks to Runcast, and asks it for each task's limits.
// This is a trace observer, as a plugin would add. It is compiled from the config, so nothing has to be downloaded.

import groovy.json.JsonOutput
import groovy.json.JsonSlurper
import java.net.http.HttpClient
import java.net.http.HttpRequest
import java.net.http.HttpResponse
import java.nio.file.Files
import java.util.concurrent.CompletableFuture
import java.util.concurrent.ConcurrentHashMap
import java.util.concurrent.LinkedBlockingQueue
import java.util.concurrent.TimeUnit
import nextflow.Session
import nextflow.plugin.Plugins
import nextflow.processor.TaskConfig
import nextflow.processor.TaskHandler
import nextflow.processor.TaskPath
import nextflow.processor.TaskProcessor
import nextflow.trace.TraceObserver
import nextflow.trace.TraceObserverFactory
import nextflow.trace.TraceRecord
import nextflow.util.BlankSeparatedList
import nextflow.util.Duration
import nextflow.util.MemoryUnit
import nextflow.util.SysHelper
import org.pf4j.ExtensionDescriptor
import org.pf4j.ExtensionFactory
import org.pf4j.ExtensionFinder
import org.pf4j.ExtensionWrapper
import org.slf4j.LoggerFactory

class Runcast {
    static final LOG = LoggerFactory.getLogger('nextflow.runcast')
    static final long DEADLINE_MS = 2_000
    /** After a call without an answer, no other is made for this long, so that tasks do not each wait in turn. */
    static final long PAUSE_MS = 30_000

    // A proxy or a redirect would be handed the token, so neither is followed.
    private final http = HttpClient.newBuilder()
        .version(HttpClient.Version.HTTP_1_1)
        .proxy(HttpClient.Builder.NO_PROXY)
        .build()
    private final Set warned = ConcurrentHashMap.newKeySet()
    private final Map endpoints = discover()
    private volatile long awayUntilMs = 0

    /** Finds the system as the command line does. */
    private static Map discover() {
        final env = System.getenv()
        if (env.RUNCAST_URL) {
            final tokens = [askToken: env.RUNCAST_ASK_TOKEN, reportToken: env.RUNCAST_REPORT_TOKEN]
            return [http: env.RUNCAST_URL, token: env.RUNCAST_TOKEN] + tokens
        }
        try {
            return new JsonSlurper().parse(new File(env.RUNCAST_DATA_DIR ?: '.runcast', 'endpoints.json'))
        } catch (ignored) {
            return [:]
        }
    }

    boolean isAway() { System.currentTimeMillis() < awayUntilMs }

    /** The answer; an empty one for a refusal, which trying again would not mend; null while Runcast is away. */
    Map post(String path, String scope, Map body) {
        if (away) return null
        if (!endpoints.http) return missed('set RUNCAST_URL and a token, or RUNCAST_DATA_DIR')
        try {
            final request = HttpRequest.newBuilder(URI.create(endpoints.http.replaceAll('/+$', '') + path))
                .header('Authorization', 'Bearer ' + (endpoints[scope + 'Token'] ?: endpoints.token ?: '').trim())
                .header('Content-Type', 'application/json')
                .POST(HttpRequest.BodyPublishers.ofString(JsonOutput.toJson(body)))
                .timeout(java.time.Duration.ofMillis(DEADLINE_MS))
            final response = http.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString())
                .get(DEADLINE_MS, TimeUnit.MILLISECONDS)
            final status = response.statusCode()
            if (status == 200) return new JsonSlurper().parseText(response.body())
            if (status >= 500 || status == 429) return missed("HTTP $status")
            warnOnce("refused to ${scope} with HTTP $status")
            LOG.debug("Runcast: ${response.body().take(500)}")
            return [:]
        } catch (Exception error) {
            // An error's message can quote a header, so only its kind is shown.
            return missed((error.cause ?: error).getClass().simpleName)
        }
    }

    private Map missed(String reason) {
        awayUntilMs = System.currentTimeMillis() + PAUSE_MS
        warnOnce("no answer ($reason); the run goes on without it", 'away')
        return null
    }

    void warnOnce(String text, String kind = text) {
        if (warned.add(kind)) LOG.warn("Runcast: $text")
    }
}

/** Sends the weblog's messages in order from a thread of its own, and keeps them while Runcast is away. */
class Outbox {
    static final int MOST_MESSAGES = 100_000

    private final queue = new LinkedBlockingQueue<List>(MOST_MESSAGES)
    private final Runcast runcast

    Outbox(Runcast runcast, String workflow) {
        this.runcast = runcast
        final path = '/v1/nextflow?workflow=' + URLEncoder.encode(workflow, 'UTF-8')
        Thread.startDaemon('runcast-outbox') {
            while (true) {
                def (message, delivered) = queue.take()
                while (runcast.post(path, 'report', message) == null) Thread.sleep(1_000)
                delivered.complete(null)
            }
        }
    }

    CompletableFuture send(Map message) {
        final delivered = new CompletableFuture()
        if (!queue.offer([message, delivered])) delivered.complete(null)
        return delivered
    }

    /** Whether the messages were delivered in time. */
    boolean await(Collection<CompletableFuture> deliveries, long timeoutMs) {
        final all = CompletableFuture.allOf(deliveries as CompletableFuture[])
        final deadlineMs = System.currentTimeMillis() + timeoutMs
        while (!all.done && !runcast.away && System.currentTimeMillis() < deadlineMs) Thread.sleep(10)
        return all.done
    }
}

/** One task's attempts. Ours come first; then the pipeline's own limits and error strategy start from their first. */
class Attempts {
    /** How tasks end at a limit. The last is Nextflow's mark for a job that left no exit status. */
    static final KILLS = (130..145) + [104, 175, Integer.MAX_VALUE]

    Map own
    List<Map> ladder = []
    /** The limits of our attempts so far. */
    List<Map> ours = []
    /** The retries that we added, which the pipeline does not count. */
    int added = 0

    Long limit(String resource, int attempt, Long ownNow) {
        if (attempt <= ours.size()) return ours[attempt - 1][resource] ?: ownNow
        return ownNow == null ? null : Math.max(ownNow, (ours ? ours.last()[resource] ?: 0 : 0) as long)
    }

    /** Nextflow may ask more than once about the same failure. */
    boolean retries(int attempt, exitStatus) {
        if (attempt == ours.size() && added < attempt) {
            final climbs = exitStatus in KILLS && ladder.size() > attempt
            if (climbs) ours << ladder[attempt]
            // A tool that is short of memory can fail in any way, so no failure under a lower limit of ours is final.
            if (climbs || isBelowOwn(ours.last())) added = attempt
        }
        return attempt <= added
    }

    private boolean isBelowOwn(Map limits) {
        ['seconds', 'memoryBytes'].any { limits[it] && (!own[it] || limits[it] < own[it]) }
    }
}

/** Puts dynamic directives in front of one process's own. */
class AdvisedProcess {
    private final Map own
    private final Closure<List<Map>> advise
    private final attemptsByIndex = new ConcurrentHashMap<Integer, Attempts>()
    /** A directive of the pipeline's may read another, which then must not ask again. */
    private final isAsking = ThreadLocal.withInitial { false }

    AdvisedProcess(TaskProcessor processor, Closure<List<Map>> advise) {
        this.advise = advise
        final config = processor.config
        own = ['time', 'memory', 'errorStrategy', 'maxRetries'].collectEntries { [it, config.get(it)] }
        // Nextflow calls these with the task's context as their delegate.
        final self = this
        config.put('time', { self.limit(delegate, 'seconds')?.with { new Duration(it * 1000) } })
        config.put('memory', { self.limit(delegate, 'memoryBytes')?.with { new MemoryUnit(it) } })
        config.put('errorStrategy', { self.errorStrategy(delegate) })
        config.put('maxRetries', { self.maxRetries(delegate) })
    }

    Long limit(context, String resource) {
        final attempts = attemptsOf(context)
        return attempts.limit(resource, context.task.attempt, ownLimit(context, resource, attempts.added))
    }

    def errorStrategy(context) {
        final attempts = attemptsOf(context)
        if (attempts.retries(context.task.attempt, context.task.exitStatus)) return 'retry'
        return ownValue(context, 'errorStrategy', attempts.added)
    }

    int maxRetries(context) {
        final added = attemptsOf(context).added
        final config = new TaskConfig([errorStrategy: 'retry', maxRetries: ownValue(context, 'maxRetries', added)])
        return added + config.getMaxRetries()
    }

    void forget(int index) { attemptsByIndex.remove(index) }

    private Attempts attemptsOf(context) {
        final index = context.task.index
        if (isAsking.get() || index == null) return new Attempts()
        if (attemptsByIndex[index]) return attemptsByIndex[index]
        isAsking.set(true)
        try {
            final limits = ['seconds', 'memoryBytes'].collectEntries { [it, ownLimit(context, it, 0)] }.findAll { it.value }
            final ladder = advise(context, limits)
            return attemptsByIndex[index] = new Attempts(own: limits, ladder: ladder, ours: ladder.take(1))
        } finally {
            isAsking.set(false)
        }
    }

    private Long ownLimit(context, String resource, int added) {
        final directive = resource == 'seconds' ? 'time' : 'memory'
        final config = new TaskConfig([(directive): ownValue(context, directive, added)])
        return resource == 'seconds' ? config.getTime()?.toSeconds() : config.getMemory()?.toBytes()
    }

    private ownValue(context, String directive, int added) {
        if (!(own[directive] instanceof Closure)) return own[directive]
        final task = context.task
        final attempt = task.attempt
        final closure = own[directive].clone()
        closure.delegate = context
        closure.resolveStrategy = Closure.DELEGATE_FIRST
        task.put('attempt', Math.max(1, attempt - added))
        try {
            return closure.call()
        } finally {
            task.put('attempt', attempt)
        }
    }
}

class RuncastObserver implements TraceObserver {
    /** Scripts, the environment and paths are never sent. */
    static final FIELDS = ('hash native_id process tag status exit submit start complete duration realtime ' +
        'container cpus memory time queue hostname %cpu peak_rss rchar wchar').tokenize()
    /** How long a stored event takes to reach the predictor, with room to spare. */
    static final long LEARNING_MS = 200
    static final long LAST_DELIVERY_MS = 10_000

    private final Map settings
    private final Session session
    private final runcast = new Runcast()
    private final Outbox outbox
    private final processes = new ConcurrentHashMap<String, AdvisedProcess>()
    /** For each submitted task, when Runcast will know of its end. */
    private final unlearned = new ConcurrentHashMap<TaskHandler, CompletableFuture>()

    RuncastObserver(Session session, Map settings) {
        this.session = session
        this.settings = settings
        outbox = new Outbox(runcast, settings.request.workflow)
    }

    /** Without this, Nextflow measures neither a task's own time nor its memory. */
    boolean enableMetrics() { true }

    void onFlowBegin() { send(event: 'started') }

    void onProcessCreate(TaskProcessor processor) {
        if (!settings.asks) return
        processes[processor.name] = new AdvisedProcess(processor, { context, own -> ladder(processor, context, own) })
    }

    void onProcessSubmit(TaskHandler handler, TraceRecord trace) { unlearned[handler] = new CompletableFuture() }

    void onProcessStart(TaskHandler handler, TraceRecord trace) { report('process_started', handler, trace) }

    void onProcessCached(TaskHandler handler, TraceRecord trace) {
        processes[handler.task.processor.name]?.forget(handler.task.index)
        report('process_cached', handler, trace)
    }

    void onProcessComplete(TaskHandler handler, TraceRecord trace) {
        if (!handler.task.failed) processes[handler.task.processor.name]?.forget(handler.task.index)
        final Runnable learned = { unlearned.remove(handler)?.complete(null) }
        final later = CompletableFuture.delayedExecutor(LEARNING_MS, TimeUnit.MILLISECONDS)
        report('process_completed', handler, trace).thenRunAsync(learned, later)
    }

    void onFlowComplete() {
        final last = send(event: 'completed', metadata: [workflow: [success: session.success]])
        if (outbox.await([last], LAST_DELIVERY_MS)) return
        runcast.warnOnce('some tasks were not reported; import the trace to add them')
    }

    /** The limits of the first attempt and of each retry. None where the pipeline's own are to stand. */
    private List<Map> ladder(TaskProcessor processor, context, Map own) {
        try {
            final request = requestFor(processor, context, own)
            if (request.subject) awaitUpstream(request.subject)
            final advice = runcast.post('/v1/limits', 'ask', request)
            if (!advice?.seconds && !advice?.memoryBytes) return []

            final text = "${spelled(advice)} for ${processor.name} (${request.subject ?: context.task.index})"
            if (!settings.logsOnly && !System.getenv('RUNCAST_LOG_ONLY')) {
                Runcast.LOG.debug("Runcast: set $text")
                return [advice] + (advice.retries ?: [])
            }
            Runcast.LOG.info("Runcast: would set $text")
        } catch (Exception error) {
            runcast.warnOnce("cannot ask about ${processor.name}: $error")
        }
        return []
    }

    private Map requestFor(TaskProcessor processor, context, Map own) {
        final task = context.task
        // The local executor ends the whole run if a task asks for more memory than there is.
        final machine = processor.executor.name == 'local' ? [memoryBytes: SysHelper.availMemory.toBytes()] : [:]
        return settings.request + [
            task: processor.name,
            run: session.uniqueId.toString(),
            subject: task.tag?.toString() ?: null,
            inputs: [cpus: task.cpus, queue: task.queue?.toString(), bytes: inputBytes(context)],
            limits: own,
            ceiling: machine + (settings.request.ceiling ?: [:]),
        ]
    }

    /** Nextflow hands a task's outputs on before it tells observers of its end, which is the next task's context. */
    private void awaitUpstream(String subject) {
        final ended = unlearned.findAll { it.key.completed && it.key.task.config.tag?.toString() == subject }
        outbox.await(ended.values(), Runcast.DEADLINE_MS)
    }

    private static String spelled(Map limits) {
        final time = limits.seconds ? "time ${new Duration(limits.seconds * 1000L)}" : null
        final memory = limits.memoryBytes ? "memory ${new MemoryUnit(limits.memoryBytes as long)}" : null
        return [time, memory].findAll().join(', ')
    }

    private CompletableFuture report(String event, TaskHandler handler, TraceRecord trace) {
        // A cached task of a run without metrics has no record.
        if (!trace) return CompletableFuture.completedFuture(null)
        final fields = trace.store.subMap(FIELDS).collectEntries { name, value ->
            [name, value instanceof Number ? value : value?.toString()]
        }
        final bytes = inputBytes(handler.task.context)
        return send(event: event, trace: fields, runcast: [inputs: bytes == null ? [:] : [bytes: bytes]])
    }

    private CompletableFuture send(Map message) {
        outbox.send(message + [runId: session.uniqueId.toString(), utcTime: java.time.Instant.now().toString()])
    }

    /** The size of a task's input files. Folders are left out, since they could take long to add up. */
    private static Long inputBytes(context) {
        try {
            final values = context.values().collectMany { it instanceof BlankSeparatedList ? it.toList() : [it] }
            final files = values.grep(TaskPath)*.toRealPath().findAll { Files.isRegularFile(it) }
            return files ? files.sum { Files.size(it) } : null
        } catch (Exception ignored) {
            return null
        }
    }
}

return { Map settings ->
    // Nextflow reads its config more than once, and for commands that run nothing.
    if (!Plugins.manager || System.setProperty('runcast.observer', 'added')) return
    final factory = { Session session -> [new RuncastObserver(session, settings)] } as TraceObserverFactory
    final descriptor = new ExtensionDescriptor(0, factory.getClass())
    final extension = new ExtensionWrapper(descriptor, { factory } as ExtensionFactory)
    final find = { type, plugin = null -> type == TraceObserverFactory && !plugin ? [extension] : [] }
    final finder = [find: find, findClassNames: { [] as Set }]
    Plugins.manager.extensionFinder.add(finder as ExtensionFinder)
}
