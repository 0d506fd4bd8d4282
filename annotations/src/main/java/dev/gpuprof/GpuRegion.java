package dev.gpuprof;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Makes each call of a method or constructor a region. GPU work belongs to every region that was
 * open on the thread that launched it, however much later it runs.
 *
 * <pre>
 * &#64;GpuRegion(step = true) void trainStep(Batch batch) { ... } // named Trainer.trainStep
 * &#64;GpuRegion("forward") Tensor forward(Tensor x) { ... }
 * </pre>
 *
 * <p>On a <b>type</b>, it covers the methods that the type declares, except constructors, static
 * initialisers, lambda bodies, methods that the compiler made, and {@code equals}, {@code hashCode}
 * and {@code toString}. A method's own annotation replaces the type's.
 *
 * <p>On an <b>abstract or interface method</b>, or on the type that declares one, it applies to
 * each method that implements or overrides it and is not covered by an annotation in its own class.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.CONSTRUCTOR, ElementType.TYPE})
public @interface GpuRegion {
  /**
   * The region's name. The default is {@code SimpleClass.method} for the class whose code runs, and
   * {@code SimpleClass.<init>} for a constructor. On a type, the value takes the place of the class
   * name: {@code value.method}.
   *
   * @return the name, or an empty string for the default
   */
  String value() default "";

  /**
   * Whether each call is one iteration of the program's main loop.
   *
   * @return true to count and show each call as a step
   */
  boolean step() default false;

  /**
   * Whether to record the call's arguments: primitives, strings and the lengths of arrays. Other
   * objects are left out. Parameters have their own names if the class was compiled with {@code
   * -parameters} or {@code -g}, and are {@code arg0}, {@code arg1} and so on otherwise.
   *
   * @return true to record arguments
   */
  boolean args() default false;
}
