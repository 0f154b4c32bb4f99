// Goldin and Ashley (2011), "Peering Inside Peer Review with Bayesian Models", model 5.2b: criteria apart.
//
//   Y_p         ~ N(alpha + sum_i beta_i * mu_ip[IPR], sigma^2)    the instructor's grade
//   IPR_ip      ~ N(mu_ip[IPR], sigma_i[IPR]^2)                    each peer rating of criterion i
//   mu_ip[IPR]  ~ N(class_mean_i, class_sd_i^2)                    pooled within the criterion
//
// mu_ip[IPR] is integrated out here and drawn afterwards from its exact conditional. Students with as many
// ratings of a criterion then share one distribution, so they arrive summed up as a group.
data {
  int<lower=1> criteria;
  vector<lower=0>[criteria] within_freedom;  // ratings, less the students who received any
  vector<lower=0>[criteria] within_scatter;  // the ratings' sum of squares about each student's mean
  int<lower=1> groups;
  array[groups] int<lower=1, upper=criteria> group_criterion;
  vector<lower=1>[groups] group_count;       // ratings that each of its students received
  vector<lower=1>[groups] group_size;        // its students
  vector[groups] group_mean;                 // the mean of their mean ratings, centred within the criterion
  vector<lower=0>[groups] group_scatter;     // their mean ratings' sum of squares about it
  int<lower=0> grades;
  array[criteria] vector<lower=0>[grades] rating_count;  // of the graded students
  array[criteria] vector[grades] rating_mean;            // 0 where the count is
  vector[grades] grade;                      // Y_p, centred

  real<lower=0> vague_variance;              // the paper's 1000
  real<lower=0> effect_sd;                   // normal prior on the effects
  real<lower=0> sd_shape;                    // gamma prior on standard deviations
  real<lower=0> sd_rate;
  real<lower=0> variance_shape;              // inverse gamma prior on the ratings' variances
  real<lower=0> variance_scale;
}
parameters {
  // alpha and beta_i themselves would form a funnel with class_sd_i where peers barely separate students.
  real average_grade;                         // alpha + sum_i beta_i * class_mean_i
  vector[criteria] effect;                    // beta_i * class_sd_i
  real<lower=0> residual_sd;                  // sigma
  vector[criteria] class_mean;
  vector<lower=0>[criteria] class_sd;
  vector<lower=0>[criteria] rating_variance;  // sigma_i[IPR]^2
}
transformed parameters {
  vector[criteria] slope = effect ./ class_sd;                      // beta_i
  real intercept = average_grade - dot_product(slope, class_mean);  // alpha; a shift, so it needs no Jacobian
}
model {
  intercept ~ normal(0, sqrt(vague_variance));
  effect ~ normal(0, effect_sd);
  residual_sd ~ gamma(sd_shape, sd_rate);
  class_mean ~ normal(0, sqrt(vague_variance));
  class_sd ~ gamma(sd_shape, sd_rate);
  rating_variance ~ inv_gamma(variance_shape, variance_scale);

  // The ratings: their scatter about each student's mean, then those means.
  vector[criteria] class_variance = square(class_sd);
  vector[groups] spread = class_variance[group_criterion] + rating_variance[group_criterion] ./ group_count;
  vector[groups] squares = group_scatter + group_size .* square(group_mean - class_mean[group_criterion]);
  target += -0.5 * (dot_product(within_freedom, log(rating_variance))
                    + sum(within_scatter ./ rating_variance));
  target += -0.5 * (dot_product(group_size, log(spread)) + sum(squares ./ spread));

  // The grades. Given the ratings, mu_ip[IPR] is N(expected, uncertainty).
  vector[grades] grade_mean = rep_vector(intercept, grades);
  vector[grades] grade_variance = rep_vector(square(residual_sd), grades);
  for (i in 1 : criteria) {
    vector[grades] precision = rating_count[i] / rating_variance[i];
    vector[grades] uncertainty = inv(inv(class_variance[i]) + precision);
    vector[grades] expected = class_mean[i] + uncertainty .* precision .* (rating_mean[i] - class_mean[i]);
    grade_mean += slope[i] * expected;
    grade_variance += square(slope[i]) * uncertainty;
  }
  grade ~ normal(grade_mean, sqrt(grade_variance));
}
