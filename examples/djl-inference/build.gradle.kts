plugins {
    application
}

// Nothing of gpuprof: the report's regions are the agent's built-in ones for DJL.
dependencies {
    implementation(libs.djl.pytorch.engine)
    runtimeOnly(libs.djl.pytorch.jni)
    // The CPU build. docs/examples.md says how to change to the GPU one.
    runtimeOnly(variantOf(libs.djl.pytorch.native.cpu) { classifier("linux-x86_64") })
    runtimeOnly(libs.slf4j.nop)
}

application.mainClass = "search.Main"
