plugins {
    application
}

dependencies {
    implementation(project(":annotations"))
    // The CPU build. docs/examples.md says how to change to the GPU one.
    for (module in listOf(libs.javacpp.core, libs.javacpp.openblas, libs.javacpp.pytorch)) {
        implementation(module)
        runtimeOnly(variantOf(module) { classifier("linux-x86_64") })
    }
}

application.mainClass = "digits.Main"
