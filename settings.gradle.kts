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

check(GradleVersion.current() >= GradleVersion.version("9.0.0")) {
    "Building gpuprof needs Gradle 9. For an older one, run `make install` in $rootDir and use mavenLocal()."
}

include("annotations", "agent", "gradle-plugin")

// A build that includes this one, as examples/ does, wants only the plugin.
if (gradle.parent == null) {
    include("spark")
    val folders = rootDir.resolve("tests").listFiles().orEmpty().sorted()
    for (folder in folders.filter { it.resolve("build.gradle.kts").isFile }) {
        include("tests:${folder.name}")
    }
}
