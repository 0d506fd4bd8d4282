package pipeline

import dev.gpuprof.GpuProf
import dev.gpuprof.GpuRegion
import kotlin.concurrent.thread
import kotlin.coroutines.Continuation
import kotlin.coroutines.EmptyCoroutineContext
import kotlin.coroutines.resume
import kotlin.coroutines.startCoroutine
import kotlin.coroutines.suspendCoroutine

var waiting: Continuation<Unit>? = null

suspend fun pause() = suspendCoroutine { waiting = it }

/** Each resumption is on a thread of its own, and the coroutine is suspended during "waiting". */
fun drive(block: suspend () -> Unit) {
    block.startCoroutine(Continuation(EmptyCoroutineContext) { it.getOrThrow() })
    while (true) {
        val next = waiting ?: return
        waiting = null
        GpuProf.region("waiting").close()
        thread(name = "resumer") { next.resume(Unit) }.join()
    }
}

@GpuRegion("piece") fun piece() {}

@GpuRegion("fetch")
suspend fun fetch() {
    piece()
    pause()
    piece()
    decode()
    piece()
}

suspend fun decode() {
    pause()
    GpuProf.region("decoding").close()
}

@GpuRegion("tail") suspend fun endsInASuspendingCall() = pause()

interface Stage {
    @GpuRegion fun prepare(): Int = 1
}

open class Model : Stage {
    @GpuRegion("serve")
    open suspend fun serve() {
        GpuProf.region("before").close()
        pause()
        GpuProf.region("after").close()
    }

    @GpuRegion fun predict(batch: Int = 8) = batch

    @GpuRegion @JvmOverloads fun warmUp(rounds: Int = 1) = rounds

    @GpuRegion internal fun tune() {}

    companion object {
        @GpuRegion @JvmStatic fun load() = Model()
    }
}

@GpuRegion fun topLevel() {}

fun main() {
    drive { fetch() }
    drive { endsInASuspendingCall() }
    val model = Model.load()
    drive { model.serve() }
    model.prepare()
    model.predict()
    model.tune()
    topLevel()
    // As Java would call them.
    Model::class.java.getMethod("load").invoke(null)
    Model::class.java.getMethod("warmUp").invoke(model)
    println("ran")
}
