// The rating model for long rubrics. Proficiency's covariance and the error's are each
//
//   loadings * loadings' + pairs * diag(pair_sd^2) * pairs' + diag(own_sd^2)
//
// so the parameters grow in step with the criteria. A broad factor loads on every criterion, and a pair
// on two. Loadings are lower triangular on given axes, which fixes their rotation and signs.
functions {
  #include compressed_functions.inc

  /**
   * Inverts diag(own_variance) + roots * roots' by Woodbury's identity.
   *
   * @return The cells of the inverse at the positions `triangle`, and the matrix's log determinant.
   */
  tuple(vector, real) inverted(vector own_variance, matrix roots, array[] int triangle) {
    vector[rows(roots)] own_precision = inv(own_variance);
    matrix[rows(roots), cols(roots)] scaled = diag_pre_multiply(own_precision, roots);
    matrix[cols(roots), cols(roots)] inner = add_diag(symmetrize_from_lower_tri(roots' * scaled), 1.0);
    return (to_vector(add_diag(scaled * (-inverse(inner) * scaled'), own_precision))[triangle],
            sum(log(own_variance)) + log_determinant_spd(inner));
  }

  /** The prior of loadings [criterion, factor]: those of one factor are within about `spread` of each other. */
  real alike_lpdf(matrix loadings, real spread) {
    real total = std_normal_lpdf(to_vector(loadings));
    for (factor in 1 : cols(loadings)) {
      total += normal_lpdf(col(loadings, factor) | mean(col(loadings, factor)), spread);
    }
    return total;
  }
}
data {
  #include compressed_data.inc
  int<lower=1, upper=criteria> proficiency_factors;
  matrix[criteria, criteria] proficiency_axes;           // orthonormal columns, the factors' first
  vector<lower=0>[proficiency_factors] proficiency_spread;  // of the scores along those: the priors' unit
  int<lower=0> proficiency_pair_count;
  matrix<lower=0, upper=1>[criteria, proficiency_pair_count] proficiency_pairs;  // 1 at each pair's criteria
  int<lower=1, upper=criteria> error_factors;
  matrix[criteria, criteria] error_axes;
  vector<lower=0>[error_factors] error_spread;
  int<lower=0> error_pair_count;
  matrix<lower=0, upper=1>[criteria, error_pair_count] error_pairs;
  vector<lower=0>[criteria] rounding;                    // the least error variance that the steps allow
  real<lower=0> loading_spread;
  real<lower=0> own_rate;                                // gamma prior of own_sd and pair_sd
}
transformed data {
  #include compressed_positions.inc
}
parameters {
  cholesky_factor_cov[criteria, proficiency_factors] proficiency_on_axes;
  vector<lower=0>[proficiency_pair_count] proficiency_pair_sd;
  vector<lower=0>[criteria] proficiency_own_sd;
  cholesky_factor_cov[criteria, error_factors] error_on_axes;
  vector<lower=0>[error_pair_count] error_pair_sd;
  vector<lower=0>[criteria] error_own_sd;
  real<lower=0> leniency_sd;
}
model {
  matrix[criteria, proficiency_factors] proficiency_loadings = proficiency_axes * proficiency_on_axes;
  matrix[criteria, error_factors] error_loadings = error_axes * error_on_axes;
  target += alike_lpdf(proficiency_loadings | loading_spread) + alike_lpdf(error_loadings | loading_spread);
  diagonal(proficiency_on_axes) ~ gamma(deviation_shape, deviation_rate[1] ./ proficiency_spread);
  diagonal(error_on_axes) ~ gamma(deviation_shape, deviation_rate[2] ./ error_spread);
  append_row(proficiency_own_sd, proficiency_pair_sd) ~ gamma(deviation_shape, own_rate);
  append_row(error_own_sd, error_pair_sd) ~ gamma(deviation_shape, own_rate);
  leniency_sd ~ gamma(deviation_shape, deviation_rate[3] / leniency_spread);

  matrix[criteria, proficiency_factors + proficiency_pair_count] proficiency_roots
    = append_col(proficiency_loadings, diag_post_multiply(proficiency_pairs, proficiency_pair_sd));
  matrix[criteria, error_factors + error_pair_count] error_roots
    = append_col(error_loadings, diag_post_multiply(error_pairs, error_pair_sd));
  vector[criteria] proficiency_own = square(proficiency_own_sd);
  vector[criteria] error_own = square(error_own_sd) + rounding;
  vector[terms] precisions;
  tuple(vector[width], real) within = inverted(error_own, error_roots, triangle);
  precisions[1 : width] = within.1;
  target += -0.5 * repeat_reviews * within.2;
  for (group in 1 : groups) {
    // Of error + received * proficiency.
    tuple(vector[width], real) of_mean
      = inverted(error_own + received[group] * proficiency_own,
                 append_col(error_roots, sqrt(received[group]) * proficiency_roots), triangle);
    precisions[group * width + 1 : (group + 1) * width] = of_mean.1;
    target += -0.5 * authors[group] * of_mean.2;
  }
  precisions[terms] = inv_square(leniency_sd);
  target += -reviewers * log(leniency_sd);
  target += integrated_form(precisions, form, order, unpack, family_form, family_size);
}
