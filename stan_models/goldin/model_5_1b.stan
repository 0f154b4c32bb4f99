// Goldin and Ashley (2011), "Peering Inside Peer Review with Bayesian Models", model 5.1b: partial pooling.
//
//   Y_p        ~ N(alpha_p + beta * mu_p[IPR], sigma^2)    the instructor's grade
//   IPR_p      ~ N(mu_p[IPR], sigma_p^2)                   each peer rating, whatever its criterion
//   mu_p[IPR]  ~ N(mu[IPR], sigma[IPR]^2),  alpha_p ~ N(mu_alpha, sigma_alpha^2)
//
// alpha_p and mu_p[IPR] are integrated out here and drawn afterwards from their exact conditionals.
// With one grade a student, only the sum of sigma^2 and sigma_alpha^2 is identified.
data {
  int<lower=1> students;
  vector<lower=1>[students] rating_count;    // ratings received, over all criteria
  vector[students] rating_mean;              // their mean, centred on the mean of all ratings
  vector<lower=0>[students] rating_scatter;  // their sum of squares about that mean
  int<lower=0, upper=students> grades;
  array[grades] int<lower=1, upper=students> graded;  // whose grade each is
  vector[grades] grade;                      // Y_p, centred

  real<lower=0> vague_variance;              // the paper's 1000
  real<lower=0> effect_sd;                   // normal prior on the effect
  real<lower=0> sd_shape;                    // gamma prior on standard deviations
  real<lower=0> sd_rate;
  real<lower=0> variance_shape;              // inverse gamma prior on the ratings' variances
  real<lower=0> variance_scale;
}
parameters {
  // mu_alpha and beta themselves would form a funnel with sigma[IPR] where peers barely separate students.
  real average_grade;                         // mu_alpha + beta * mu[IPR]
  real effect;                                // beta * sigma[IPR]
  real<lower=0> residual_sd;                  // sqrt(sigma^2 + sigma_alpha^2)
  real class_mean;                            // mu[IPR]
  real<lower=0> class_sd;                     // sigma[IPR]
  vector<lower=0>[students] rating_variance;  // sigma_p^2
}
transformed parameters {
  real slope = effect / class_sd;                       // beta
  real intercept = average_grade - slope * class_mean;  // mu_alpha; a shift, so it needs no Jacobian
}
model {
  intercept ~ normal(0, sqrt(vague_variance));
  effect ~ normal(0, effect_sd);
  residual_sd ~ gamma(sd_shape, sd_rate);
  class_mean ~ normal(0, sqrt(vague_variance));
  class_sd ~ gamma(sd_shape, sd_rate);
  rating_variance ~ inv_gamma(variance_shape, variance_scale);

  // The ratings: their scatter about the student's mean, then that mean.
  real class_variance = square(class_sd);
  vector[students] mean_variance = rating_variance ./ rating_count;
  target += -0.5 * (dot_product(rating_count - 1, log(rating_variance))
                    + sum(rating_scatter ./ rating_variance));
  rating_mean ~ normal(class_mean, sqrt(class_variance + mean_variance));

  // The grades. Given the ratings, mu_p[IPR] is N(expected, uncertainty).
  vector[grades] trust = class_variance ./ (class_variance + mean_variance[graded]);
  vector[grades] expected = class_mean + trust .* (rating_mean[graded] - class_mean);
  vector[grades] uncertainty = trust .* mean_variance[graded];
  grade ~ normal(intercept + slope * expected, sqrt(square(residual_sd) + square(slope) * uncertainty));
}
