// The model as one would first write it, for a first session with no covariates.
data {
  int N, J, D, V;
  array[V] int member, roll_call, yea;
  matrix[N, D] pole;
}
parameters {
  matrix[N, D] theta;
  matrix[J, D] beta;
  vector[J] alpha;
  vector<lower=0>[D] tau;
  corr_matrix[D] Omega;
  vector[D] intercept;
  vector<lower=0>[D] gamma;
}
transformed parameters {
  matrix[D, D] A = quad_form_diag(Omega, tau);
}
model {
  matrix[J, D] b = beta * A;
  yea ~ bernoulli(Phi(rows_dot_product(b[roll_call], theta[member]) + alpha[roll_call]));
  to_vector(beta) ~ std_normal();
  alpha ~ std_normal();
  tau ~ std_normal();
  Omega ~ lkj_corr(1);
  intercept ~ normal(0, 10);
  gamma ~ normal(0, 5);
  for (d in 1:D) theta[:, d] ~ normal(intercept[d] + gamma[d] * pole[:, d], 1);
}
