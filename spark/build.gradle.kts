plugins {
    java
}

base.archivesName = "gpuprof-spark"

// The agent stays a jar of its own, because it goes on the executor's system class path.
val bundled = configurations.create("bundled") { isTransitive = false }
// Spark brings these. Without what they depend on, they are a sixth of the download.
val provided = configurations.create("provided") { isTransitive = false }

dependencies {
    bundled(project(":agent", "shadow"))
    provided(project(":agent", "hooksApi"))
    provided(libs.bundles.spark.api)
    compileOnly(files(provided))

    testImplementation(files(provided))
    testImplementation(platform(libs.junit.bom))
    testImplementation(libs.junit.jupiter)
    testRuntimeOnly(libs.junit.launcher)
}

tasks.jar {
    into("dev/gpuprof/spark") { from(bundled) }
    manifest.attributes("Implementation-Title" to "gpuprof-spark", "Implementation-Version" to project.version)
    metaInf.from(rootDir.resolve("LICENSE"))
}
