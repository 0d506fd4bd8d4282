// Fetches the compilers and libraries with which the tests in this folder build their programs.
plugins {
    base
    `jvm-ecosystem`
}

val groups = mapOf(
    "kotlin-compiler" to libs.kotlin.compiler,
    "scala-2" to libs.scala.compiler,
    "scala-3" to libs.scala3.compiler,
    "spring-boot" to libs.spring.boot.starter,
    "spring-boot-tools" to libs.spring.boot.loader.tools,
)

for ((group, library) in groups) {
    configurations.create(group)
    dependencies.add(group, library)
}

tasks.register<Sync>("libraries") {
    description = "Copies each group of jars to a folder of build/install-test-libraries."
    for (group in groups.keys) {
        from(configurations[group]) { into(group) }
    }
    into(rootProject.layout.buildDirectory.dir("install-test-libraries"))
}
