/** Profiles the executors of an Apache Spark application. See {@link GpuProfPlugin}. */
package dev.gpuprof.spark;
