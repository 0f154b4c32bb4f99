// The data of the compressed likelihood, and the priors that both rating programs share.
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
real<lower=0> leniency_spread;            // the unit of its prior: the spread of a review's mean score
real<lower=1> deviation_shape;            // gamma prior of a standard deviation, in such units
vector<lower=0>[3] deviation_rate;        // for proficiency, error and leniency
