plugins {
    application
}

dependencies {
    implementation(project(":annotations"))
    implementation(libs.jmh.core)
    annotationProcessor(libs.jmh.generator)
}

tasks.compileJava {
    // JMH's processor leaves @GpuRegion unclaimed, as it should.
    options.compilerArgs.add("-Xlint:-processing")
}

application.mainClass = "dev.gpuprof.jmh.Benchmarks"

tasks.named<JavaExec>("run") {
    description = "Measures what a region costs. --args takes JMH's options."
    dependsOn(":dist")
    systemProperty("gpuprof.agent", rootDir.resolve("build/dist/gpuprof-agent.jar").path)
}
