/**
 * Marks the parts of a program that gpuprof ties GPU work to.
 *
 * <p>{@link dev.gpuprof.GpuRegion} makes a region of a method, and {@link dev.gpuprof.GpuProf} does
 * the rest from code, and tells of the GPUs and their memory. Both do nothing unless the JVM runs
 * with {@code -javaagent:gpuprof-agent.jar}, so they can stay in production code.
 */
package dev.gpuprof;
