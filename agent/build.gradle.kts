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

val nativeFiles = listOf("libgpuprof_recorder.so", "gpuprof").map { rootDir.resolve("target/release/$it") }

val nativeIndex = tasks.register("nativeIndex") {
    description = "Writes the platform, hash and sizes of the native files, which Cargo builds."
    val files = nativeFiles
    val index = layout.buildDirectory.file("native/index.properties")
    inputs.files(files)
    outputs.file(index)
    doLast {
        val digest = MessageDigest.getInstance("SHA-256")
        for (file in files) {
            check(file.isFile) { "$file is missing. Run `make dist`, which builds it first." }
            digest.update(file.readBytes())
        }
        val lines = listOf(
            "platform=${System.getProperty("os.name")} ${System.getProperty("os.arch")}",
            "hash=${HexFormat.of().formatHex(digest.digest(), 0, 12)}",
        ) + files.map { "${it.name}=${it.length()}" }
        index.get().asFile.writeText(lines.joinToString("\n", postfix = "\n"))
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
    relocate("org.objectweb.asm", "dev.gpuprof.agent.asm")
    manifest.attributes(
        "Premain-Class" to "dev.gpuprof.agent.Agent",
        "Main-Class" to "dev.gpuprof.agent.Agent",
        "Can-Retransform-Classes" to "true",
        "Implementation-Title" to "gpuprof",
        "Implementation-Version" to project.version,
    )
}
