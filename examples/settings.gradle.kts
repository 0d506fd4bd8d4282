// The examples are a build of their own, which takes the plugin from this checkout as a user's would.
pluginManagement {
    includeBuild("..")
}

rootProject.name = "examples"

include("djl-inference", "javacpp-training", "kernels", "mlp", "pipeline", "server")
