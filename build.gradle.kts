plugins {
    base
    checkstyle
    `jvm-ecosystem`
}

allprojects {
    group = "dev.gpuprof"
    version = "0.1.0"

    dependencyLocking { lockAllConfigurations() }

    tasks.register("resolveAll") {
        description = "Resolves every dependency; with --write-locks it renews the lock files."
        dependsOn("dependencies", "buildEnvironment")
    }
}

subprojects {
    plugins.withType<JavaPlugin> {
        tasks.withType<JavaCompile>().configureEach {
            options.release.convention(11)
            options.encoding = "UTF-8"
            options.compilerArgs.addAll(listOf("-Xlint:all", "-Werror"))
        }
        tasks.withType<Test>().configureEach {
            useJUnitPlatform()
            testLogging.exceptionFormat = org.gradle.api.tasks.testing.logging.TestExceptionFormat.FULL
        }
    }
}

for (published in listOf(":annotations", ":agent", ":gradle-plugin", ":spark")) {
    findProject(published)?.apply(from = rootDir.resolve("gradle/publishing.gradle.kts"))
}

val distributed = configurations.create("distributed") { isTransitive = false }

dependencies {
    distributed(project(":annotations"))
    distributed(project(":agent", "shadow"))
    findProject(":spark")?.let { distributed(project(it.path)) }
}

tasks.register<Sync>("dist") {
    group = "distribution"
    description = "Writes the agent, the annotations, the Spark plugin and the command to build/dist."
    from(distributed) { rename("-[0-9.]+\\.jar$", ".jar") }
    dependsOn(":agent:buildNative")
    val processor = System.getProperty("os.arch").replace("amd64", "x86_64")
    from("build/native/linux-$processor/gpuprof") { filePermissions { unix("755") } }
    from("build/native/notices")
    into(layout.buildDirectory.dir("dist"))
}

// The linters work on files, not source sets, because the tests compile some programs themselves.
val javaSources = fileTree(rootDir) {
    include(listOf("annotations", "agent", "gradle-plugin", "spark", "examples", "tests").map { "$it/**/*.java" })
    exclude("**/build/**")
}

val formatter = configurations.create("formatter")

dependencies {
    formatter(libs.google.java.format)
    checkstyle(libs.checkstyle)
}

checkstyle {
    configDirectory = layout.projectDirectory.dir("gradle")
    maxWarnings = 0
}

val checkstyleAll = tasks.register<Checkstyle>("checkstyle") {
    group = "verification"
    description = "Runs Checkstyle on every Java file."
    source(javaSources)
    exclude("**/module-info.java") // Checkstyle cannot parse module declarations.
    classpath = files()
    reports.html.required = false
}

fun JavaExec.runFormatter(vararg flags: String) {
    val sources: FileCollection = javaSources
    classpath = formatter
    mainClass = "com.google.googlejavaformat.java.Main"
    jvmArgs("-XX:TieredStopAtLevel=1")
    for (part in listOf("api", "code", "file", "parser", "tree", "util")) {
        jvmArgs("--add-exports=jdk.compiler/com.sun.tools.javac.$part=ALL-UNNAMED")
    }
    args(*flags)
    argumentProviders.add(CommandLineArgumentProvider { sources.map { it.path } })
}

tasks.register<JavaExec>("format") {
    description = "Formats every Java file."
    runFormatter("--replace")
}

val formatCheck = tasks.register<JavaExec>("formatCheck") {
    group = "verification"
    description = "Lists the Java files that the format task would change, and fails if there is one."
    runFormatter("--dry-run", "--set-exit-if-changed")
    inputs.files(javaSources)
    val passed = layout.buildDirectory.file("tmp/formatCheck.passed")
    outputs.file(passed)
    doLast { passed.get().asFile.writeText("") }
}

tasks.check { dependsOn(checkstyleAll, formatCheck) }
