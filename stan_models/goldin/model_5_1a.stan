// Goldin and Ashley (2011), "Peering Inside Peer Review with Bayesian Models", model 5.1a: no pooling.
//
//   Y_p        ~ N(alpha_p + beta * mu_p[IPR], sigma^2)    the instructor's grade
//   IPR_p      ~ N(mu_p[IPR], sigma_p^2)                   each peer rating, whatever its criterion
//   mu_p[IPR]  ~ N(0, 1000),  alpha_p ~ N(0, 1000)
//
// alpha_p and mu_p[IPR] are integrated out here and drawn afterwards from their exact conditionals.
// With an intercept for every grade, the data say next to nothing about beta and sigma.
data {
  int<lower=1> students;
  vector<lower=1>[students] rating_count;    // ratings received, over all criteria
  vector[students] rating_mean;              // their mean, centred on the mean of all ratings
  vector<lower=0>[students] rating_scatter;  // their sum of squares about that mean
  int<lower=0, upper=students> grades;
  array[grades] int<lower=1, upper=students> graded;  // whose grade each is
  vector[grades] grade;                      // Y_p, centred

  real<lower=0> vague_variance;              // the paper's 1000
  real<lower=0> sd_shape;                    // gamma prior on standard deviations
  real<lower=0> sd_rate;
  real<lower=0> variance_shape;              // inverse gamma prior on the ratings' variances
  real<lower=0> variance_scale;
}
parameters {
  real slope;                                 // beta
  real<lower=0> residual_sd;                  // sigma
  vector<lower=0>[students] rating_variance;  // sigma_p^2
}
model {
  slope ~ normal(0, sqrt(vague_variance));
  residual_sd ~ gamma(sd_shape, sd_rate);
  rating_variance ~ inv_gamma(variance_shape, variance_scale);

  // The ratings: their scatter about the student's mean, then that mean.
  vector[students] mean_variance = rating_variance ./ rating_count;
  target += -0.5 * (dot_product(rating_count - 1, log(rating_variance))
                    + sum(rating_scatter ./ rating_variance));
  rating_mean ~ normal(0, sqrt(vague_variance + mean_variance));

  // The grades. Given the ratings, mu_p[IPR] is N(expected, uncertainty).
  vector[grades] trust = vague_variance ./ (vague_variance + mean_variance[graded]);
  vector[grades] expected = trust .* rating_mean[graded];
  vector[grades] uncertainty = trust .* mean_variance[graded];
  grade ~ normal(slope * expected, sqrt(vague_variance + square(residual_sd) + square(slope) * uncertainty));
}
