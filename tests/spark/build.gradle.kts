// Fetches the releases of Spark that the tests in this folder run.
plugins {
    base
    `jvm-ecosystem`
}

val releases = mapOf("3.5" to libs.spark3.core, "3.5-scala2.13" to libs.spark3.scala213.core, "4" to libs.spark4.core)

// Large, and not loaded by these jobs.
val unused = listOf("com.ibm.icu", "org.apache.curator", "org.apache.zookeeper", "org.rocksdb")

val jars = releases.mapValues { (release, core) ->
    configurations.create("spark$release") {
        dependencies.addLater(core)
        unused.forEach { exclude(group = it) }
        exclude(module = "netty-tcnative-boringssl-static")
    }
}

tasks.register<Sync>("homes") {
    description = "Makes a SPARK_HOME for each release, under build/spark-homes."
    jars.forEach { (release, files) -> into("$release/jars") { from(files) } }
    into(rootProject.layout.buildDirectory.dir("spark-homes"))
}
