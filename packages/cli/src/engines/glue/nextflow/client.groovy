import groovy.json.JsonOutput
import groovy.json.JsonSlurperClassic
import java.net.http.HttpClient
import java.net.http.HttpRequest
import java.net.http.HttpResponse
import java.util.concurrent.TimeUnit

/** Calls Runcast's HTTP API. */
class Client {
    private static final long QUESTION_DEADLINE_MS = 5_000
    /** Longer than the server waits for what it has stored to be learned. */
    private static final long REPORT_DEADLINE_MS = 10_000
    /** After a question without an answer, no other is asked for this long, so that tasks do not each wait in turn. */
    private static final long PAUSE_MS = 30_000

    // A proxy or a redirect would be handed the token, so neither is followed.
    private final http = HttpClient.newBuilder()
        .version(HttpClient.Version.HTTP_1_1)
        .proxy(HttpClient.Builder.NO_PROXY)
        .build()
    private final Map endpoints
    private volatile long pausedUntilMs = 0

    /** Finds the system as the command line does. */
    Client(String dataFolder) {
        final env = System.getenv()
        final file = new File(dataFolder ?: env.RUNCAST_DATA_DIR ?: '.runcast', 'endpoints.json')
        if (env.RUNCAST_URL && !dataFolder) {
            final tokens = [askToken: env.RUNCAST_ASK_TOKEN, reportToken: env.RUNCAST_REPORT_TOKEN]
            endpoints = [http: env.RUNCAST_URL, token: env.RUNCAST_TOKEN] + tokens
        } else {
            endpoints = file.canRead() ? new JsonSlurperClassic().parse(file) : [:]
        }
    }

    boolean isPaused() { System.currentTimeMillis() < pausedUntilMs }

    /** Empty where there is no answer. */
    Map ask(String method, Map request) {
        if (paused) return [:]
        final answer = post("/v1/$method", 'ask', request, QUESTION_DEADLINE_MS)
        if (answer == null) pausedUntilMs = System.currentTimeMillis() + PAUSE_MS
        return answer ?: [:]
    }

    /** The receipt; an empty one for a refusal, which trying again would not mend; null while Runcast is away. */
    Map report(String workflow, List<Map> messages) {
        post('/v1/nextflow/batch?workflow=' + URLEncoder.encode(workflow, 'UTF-8'), 'report', messages, REPORT_DEADLINE_MS)
    }

    private Map post(String path, String scope, body, long deadlineMs) {
        if (!endpoints.http) return missed('set RUNCAST_URL and a token, or RUNCAST_DATA_DIR')
        try {
            final request = HttpRequest.newBuilder(URI.create(endpoints.http.replaceAll('/+$', '') + path))
                .header('Authorization', 'Bearer ' + (endpoints[scope + 'Token'] ?: endpoints.token ?: '').trim())
                .header('Content-Type', 'application/json')
                .POST(HttpRequest.BodyPublishers.ofString(JsonOutput.toJson(body)))
                .timeout(java.time.Duration.ofMillis(deadlineMs))
            final response = http.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString())
                .get(deadlineMs, TimeUnit.MILLISECONDS)
            final status = response.statusCode()
            if (status == 200) return new JsonSlurperClassic().parseText(response.body())
            if (status >= 500 || status == 429) return missed("HTTP $status")
            Log.warnOnce("refused to $scope, with HTTP $status: ${response.body().take(300)}", "$scope $status")
            return [:]
        } catch (Exception error) {
            // An error's message can quote a header, so only its kind is shown.
            return missed((error.cause ?: error).getClass().simpleName)
        }
    }

    private static Map missed(String reason) {
        Log.warnOnce("no answer ($reason); the run goes on without it", 'away')
        return null
    }
}
