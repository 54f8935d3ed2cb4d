import groovy.json.JsonSlurperClassic
import java.lang.reflect.InvocationHandler
import java.lang.reflect.Method
import nextflow.Session
import nextflow.plugin.Plugins
import org.pf4j.ExtensionDescriptor
import org.pf4j.ExtensionFactory
import org.pf4j.ExtensionFinder
import org.pf4j.ExtensionWrapper

/** Registers the observer as a plugin would, so that nothing has to be downloaded. */
class Installer {
    /** Nextflow's default fields, and those that tell what a task had asked for. */
    private static final TRACE_FIELDS = 'task_id,hash,native_id,name,process,tag,status,exit,submit,start,complete,' +
        'duration,realtime,container,cpus,memory,time,queue,hostname,%cpu,peak_rss,peak_vmem,rchar,wchar,error_action'

    /** Nextflow 25.04 brought the second version of the interfaces, and deprecated the first. */
    private static final String VERSION = Session.getResource('/nextflow/trace/TraceObserverV2.class') ? 'V2' : ''

    static void install(Map settings) {
        final factoryType = Session.classLoader.loadClass("nextflow.trace.TraceObserverFactory$VERSION")
        final create = { Session session -> Log.guarded('start') { observersOf(session, settings) } ?: [] }
        final factory = create.asType(factoryType)
        final extension = new ExtensionWrapper(new ExtensionDescriptor(0, factory.getClass()), { factory } as ExtensionFactory)
        final find = { type, plugin = null -> type == factoryType && !plugin ? [extension] : [] }
        // It goes before Nextflow's own factory, which reads the trace's settings.
        Plugins.manager.extensionFinder.finders.add(0, [find: find, findClassNames: { [] as Set }] as ExtensionFinder)
    }

    private static List observersOf(Session session, Map settings) {
        // In these modes no task does its work, so there is nothing to advise or to learn.
        if (session.stubRun || session.preview) return []
        if (!session.config.trace) session.config.trace = [enabled: true, fields: TRACE_FIELDS]
        final observerType = Session.classLoader.loadClass("nextflow.trace.TraceObserver$VERSION")
        final calls = new ObserverCalls(observer: new RunObserver(session, settings))
        return [java.lang.reflect.Proxy.newProxyInstance(Session.classLoader, [observerType] as Class[], calls)]
    }
}

/** Passes on the calls of either version of Nextflow's interface, and shows the errors that Nextflow would hide. */
class ObserverCalls implements InvocationHandler {
    RunObserver observer

    Object invoke(Object proxy, Method method, Object[] args) {
        if (method.declaringClass == Object) return method.name == 'equals' ? proxy.is(args[0]) : method.invoke(this, args)
        // Without this, Nextflow measures neither a task's own time nor its memory.
        if (method.name == 'enableMetrics') return true
        final name = method.name.replaceFirst(/^onProcess(?=Submit|Start|Complete|Cached)/, 'onTask')
        if (!observer.respondsTo(name)) return null
        Log.guarded("follow the run in $name") {
            final values = args?.toList() ?: []
            // The second version puts a task's handler and record in one event.
            observer."$name"(*(method.name.startsWith('onTask') ? [values[0].handler, values[0].trace] : values))
        }
        return null
    }
}

return { String settings, List<String> table ->
    final json = new JsonSlurperClassic()
    Installer.install(json.parseText(settings) + [table: table?.collect { json.parseText(it) }?.collectEntries { [it.process, it] }])
}
