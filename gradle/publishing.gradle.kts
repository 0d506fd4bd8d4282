// The Maven publications of a project that users depend on. `make install` and `make publish` write them.
apply(plugin = "maven-publish")

val artifact = "gpuprof-${project.name}"
val summary = mapOf(
    "agent" to "The Java agent of gpuprof, a GPU profiler for JVM programs, with its native parts and its command.",
    "annotations" to "@GpuRegion and the GpuProf API of gpuprof, a GPU profiler for JVM programs.",
    "gradle-plugin" to "The Gradle plugin of gpuprof, a GPU profiler for JVM programs.",
    "spark" to "The Apache Spark plugin of gpuprof, a GPU profiler for JVM programs.",
).getValue(project.name)

plugins.withType<JavaPlugin> {
    configure<JavaPluginExtension> {
        withSourcesJar()
        withJavadocJar()
    }
    tasks.withType<Javadoc>().configureEach {
        options.encoding = "UTF-8"
        (options as StandardJavadocDocletOptions).addBooleanOption("Xdoclint:all,-missing", true)
    }
    for (name in listOf("sourcesJar", "javadocJar")) {
        tasks.named<Jar>(name) { metaInf.from(rootDir.resolve("LICENSE")) }
    }
}

val publishing = the<PublishingExtension>()

publishing.repositories.maven {
    name = "folder"
    url = rootDir.resolve(providers.gradleProperty("repository").getOrElse("build/repository")).toURI()
}

publishing.repositories.maven {
    name = "tests"
    url = rootDir.resolve("build/test-repository").toURI()
}

publishing.publications.withType<MavenPublication>().configureEach {
    if (!name.endsWith("PluginMarkerMaven")) {
        artifactId = artifact
        pom.name = artifact
        pom.description = summary
    }
    pom.licenses {
        license {
            name = "Apache-2.0"
            url = "https://www.apache.org/licenses/LICENSE-2.0.txt"
        }
    }
}

// The Gradle plugin's own publications, its marker among them, come from java-gradle-plugin.
if (project.name in listOf("annotations", "spark")) {
    afterEvaluate { publishing.publications.create<MavenPublication>("maven") { from(components["java"]) } }
}

// The agent is its one jar, with no dependencies.
pluginManager.withPlugin("com.gradleup.shadow") {
    afterEvaluate {
        val sourceSets = the<SourceSetContainer>()
        tasks.named<Jar>("sourcesJar") { from(sourceSets["entry"].allSource, sourceSets["hooks"].allSource) }
        tasks.named<Javadoc>("javadoc") {
            setSource(sourceSets["entry"].allJava)
            classpath = sourceSets["entry"].compileClasspath
        }
        publishing.publications.create<MavenPublication>("maven") {
            artifact(tasks.named("shadowJar")) { classifier = null }
            artifact(tasks.named("sourcesJar"))
            artifact(tasks.named("javadocJar"))
        }
    }
}
