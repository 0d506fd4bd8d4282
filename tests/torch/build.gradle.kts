// Programs on the real JavaCPP PyTorch and DJL packages. The tests beside this file run them.
plugins {
    java
}

val programs = tasks.register("programs") {
    description = "Writes each binding's class path to build/torch-programs."
}

// Each binding brings its own libtorch, so each has its own class path.
for (binding in listOf("javacpp", "djl")) {
    val sources = sourceSets.create(binding) { java.srcDir("src/shared/java") }
    dependencies.add(sources.compileOnlyConfigurationName, project(":annotations"))
    val install = tasks.register<Sync>("${binding}Programs") {
        from(sources.output) { into("classes") }
        from(configurations.named(sources.runtimeClasspathConfigurationName)) { into("lib") }
        into(rootProject.layout.buildDirectory.dir("torch-programs/$binding"))
    }
    programs { dependsOn(install) }
}

dependencies {
    for (module in listOf(libs.javacpp.core, libs.javacpp.openblas, libs.javacpp.pytorch)) {
        "javacppImplementation"(module)
        "javacppRuntimeOnly"(variantOf(module) { classifier("linux-x86_64") })
    }
    "djlImplementation"(libs.djl.pytorch.engine)
    "djlRuntimeOnly"(libs.djl.pytorch.jni)
    "djlRuntimeOnly"(variantOf(libs.djl.pytorch.native.cpu) { classifier("linux-x86_64") })
}

tasks.withType<JavaCompile>().configureEach {
    // A region in a try-with-resources statement is never referred to.
    options.compilerArgs.add("-Xlint:-try")
}
