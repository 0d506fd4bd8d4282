// Programs whose GPU work is known exactly. The tests in tests/gpu and tests/faults run them.
plugins {
    java
}

dependencies {
    implementation(project(":annotations"))
}

tasks.compileJava {
    // A region in a try-with-resources statement is never referred to.
    options.compilerArgs.add("-Xlint:-try")
}

tasks.jar {
    archiveFileName = "programs.jar"
    destinationDirectory = rootProject.layout.buildDirectory.dir("programs")
}
