// Fetches other people's jars for the tests in this folder, which compile their own programs.
plugins {
    base
    `jvm-ecosystem`
}

val libraries = configurations.create("libraries") { isTransitive = false }
val spark = configurations.create("spark")

dependencies {
    libraries(libs.asm)
    libraries(libs.asm.tree)
    libraries(libs.bundles.agent.neighbours)
    libraries(variantOf(libs.jacoco.agent) { classifier("runtime") })
    libraries(libs.bundles.bytecode.corpus)
    libraries(libs.onnxruntime)
    spark(libs.spark.sql)
}

tasks.register<Sync>("libraries") {
    description = "Copies the jars that the agent's tests use to build/agent-test-libraries."
    from(libraries) { rename("-[0-9].*\\.jar$", ".jar") }
    into(rootProject.layout.buildDirectory.dir("agent-test-libraries"))
}

tasks.register<Sync>("spark") {
    description = "Copies Spark and what it needs to build/spark."
    from(spark)
    into(rootProject.layout.buildDirectory.dir("spark"))
}
