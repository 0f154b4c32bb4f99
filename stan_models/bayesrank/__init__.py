"""BayeSRank (Ruan, Wang and Wang): a Gibbs sampler for peer and self rankings.

    latent[place] = proficiency[author] + is_self * self_bias[ranker] + noise[ranker] * error[place]
    proficiency ~ normal(0, 1)
    self_bias ~ normal(bias_mean + bias_slope * proficiency, bias_sd)
    log(noise - NOISE_FLOOR) ~ normal(noise_mean, noise_sd)

Only the order of each ranking's latent scores is seen. `design` and `fit` may be imported anywhere;
`gibbs` imports Numba, and is for the fit process only.
"""
