import java.util.concurrent.TimeUnit

/** The word in a Slurm job's comment by which `runcast sync slurm` knows the job. */
class SlurmComment {
    /** Keeps the job's row in sacct from counting as a second task. */
    static final String REPORTED = 'runcast:reported'

    /** Slurm takes 1,024 bytes, and the site and the resizer add words of their own. */
    private static final int MOST_CHARACTERS = 700
    private static final long SQUEUE_SECONDS = 10
    private static final SITES_COMMENT = ~/--comment[= ]+(?:"([^"]*)"|'([^']*)'|(\S+))/
    private static final LIMIT_OPTIONS = [seconds: ~/(^|\s)(-t|--time[= ])/, memoryBytes: ~/(^|\s)--mem(-per-\w+)?[= ]/]

    /** Lets `sync slurm --resize` ask the same question again while the job waits. Null if it is too long. */
    static String resizable(Map request) {
        final prefixed = { String prefix, Map items -> items.collectEntries { ["$prefix.$it.key", it.value] } }
        final items = request.subMap('workflow', 'task', 'run', 'subject', 'version') + request.inputs +
            prefixed('ask', request.subMap('engine', 'risk', 'goal')) +
            prefixed('own', request.limits) +
            prefixed('ask.ceiling', request.ceiling)
        final pairs = items.findAll { it.value != null }.collect { name, value -> "$name=${encoded(value)}" }
        final word = [REPORTED, 'resize', *pairs].join(',')
        return word.size() <= MOST_CHARACTERS ? word : null
    }

    /** Slurm keeps the last comment that it is given, so the site's own is repeated in ours. */
    static withWord(clusterOptions, String word) {
        final sites = (textOf(clusterOptions) =~ SITES_COMMENT).collect { it.drop(1).find() }.takeRight(1)
        final option = "--comment=\"${[*sites, word].findAll().join(' ')}\"".toString()
        return clusterOptions instanceof Collection ? [*clusterOptions, option] : "${clusterOptions ?: ''} $option".trim()
    }

    /** The resources that the site's options set, whatever the directives say. */
    static Set<String> resourcesSetBy(clusterOptions) { LIMIT_OPTIONS.findAll { textOf(clusterOptions) =~ it.value }.keySet() }

    /** The items in the job's word now. Null if Slurm does not say, as it forgets a job soon after its end. */
    static Map<String, String> itemsOf(String jobId) {
        final squeue = new ProcessBuilder('squeue', '--noheader', '--states=all', "--jobs=$jobId", '--format=%k')
            .redirectError(ProcessBuilder.Redirect.DISCARD)
            .start()
        try {
            if (!squeue.waitFor(SQUEUE_SECONDS, TimeUnit.SECONDS)) return null
            final word = squeue.inputStream.getText('UTF-8').tokenize().find { it.startsWith('runcast:') }
            return word?.tokenize(',')?.findAll { it.contains('=') }?.collectEntries { item ->
                item.split('=', 2).collect { URLDecoder.decode(it, 'UTF-8') }
            }
        } finally {
            squeue.destroy()
        }
    }

    private static String textOf(options) { options instanceof Collection ? options.join(' ') : options ?: '' }

    private static String encoded(value) {
        URLEncoder.encode(value.toString(), 'UTF-8').replace('+', '%20').replace('*', '%2A').replace('%3A', ':')
    }
}
