plugins {
    `java-library`
}

base.archivesName = "gpuprof-annotations"

dependencies {
    testImplementation(platform(libs.junit.bom))
    testImplementation(libs.junit.jupiter)
    testRuntimeOnly(libs.junit.launcher)
}

tasks.compileJava {
    options.release = 8
    // JDK 21 and later warn that release 8 is obsolete.
    options.compilerArgs.addAll(listOf("-Xlint:-options", "-Xdoclint:all/protected"))
}

tasks.jar {
    manifest.attributes(
        "Automatic-Module-Name" to "dev.gpuprof",
        "Implementation-Version" to project.version,
    )
    metaInf.from(rootDir.resolve("LICENSE"))
}
