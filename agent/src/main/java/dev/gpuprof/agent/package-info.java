/**
 * Starts the recorder and rewrites classes as they load.
 *
 * <p>All of this runs before {@code main} or for every class, so it uses no lambdas, streams or
 * regular expressions: the first use of each adds tens of milliseconds to the JVM's start. It must
 * not name a class of the {@code dev.gpuprof} package, which would then load without its link to
 * the agent.
 */
package dev.gpuprof.agent;
