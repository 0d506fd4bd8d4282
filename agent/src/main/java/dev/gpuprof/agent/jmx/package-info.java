/** The MXBean {@code dev.gpuprof:type=GpuProf}. Nothing here is loaded until it is asked for. */
package dev.gpuprof.agent.jmx;
