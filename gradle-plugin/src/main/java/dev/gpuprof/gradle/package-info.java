/**
 * The Gradle plugin {@code dev.gpuprof}. Builds configure it through {@link
 * dev.gpuprof.gradle.GpuProfExtension}.
 */
package dev.gpuprof.gradle;
