// The item-response model of Binding and Stoetzer (2023), for one session:
//
//   P(member i votes yea on j) = Phi(theta[i] * b[:, j] + alpha[j]),  b = A * beta,  beta ~ N(0, 1)
//
// With `middle`, it is an ordered probit: a yea needs that predictor, plus noise, to pass width[j] / 2,
// a nay to fall below -width[j] / 2, and between them is an abstention.
//
// The votes cannot tell theta from any shifted, stretched or turned copy of it, and a sampler that
// moves theta directly must drag every b and alpha along. So the parameters are the positions x
// in a working frame, which a rough guess holds still, and the map theta = x * G + m. The
// likelihood sees only the first, and the priors decide the second. The posterior of theta, b and
// alpha is exactly the model's, whatever the guess.
//
// To change the model, edit the priors and the likelihood, and leave the frame alone.
functions {
  // The sum of log Phi(margin), up to a constant. A margin of 0, for no vote, adds nothing.
  // erfc underflows near -38, so below -30 log Phi goes on as the parabola that it tends to.
  // Every step is one that stanc --O1 can keep as a whole matrix, which fmax is not.
  real probit_total(matrix margin) {
    matrix[rows(margin), cols(margin)] above = margin + 30;
    matrix[rows(margin), cols(margin)] beyond = 0.5 * (abs(above) - above);
    return sum(log(erfc(-sqrt(0.5) * (margin + beyond))))
           - 30.033 * sum(beyond) - 0.5 * sum(square(beyond));
  }
}
data {
  int<lower=1> N;                           // members
  int<lower=1> J;                           // roll calls
  int<lower=1> D;                           // dimensions
  int<lower=0> K;                           // further covariates
  matrix<lower=-1, upper=1>[N, J] vote;     // 1 yea, -1 nay, 0 neither
  int<lower=0, upper=1> middle;
  int<lower=0> M;                           // abstentions
  array[M] int<lower=1, upper=N> abstainer;
  array[M] int<lower=1, upper=J> abstained_on;
  vector[3] width_prior;
  matrix[N, D] pole;
  matrix[N, D] residual;
  matrix[N, K] covariates;
  int<lower=0, upper=1> separable;
  real<lower=0> salience_scale, difficulty_scale;
  real<lower=0> intercept_scale, pole_scale, residual_scale, covariate_scale;
  matrix[N, D] guess;                       // rough positions, of full rank
  real<lower=0> slack;                      // how tightly the guess holds the working frame
}
transformed data {
  matrix[N, D + 1] basis = append_col(guess, rep_vector(1, N));
  matrix[D + 1, N] regress_on_guess = crossprod(basis) \ basis';
  matrix[D + 1, D] at_rest = regress_on_guess * guess;
}
parameters {
  matrix[N, D] x;                           // positions, in the working frame
  matrix[D, J] slope;                       // b, in the working frame
  row_vector[J] height;                     // alpha, in the working frame
  matrix[D, D] G;
  row_vector[D] m;
  vector<lower=0>[D] tau;
  array[1 - separable] corr_matrix[D] Omega;
  row_vector[D] intercept;
  row_vector<lower=0>[D] gamma, rho;
  matrix[K, D] effect;
  row_vector[middle * J] log_width;
  vector[middle] width_mean;
  vector<lower=0>[middle] width_spread;
}
transformed parameters {
  matrix[D, D] A = separable ? diag_matrix(square(tau)) : quad_form_diag(Omega[1], tau);
  matrix[N, D] theta = x * G + rep_matrix(m, N);
  matrix[D, J] b = G \ slope;
  row_vector[J] alpha = height - m * b;

  // The log prior of each dimension's positions, as they stand and upside down. Nothing else in
  // the model tells the two apart, and no path leads from one to the other, so both are counted.
  matrix[2, D] facing;
  for (d in 1:D) {
    vector[N] centred = theta[:, d] - intercept[d];
    if (K > 0) centred -= covariates * effect[:, d];
    vector[N] lean = gamma[d] * pole[:, d] + rho[d] * residual[:, d];
    facing[:, d] = [std_normal_lpdf(centred - lean), std_normal_lpdf(centred + lean)]';
  }
}
model {
  // The likelihood. x * slope + height equals theta * b + alpha.
  if (middle) {
    row_vector[J] half = exp(log_width) / 2;
    target += probit_total(vote .* (x * slope + rep_matrix(height, N)) - diag_post_multiply(abs(vote), half));
    vector[M] away = abs(rows_dot_product(x[abstainer], slope[:, abstained_on]') + height[abstained_on]');
    vector[M] reach = half[abstained_on]';
    target += sum(log(erfc(sqrt(0.5) * (away - reach)) - erfc(sqrt(0.5) * (away + reach))));
    log_width ~ normal(width_mean[1], width_spread[1]);
    width_mean ~ normal(width_prior[1], width_prior[2]);
    width_spread ~ normal(0, width_prior[3]);
  } else {
    target += probit_total(vote .* (x * slope + rep_matrix(height, N)));
  }

  // The priors.
  to_vector(A \ b) ~ std_normal();
  target += -J * log_determinant(A);
  alpha ~ normal(0, difficulty_scale);
  tau ~ normal(0, salience_scale);
  for (each in Omega) each ~ lkj_corr(1);
  for (d in 1:D) target += log_sum_exp(facing[:, d]);
  intercept ~ normal(0, intercept_scale);
  gamma ~ normal(0, pole_scale);
  rho ~ normal(0, residual_scale);
  to_vector(effect) ~ normal(0, covariate_scale);

  // The frame: what holds it still, and the Jacobian of the map.
  to_vector(regress_on_guess * x - at_rest) ~ normal(0, slack);
  target += (N - J - D - 1) * log_determinant(G);
}
generated quantities {
  // Multiply dimension d of theta, b, A, intercept and effect by way[d] to get the model's draw.
  row_vector[D] way;
  for (d in 1:D) way[d] = 2 * bernoulli_logit_rng(facing[1, d] - facing[2, d]) - 1;
}
