pluginManagement {
    repositories { mavenCentral() }
    resolutionStrategy.eachPlugin {
        // Name the artifact: only the plugin portal is sure to have a plugin's marker.
        if (requested.id.id == "com.gradleup.shadow") {
            useModule("com.gradleup.shadow:shadow-gradle-plugin:${requested.version}")
        }
    }
}

dependencyResolutionManagement {
    repositoriesMode = RepositoriesMode.FAIL_ON_PROJECT_REPOS
    repositories { mavenCentral() }
}

rootProject.name = "gpuprof"

include("annotations", "agent")

for (group in listOf("examples", "tests")) {
    val folders = rootDir.resolve(group).listFiles().orEmpty().sorted()
    for (folder in folders.filter { it.resolve("build.gradle.kts").isFile }) {
        include("$group:${folder.name}")
    }
}
