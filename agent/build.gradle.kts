import java.security.MessageDigest
import java.util.HexFormat

buildscript {
    configurations.classpath { resolutionStrategy.activateDependencyLocking() }
}

plugins {
    java
    alias(libs.plugins.shadow)
}

// Hooks is defined in the bootstrap loader, so it is compiled apart, against the JDK alone.
val hooks = sourceSets.create("hooks")
// The entry points are Java 8 bytecode, so that an old JVM gets a message and runs on.
val entry = sourceSets.create("entry") { compileClasspath += sourceSets.main.get().output }

// For the Spark plugin, which calls the hooks itself.
configurations.consumable("hooksApi") {
    outgoing.artifact(tasks.named<JavaCompile>(hooks.compileJavaTaskName).flatMap { it.destinationDirectory })
}

dependencies {
    compileOnly(hooks.output)
    implementation(libs.asm)
    implementation(libs.asm.analysis)
    implementation(libs.asm.tree)
    // Not on the compile class path: the agent must not load the API before it can rewrite it.
    runtimeOnly(project(":annotations"))

    testImplementation(hooks.output)
    testImplementation(project(":annotations"))
    testImplementation(platform(libs.junit.bom))
    testImplementation(libs.junit.jupiter)
    testRuntimeOnly(libs.junit.launcher)
}

tasks.withType<JavaCompile>().configureEach {
    // The first invokedynamic of a JVM costs tens of milliseconds.
    options.compilerArgs.add("-XDstringConcat=inline")
}

tasks.named<JavaCompile>(entry.compileJavaTaskName) {
    options.release = 8
    options.compilerArgs.add("-Xlint:-options")
}

val nativeFolder = rootDir.resolve("build/native")

val buildNative = tasks.register<Exec>("buildNative") {
    description = "Builds the recorder and the command. It always runs: Cargo knows what has changed."
    commandLine(rootDir.resolve("scripts/build-native"), "--quiet")
    // A build that includes ours for its plugin runs our tasks again only if a declared input has changed.
    inputs.dir(rootDir.resolve("native"))
    inputs.files(rootDir.resolve("Cargo.toml"), rootDir.resolve("Cargo.lock"), rootDir.resolve("scripts/build-native"))
}

val nativeFiles = fileTree(nativeFolder) {
    include("linux-*/libgpuprof_recorder.so", "linux-*/gpuprof")
    builtBy(buildNative)
}

val notices = fileTree(nativeFolder.resolve("notices")) { builtBy(buildNative) }

val nativeIndex = tasks.register("nativeIndex") {
    description = "Writes the hash and sizes of each platform's native files."
    val files: FileCollection = nativeFiles
    val index = layout.buildDirectory.file("native/index.properties")
    inputs.files(files)
    outputs.file(index)
    doLast {
        val platforms = files.sorted().groupBy { it.parentFile.name }
        val lines = platforms.flatMap { (platform, parts) ->
            val digest = MessageDigest.getInstance("SHA-256")
            parts.forEach { digest.update(it.readBytes()) }
            parts.map { "$platform/${it.name}=${it.length()}" } +
                "$platform/hash=${HexFormat.of().formatHex(digest.digest(), 0, 12)}"
        } + "platforms=${platforms.keys.joinToString(" and ")}"
        index.get().asFile.writeText(lines.joinToString("\n", postfix = "\n"))
    }
}

// Other machines take the jar from a repository, so a build that fell back to this one must not get there unasked.
tasks.named { it.endsWith("PublicationToFolderRepository") }.configureEach {
    val files: FileCollection = nativeFiles
    val choice = providers.environmentVariable("GPUPROF_NATIVE")
    doFirst {
        check(choice.orNull == "host" || files.map { it.parentFile }.distinct().size == 2) {
            "The agent was built for this machine only. Run `GPUPROF_NATIVE=all scripts/build-native` to see " +
                "what is missing, or set GPUPROF_NATIVE=host to publish it as it is."
        }
    }
}

// Under a name that no class loader finds: a second Hooks class would have no native methods.
val hooksResource = tasks.register<Sync>("hooksResource") {
    from(hooks.output.classesDirs)
    eachFile {
        check(name == "Hooks.class") { "Hooks must be one class file, but there is also $name." }
        path = "Hooks.bin"
    }
    includeEmptyDirs = false
    into(layout.buildDirectory.dir("hooks"))
}

tasks.shadowJar {
    archiveFileName = "gpuprof-agent.jar"
    from(entry.output)
    into("dev/gpuprof/agent/bundle") { from(nativeFiles, nativeIndex, hooksResource) }
    metaInf.from(notices)
    relocate("org.objectweb.asm", "dev.gpuprof.agent.asm")
    manifest.attributes(
        "Premain-Class" to "dev.gpuprof.agent.Agent",
        "Agent-Class" to "dev.gpuprof.agent.LateAgent",
        "Main-Class" to "dev.gpuprof.agent.Agent",
        "Can-Retransform-Classes" to "true",
        "Implementation-Title" to "gpuprof",
        "Implementation-Version" to project.version,
    )
}
