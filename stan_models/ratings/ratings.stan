// The rating model with free covariances, and everything but its variances integrated out.
//
//   score[review] = level + proficiency[author] + leniency[reviewer] + error[review]
//
// Scores are standardised and rotated, so that axis 1 is their sum and the others are contrasts.
functions {
  #include compressed_functions.inc

  /** The covariance with these standard deviations and this Cholesky factor of correlations. */
  matrix covariance(vector deviation, matrix correlation_factor) {
    return tcrossprod(diag_pre_multiply(deviation, correlation_factor));
  }
}
data {
  #include compressed_data.inc
  matrix[criteria, criteria] rounding;  // the least error covariance that the scale's steps allow
  vector<lower=0>[criteria] spread;     // of the scores along each axis: the priors' unit
  real<lower=1> correlation_shape;      // LKJ prior of correlations between axes
}
transformed data {
  #include compressed_positions.inc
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

  matrix[criteria, criteria] proficiency = covariance(proficiency_sd, proficiency_factor);
  matrix[criteria, criteria] error = covariance(error_sd, error_factor) + rounding;
  vector[terms] precisions;
  precisions[1 : width] = to_vector(inverse(error))[triangle];
  target += -0.5 * repeat_reviews * log_determinant_spd(error);
  for (group in 1 : groups) {
    matrix[criteria, criteria] of_mean = error + received[group] * proficiency;
    precisions[group * width + 1 : (group + 1) * width] = to_vector(inverse(of_mean))[triangle];
    target += -0.5 * authors[group] * log_determinant_spd(of_mean);
  }
  precisions[terms] = inv_square(leniency_sd);
  target += -reviewers * log(leniency_sd);
  target += integrated_form(precisions, form, order, unpack, family_form, family_size);
}
