package mlp;

/**
 * The operations that the network is made of. They may run after the call has returned.
 *
 * <p>Matrices are dense and column-major, as in BLAS, with one sample in each column.
 *
 * @param <A> an array of floats, wherever this backend keeps them
 */
interface Backend<A> {
  /** Whether a matrix is used as it is stored, or transposed. */
  enum Op {
    PLAIN,
    TRANSPOSED
  }

  String description();

  A allocate(int length);

  /** Starts to fill an array, which must not be in use. Operations go on meanwhile. */
  void upload(float[] values, A target);

  /** Makes later operations wait for the uploads started so far. */
  void awaitUploads();

  /** Waits for all operations, and returns the array's first value. */
  float read(A array);

  /** Sets c (m by n) to op(a) (m by k) times op(b) (k by n). */
  void multiply(Op opA, Op opB, int m, int n, int k, A a, A b, A c);

  void addBias(A values, A bias, int rows, int columns, boolean relu);

  /** Clears the gradient wherever ReLU cut the output off. */
  void reluBackward(A gradient, A output, int length);

  /** Writes the mean loss, and its gradient with respect to the logits. */
  void softmaxCrossEntropy(A logits, A labels, A gradient, A loss, int classes, int samples);

  void sumColumns(A matrix, A sums, int rows, int columns);

  void descend(A values, A gradient, float rate, int length);
}
