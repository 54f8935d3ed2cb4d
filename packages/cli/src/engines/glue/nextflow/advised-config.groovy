import groovy.transform.CompileStatic
import nextflow.processor.ErrorStrategy
import nextflow.processor.TaskConfig
import nextflow.util.Duration
import nextflow.util.MemoryUnit

/**
 * A task's directives, with our limits and retries in front of the pipeline's. Closures could do the same, but they
 * make Nextflow ask more of a cache entry, so that results from before the glue would be computed again.
 */
@CompileStatic
class AdvisedConfig extends TaskConfig {
    private Attempts attempts

    AdvisedConfig(Map<String, Object> directives, Attempts attempts) {
        super(directives)
        this.attempts = attempts
    }

    Attempts attempts() { attempts }

    Duration getTime() {
        final attempt = attempts.of(this)
        if (attempt == null) return super.getTime()
        return attempt.limits.seconds ? new Duration((attempt.limits.seconds as long) * 1000) : null
    }

    MemoryUnit getMemory() {
        final attempt = attempts.of(this)
        if (attempt == null) return super.getMemory()
        return attempt.limits.memoryBytes ? new MemoryUnit(attempt.limits.memoryBytes as long) : null
    }

    def getClusterOptions() {
        final own = super.getClusterOptions()
        if (!attempts.isMarkedForSlurm) return own
        return SlurmComment.withWord(own, attempts.of(this)?.resizeWord ?: SlurmComment.REPORTED)
    }

    ErrorStrategy getErrorStrategy() { attempts.isRetriedByUs(this) ? ErrorStrategy.RETRY : super.getErrorStrategy() }

    int getMaxErrors() { attempts.isRetriedByUs(this) ? -1 : super.getMaxErrors() }

    int getMaxRetries() { attempts.isRetriedByUs(this) ? Integer.MAX_VALUE : super.getMaxRetries() + attempts.hiddenFailures }

    /** The pipeline's closures read properties, and Nextflow calls the getters. */
    def getProperty(String name) { name == 'maxRetries' ? super.getMaxRetries() : super.getProperty(name) }

    Object put(String name, Object value) {
        final isCount = attempts != null && (name == 'attempt' || name == 'retryCount')
        return super.put(name, isCount ? Math.max(1, (value as int) - attempts.hiddenFailures) : value)
    }
}
