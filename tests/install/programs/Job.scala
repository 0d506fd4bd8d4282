package job

import dev.gpuprof.{GpuProf, GpuRegion}
import scala.annotation.tailrec
import scala.util.{Try, Using}

trait Stage {
  @GpuRegion def prepare(): Int = 1

  def clean(): Int = 2
}

class Model extends Stage {
  @GpuRegion override def clean(): Int = super.clean()

  @GpuRegion def predict(batch: Int = 8): Int = batch

  @GpuRegion def +(other: Model): Model = other

  @GpuRegion("fail") def fail(): Nothing = throw new IllegalStateException

  @GpuRegion("countDown") @tailrec final def countDown(n: Int): Int = if (n == 0) 0 else countDown(n - 1)
}

object Job {
  @GpuRegion def load(): Model = new Model

  @GpuRegion def main(args: Array[String]): Unit = {
    val model = load()
    model.prepare()
    model.clean()
    Using.resource(GpuProf.region("batches")) { _ => (1 to 3).foreach(_ => model.predict()) }
    model + model
    model.countDown(5)
    println(if (Try(model.fail()).isFailure) "ran" else "did not throw")
  }
}
