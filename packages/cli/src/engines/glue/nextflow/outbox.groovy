import groovy.json.JsonOutput
import java.util.concurrent.CompletableFuture
import java.util.concurrent.LinkedBlockingQueue

/** Sends reports in order from a thread of its own. Those that it cannot send go to a file that `runcast import` reads. */
class Outbox {
    private static final int MOST_WAITING = 100_000
    private static final int BATCH_SIZE = 200
    private static final long RETRY_MS = 1_000
    private static final long CLOSING_MS = 10_000

    final File file
    private final Client client
    private final String workflow
    private final waiting = new LinkedBlockingQueue<Map>(MOST_WAITING)
    private volatile CompletableFuture lastDelivery = CompletableFuture.completedFuture(null)
    private volatile boolean isFailing = false

    /** Without a client, every report goes to the file. */
    Outbox(Client client, String workflow, File file) {
        this.client = client
        this.workflow = workflow
        this.file = file
        if (client) Thread.startDaemon('runcast-outbox') { Log.guarded('send reports') { while (true) sendBatch() } }
    }

    /** Completes when the report is delivered or written. */
    synchronized CompletableFuture add(Map message) {
        final letter = [message: message, delivery: new CompletableFuture()]
        if (client && waiting.offer(letter)) lastDelivery = letter.delivery
        else write([letter])
        notifyAll()
        return letter.delivery
    }

    /** Gives up at once while Runcast is away. */
    void await(Collection<CompletableFuture> deliveries, long timeoutMs) {
        final deadlineMs = System.currentTimeMillis() + timeoutMs
        while (!deliveries.every { it.done } && !isFailing && System.currentTimeMillis() < deadlineMs) Thread.sleep(10)
    }

    void close() {
        await([lastDelivery], CLOSING_MS)
        write(waiting.toList())
    }

    /** Reports stay in the queue until they are answered, so that `close` finds all that may not have arrived. */
    private void sendBatch() {
        synchronized (this) {
            while (waiting.isEmpty()) wait()
        }
        final letters = waiting.iterator().take(BATCH_SIZE).toList()
        final receipt = client.report(workflow, letters*.message)
        isFailing = receipt == null
        if (isFailing) {
            Thread.sleep(RETRY_MS)
            return
        }
        if (receipt.isEmpty()) write(letters)
        if (receipt.rejected) Log.warnOnce("a report was rejected: ${receipt.rejected[0].reason}", 'rejected')
        letters.each { waiting.remove() }
        letters*.delivery*.complete(null)
    }

    private synchronized void write(List<Map> letters) {
        if (letters) file.append(letters.collect { JsonOutput.toJson(it.message) + '\n' }.join(), 'UTF-8')
        letters*.delivery*.complete(null)
    }
}
