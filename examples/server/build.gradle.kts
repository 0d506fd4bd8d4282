plugins {
    application
    id("dev.gpuprof") version "0.1.0"
}

repositories { mavenCentral() }

dependencies {
    // For its Gpu and Kernel, which open the device, compile a .cu file and launch from it.
    implementation(project(":pipeline"))
    implementation("org.bytedeco:cuda:13.1-9.19-1.5.13")
}

application.mainClass = "server.Main"
