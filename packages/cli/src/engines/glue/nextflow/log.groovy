import java.util.concurrent.ConcurrentHashMap
import org.slf4j.LoggerFactory

class Log {
    private static final LOGGER = LoggerFactory.getLogger('nextflow.runcast')
    private static final Set WARNED = ConcurrentHashMap.newKeySet()

    /** Goes to .nextflow.log alone. */
    static void debug(String text) { LOGGER.debug("Runcast: $text") }

    static void info(String text) { LOGGER.info("Runcast: $text") }

    static void warnOnce(String text, String kind = text) {
        if (WARNED.add(kind)) LOGGER.warn("Runcast: $text")
    }

    /** The work's result, or null if it fails. Nextflow would either hide an error of ours or end the run for it. */
    static guarded(String purpose, Closure work) {
        try {
            return work.call()
        } catch (Throwable error) {
            warnOnce("could not $purpose, and the run goes on: $error", purpose)
            LOGGER.debug("Runcast: could not $purpose", error)
            return null
        }
    }
}
