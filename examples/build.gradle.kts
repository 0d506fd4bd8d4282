// `installDist` writes each example to build/NAME, where `java -jar lib/NAME.jar` runs it.
subprojects {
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
        tasks.named<Sync>("installDist") { into(rootProject.layout.buildDirectory.dir(project.name)) }
    }
}
