plugins {
    `java-gradle-plugin`
}

base.archivesName = "gpuprof-gradle-plugin"

gradlePlugin.plugins.create("gpuprof") {
    id = "dev.gpuprof"
    implementationClass = "dev.gpuprof.gradle.GpuProfPlugin"
    displayName = "gpuprof"
    description = "Profiles the GPU work of a program or its tests."
}

// The plugin carries the two jars, so that a build needs no repository but the plugin's.
val bundled = configurations.create("bundled") { isTransitive = false }
// JUnit for the projects that the tests build, which have no repositories.
val sampleLibraries = configurations.create("sampleLibraries")

dependencies {
    bundled(project(":annotations"))
    bundled(project(":agent", "shadow"))

    testImplementation(platform(libs.junit.bom))
    testImplementation(libs.junit.jupiter)
    testRuntimeOnly(libs.junit.launcher)

    sampleLibraries(platform(libs.junit.bom))
    sampleLibraries(libs.junit.jupiter)
    sampleLibraries(libs.junit.launcher)
}

tasks.jar {
    into("dev/gpuprof/gradle") { from(bundled) { rename("(-[0-9.]+)?\\.jar$", ".jar.bin") } }
    manifest.attributes("Implementation-Version" to project.version)
    metaInf.from(rootDir.resolve("LICENSE"))
}

tasks.validatePlugins { enableStricterValidation = true }

tasks.test {
    val jars: FileCollection = bundled
    val manual = rootDir.resolve("docs/gradle.md")
    inputs.files(jars, manual)
    jvmArgumentProviders.add(CommandLineArgumentProvider { listOf("-Dgpuprof.jars=${jars.asPath}") })
    systemProperty("gpuprof.manual", manual.path)
}

// These run whole builds, some on the fake GPU, so `make plugin-tests` runs them and `check` does not.
val functional = sourceSets.create("functionalTest")
configurations[functional.implementationConfigurationName].extendsFrom(configurations.testImplementation.get())
configurations[functional.runtimeOnlyConfigurationName].extendsFrom(configurations.testRuntimeOnly.get())
dependencies.add(functional.implementationConfigurationName, dependencies.gradleTestKit())

tasks.named<JavaCompile>(functional.compileJavaTaskName) { options.release = 17 }

tasks.register<Test>("functionalTest") {
    group = "verification"
    description = "Builds sample projects with TestKit, on the oldest Gradle that the plugin supports and on this one."
    testClassesDirs = functional.output.classesDirs
    classpath = functional.runtimeClasspath
    dependsOn("publishAllPublicationsToTestsRepository", ":annotations:publishAllPublicationsToTestsRepository")
    doNotTrackState("The tests use tools and files that Gradle does not build")
    val libraries: FileCollection = sampleLibraries
    jvmArgumentProviders.add(CommandLineArgumentProvider { listOf("-Dgpuprof.junit=${libraries.asPath}") })
    systemProperty("gpuprof.root", rootDir.path)
    systemProperty("gpuprof.version", version)
    systemProperty("gpuprof.gradle", gradle.gradleHomeDir!!.path)
}
