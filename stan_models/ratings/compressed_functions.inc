// The compressed likelihood that both rating programs share. compression.py builds its data.
//
// Once proficiency is integrated out, the log density is a quadratic form in the other unknowns (level,
// leniency and blank scores) whose coefficients are linear in a few precisions. The form arrives as data,
// so a gradient costs the same for any size of class.

/**
 * The log likelihood, less the determinants that normalise the precisions.
 *
 * @param precisions The lower triangles of the precision about an author's mean review and of each group's
 *   precision of that mean (per review), followed by leniency's precision.
 * @param form, order, family_form, family_size As in the data.
 * @param unpack For each cell of the flattened equations, its row of the form.
 */
real integrated_form(vector precisions, data matrix form, int order, array[] int unpack,
                     data matrix family_form, data vector family_size) {
  // The mixed-model equations. The last pivot is the root of the residual sum of squares, and the others
  // give the determinant of the unknowns' precision.
  vector[order] pivots = diagonal(cholesky_decompose(to_matrix((form * precisions)[unpack], order, order)));
  return -0.5 * square(pivots[order]) - sum(log(head(pivots, order - 1)))
         - 0.5 * dot_product(family_size, log(family_form * precisions));
}

/** Positions of the lower triangle, row by row, in a flattened square matrix. */
array[] int triangle_positions(int order) {
  array[choose(order + 1, 2)] int positions;
  for (i in 1 : order) {
    for (j in 1 : i) {
      positions[(i * (i - 1)) %/% 2 + j] = (j - 1) * order + i;
    }
  }
  return positions;
}

/** For each cell of a flattened symmetric matrix, its place in the lower triangle, row by row. */
array[] int symmetric_positions(int order) {
  array[order * order] int positions;
  for (i in 1 : order) {
    for (j in 1 : order) {
      positions[(j - 1) * order + i] = (max(i, j) * (max(i, j) - 1)) %/% 2 + min(i, j);
    }
  }
  return positions;
}
