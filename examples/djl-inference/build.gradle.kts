plugins {
    application
    id("dev.gpuprof") version "0.1.0"
}

repositories { mavenCentral() }

dependencies {
    implementation("ai.djl.pytorch:pytorch-engine:0.36.0")
    runtimeOnly("ai.djl.pytorch:pytorch-jni:2.7.1-0.36.0")
    // The CPU build. docs/examples.md says how to change to the GPU one.
    runtimeOnly("ai.djl.pytorch:pytorch-native-cpu:2.7.1:linux-x86_64")
    runtimeOnly("org.slf4j:slf4j-nop:2.0.17")
}

application.mainClass = "search.Main"

// The program has no annotation: the report's regions are the agent's built-in ones for DJL.
gpuprof.addAnnotations = false
