import nextflow.processor.TaskConfig
import nextflow.util.Duration
import nextflow.util.MemoryUnit

/** Limits are maps as in Runcast's API, with `seconds` and `memoryBytes` where they are set. */
class Limits {
    static final Map<String, String> DIRECTIVES = [seconds: 'time', memoryBytes: 'memory']
    static final Set<String> RESOURCES = DIRECTIVES.keySet()

    static Map of(Map amounts) { RESOURCES.findAll { amounts?.get(it) }.collectEntries { [it, amounts[it] as long] } }

    static Map of(Duration time, MemoryUnit memory) { of(seconds: time?.toSeconds(), memoryBytes: memory?.toBytes()) }

    static Map requestedBy(TaskConfig config) { of(config.getTime() as Duration, config.getMemory() as MemoryUnit) }

    static Map least(List<Map> all) { of(RESOURCES.collectEntries { [it, all*.get(it).findAll().min()] }) }

    /** A limit where the pipeline has none is a cut too. */
    static boolean isCut(Map limits, Map own) { limits.any { name, amount -> !own[name] || amount < own[name] } }

    static String spelled(Map limits) {
        final time = limits.seconds ? "time ${new Duration(limits.seconds * 1000L)}" : null
        final memory = limits.memoryBytes ? "memory ${new MemoryUnit(limits.memoryBytes as long)}" : null
        return [time, memory].findAll().join(', ')
    }
}
