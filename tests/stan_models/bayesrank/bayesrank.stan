// BayeSRank, stated plainly for NUTS. It shares no algebra with the Gibbs sampler that it checks.
//
// A ranking with ties is a chain of levels. A tied level is written as its lowest score, which is free in
// the chain, and the others between that and the level above; which place is the lowest is summed out.
functions {
  /* Log probability that a normal score lies between two bounds; the first level has no upper one. */
  real log_between(real low, real high, int bounded, real centre, real spread) {
    real above_low = 0.5 * erfc((low - centre) / (spread * sqrt2()));
    return log(bounded ? above_low - 0.5 * erfc((high - centre) / (spread * sqrt2())) : above_low);
  }
}
data {
  int<lower=2> authors;
  int<lower=1> rankers;
  int<lower=1> rankings;
  int<lower=2> levels;
  int<lower=2> places;
  array[places] int<lower=1, upper=authors> author;  // best first within each ranking
  array[places] int<lower=0, upper=1> is_self;
  array[levels] int<lower=1> level_size;  // places that tie
  array[rankings] int<lower=1> ranking_levels;
  array[rankings] int<lower=1, upper=rankers> ranker;
  real<lower=0> noise_floor;
  vector<lower=0>[5] prior_sd;  // in the order of the first five parameters
}
parameters {
  real noise_mean;
  real<lower=0> noise_sd;
  real bias_mean;
  real bias_slope;
  real<lower=0> bias_sd;
  vector[authors] proficiency;
  vector[rankers] noise_deviation;
  vector[rankers] bias_deviation;
  vector[rankings] first_score;  // in units of the ranker's noise, like the gaps
  vector<lower=0>[levels - rankings] gap;
}
transformed parameters {
  vector[rankers] noise = noise_floor + exp(noise_mean + noise_sd * noise_deviation);
}
model {
  [noise_mean, noise_sd, bias_mean, bias_slope, bias_sd]' ~ normal(0, prior_sd);
  proficiency ~ std_normal();
  noise_deviation ~ std_normal();
  bias_deviation ~ std_normal();

  int place = 0;
  int level = 0;
  for (r in 1 : rankings) {
    int j = ranker[r];
    real score = first_score[r];
    for (position in 1 : ranking_levels[r]) {
      level += 1;
      real score_above = score;
      if (position > 1) {
        score -= gap[level - r];
      }
      vector[level_size[level]] is_lowest;
      vector[level_size[level]] is_higher = zeros_vector(level_size[level]);
      for (k in 1 : level_size[level]) {
        place += 1;
        real own = proficiency[author[place]];
        real self_bias = bias_mean + bias_slope * own + bias_sd * bias_deviation[j];
        real centre = (own + is_self[place] * self_bias) / noise[j];
        is_lowest[k] = normal_lpdf(score | centre, 1);
        if (level_size[level] > 1) {
          is_higher[k] = log_between(score, score_above, position > 1, centre, 1);
        }
      }
      target += sum(is_higher) + log_sum_exp(is_lowest - is_higher);
    }
  }
}
