// What this repository adds to the examples. Their own build files need none of it.
subprojects {
    dependencyLocking { lockAllConfigurations() }

    tasks.withType<JavaCompile>().configureEach {
        options.release = 11
        options.encoding = "UTF-8"
        options.compilerArgs.addAll(listOf("-Xlint:all", "-Werror"))
    }

    // The tests unpack the same libraries there, so `make demo` needs no second copy in the home folder.
    tasks.withType<JavaExec>().configureEach {
        systemProperty("org.bytedeco.javacpp.cachedir", rootDir.resolveSibling(".tools/torch-natives/javacpp"))
    }

    // For the tests and the GPU kit, `installDist` writes ../build/NAME, where `java -jar lib/NAME.jar` runs.
    plugins.withType<ApplicationPlugin> {
        val mainClass = the<JavaApplication>().mainClass
        val libraries: FileCollection = configurations["runtimeClasspath"]
        tasks.named<Jar>("jar") {
            archiveFileName = "${project.name}.jar"
            manifest.attributes(
                "Main-Class" to mainClass,
                "Class-Path" to libraries.elements.map { files -> files.joinToString(" ") { it.asFile.name } },
                "Enable-Native-Access" to "ALL-UNNAMED",
            )
        }
        tasks.named<Sync>("installDist") { into(rootDir.resolveSibling("build/${project.name}")) }
    }
}
