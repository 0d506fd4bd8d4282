plugins {
    application
    id("dev.gpuprof") version "0.1.0"
}

repositories { mavenCentral() }

dependencies {
    // The CPU build. docs/examples.md says how to change to the GPU one.
    for (module in listOf("javacpp:1.5.13", "openblas:0.3.31-1.5.13", "pytorch:2.10.0-1.5.13")) {
        implementation("org.bytedeco:$module")
        runtimeOnly("org.bytedeco:$module:linux-x86_64")
    }
}

application.mainClass = "digits.Main"
