import com.google.common.cache.CacheBuilder
import java.nio.file.FileVisitOption
import java.nio.file.FileVisitResult
import java.nio.file.Files
import java.nio.file.Path
import java.nio.file.SimpleFileVisitor
import java.nio.file.attribute.BasicFileAttributes
import nextflow.processor.TaskRun

/** Adds up the files that are staged for a task, whatever lists or records its inputs hold them in. */
class InputSizes {
    private static final int MOST_REMEMBERED = 10_000

    /** Many tasks share one index or database, which is then walked once. */
    private final sizes = CacheBuilder.newBuilder().maximumSize(MOST_REMEMBERED).build()

    Map inputsOf(TaskRun task) {
        final trees = task.getInputFilesMap().values().collect { path -> sizes.get(path) { TreeSize.of(path) } }
        if (!trees) return [:]
        return [bytes: trees*.bytes.sum()] + (trees.any { it.isPartial } ? [partlySized: true] : [:])
    }
}

class TreeSize extends SimpleFileVisitor<Path> {
    private static final int MOST_ENTRIES = 10_000

    long bytes = 0
    boolean isPartial = false
    private int entries = 0

    static TreeSize of(Path path) {
        final size = new TreeSize()
        Files.walkFileTree(path, EnumSet.of(FileVisitOption.FOLLOW_LINKS), Integer.MAX_VALUE, size)
        return size
    }

    FileVisitResult preVisitDirectory(Path folder, BasicFileAttributes attributes) { count(0) }

    FileVisitResult visitFile(Path file, BasicFileAttributes attributes) { count(attributes.size()) }

    FileVisitResult visitFileFailed(Path file, IOException error) {
        isPartial = true
        return count(0)
    }

    private FileVisitResult count(long entryBytes) {
        bytes += entryBytes
        if (++entries < MOST_ENTRIES) return FileVisitResult.CONTINUE
        isPartial = true
        return FileVisitResult.TERMINATE
    }
}
