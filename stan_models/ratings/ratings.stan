// The rating model, with everything but its variances integrated out.
//
//   score[review] = level + proficiency[author] + leniency[reviewer] + error[review]
//
// Scores are standardised and rotated, so that axis 1 is their sum and the others are contrasts.
// Once proficiency is integrated out, the log density is a quadratic form in the other unknowns (level,
// leniency and blank scores) whose coefficients are linear in a few precisions. The form arrives as data,
// so a gradient costs the same for any size of class. compression.py builds it.
functions {
  /**
   * The precisions in which the quadratic form is linear, and their share of the normalising constant.
   *
   * @param proficiency Covariance of proficiency between authors.
   * @param error Covariance of the errors in one review.
   * @param leniency_sd Standard deviation of leniency.
   * @param received For each group of authors, the reviews that each received.
   * @param authors For each group, its number of authors.
   * @param reviewers Number of reviewers.
   * @param triangle Positions of the lower triangle in a flattened covariance.
   * @return The lower triangles of the precision about an author's mean review and of each group's
   *   precision of that mean (per review), followed by leniency's precision; and the log constant.
   */
  tuple(vector, real) precisions(matrix proficiency, matrix error, real leniency_sd, data vector received,
                                 data vector authors, int reviewers, array[] int triangle) {
    int width = size(triangle);
    int terms = width * (rows(received) + 1) + 1;
    vector[terms] packed;
    real log_determinant_sum = dot_product(authors, received - 1) * log_determinant_spd(error);
    packed[1 : width] = to_vector(inverse(error))[triangle];
    for (group in 1 : rows(received)) {
      matrix[rows(error), rows(error)] of_mean = error + received[group] * proficiency;
      packed[group * width + 1 : (group + 1) * width] = to_vector(inverse(of_mean))[triangle];
      log_determinant_sum += authors[group] * log_determinant_spd(of_mean);
    }
    packed[terms] = inv_square(leniency_sd);
    return (packed, -0.5 * log_determinant_sum - reviewers * log(leniency_sd));
  }

  /** The covariance with these standard deviations and this Cholesky factor of correlations. */
  matrix covariance(vector deviation, matrix correlation_factor) {
    return tcrossprod(diag_pre_multiply(deviation, correlation_factor));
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
}
data {
  int<lower=1> criteria;
  int<lower=0> reviewers;                   // 0 where leniency cannot be told
  int<lower=1> groups;                      // of authors with equally many reviews
  vector<lower=1>[groups] received;         // reviews per author in the group
  vector<lower=1>[groups] authors;          // authors in the group
  int<lower=1> order;                       // directions that are integrated exactly, then the scores
  int<lower=1> terms;                       // packed precisions
  matrix[(order * (order + 1)) %/% 2, terms] form;
  int<lower=1> families;                    // of the other directions: leniency, levels and blanks
  vector<lower=0>[families] family_size;
  matrix[families, terms] family_form;      // the form of a family's average direction
  matrix[criteria, criteria] rounding;      // the least error covariance that the scale's steps allow
  vector<lower=0>[criteria] spread;         // of the scores along each axis: the priors' unit
  real<lower=0> leniency_spread;            // the same for leniency
  real<lower=1> deviation_shape;            // gamma prior of a standard deviation, in those units
  vector<lower=0>[3] deviation_rate;        // for proficiency, error and leniency
  real<lower=1> correlation_shape;          // LKJ prior of correlations between axes
}
transformed data {
  array[choose(criteria + 1, 2)] int triangle = triangle_positions(criteria);
  array[order * order] int unpack = symmetric_positions(order);
  if (terms != size(triangle) * (groups + 1) + 1) {
    reject("terms must count one triangle for errors, one for each group, and leniency; found ", terms);
  }
}
parameters {
  vector<lower=0>[criteria] proficiency_sd;
  cholesky_factor_corr[criteria] proficiency_factor;
  vector<lower=0>[criteria] error_sd;
  cholesky_factor_corr[criteria] error_factor;
  real<lower=0> leniency_sd;
}
model {
  proficiency_sd ~ gamma(deviation_shape, deviation_rate[1] ./ spread);
  error_sd ~ gamma(deviation_shape, deviation_rate[2] ./ spread);
  leniency_sd ~ gamma(deviation_shape, deviation_rate[3] / leniency_spread);
  proficiency_factor ~ lkj_corr_cholesky(correlation_shape);
  error_factor ~ lkj_corr_cholesky(correlation_shape);

  tuple(vector[terms], real) precision = precisions(covariance(proficiency_sd, proficiency_factor),
                                                    covariance(error_sd, error_factor) + rounding,
                                                    leniency_sd, received, authors, reviewers, triangle);
  // The mixed-model equations. The last pivot is the root of the residual sum of squares, and the others
  // give the determinant of the unknowns' precision.
  vector[order] pivots = diagonal(cholesky_decompose(to_matrix((form * precision.1)[unpack], order, order)));
  target += precision.2 - 0.5 * square(pivots[order]) - sum(log(head(pivots, order - 1)));
  target += -0.5 * dot_product(family_size, log(family_form * precision.1));
}
