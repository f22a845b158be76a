// The exact posterior of two themes' proportions beside its mean-field approximation, in the
// symbols of book/themes/message_passing.py. There are two codewords, with the counts h.

(() => {
  const { range, sum, normalise, logB, slider, chart, axisUpTo } = explore;
  const GRID = range(4000).map((k) => (k + 0.5) / 4000); // values of pi_1
  const OVERLAPS = range(21).map((k) => k / 20);

  // At overlap 0 each theme has a codeword to itself, and at overlap 1 the themes are identical.
  const makeThemes = (overlap) => [[1 - overlap / 2, overlap / 2], [overlap / 2, 1 - overlap / 2]];
  const xlogy = (x, y) => (x === 0 ? 0 : x * Math.log(y));

  // Ψ(x): its series for a large x, and Ψ(x + 1) = Ψ(x) + 1 / x to get there.
  function digamma(x) {
    if (x < 12) return digamma(x + 1) - 1 / x;
    return Math.log(x) - 1 / (2 * x) - 1 / (12 * x ** 2) + 1 / (120 * x ** 4) - 1 / (252 * x ** 6);
  }

  // log Dir(pi | a) at each point of the grid.
  function logDirichlet(a) {
    const constant = logB(a);
    return GRID.map((pi) => xlogy(a[0] - 1, pi) + xlogy(a[1] - 1, 1 - pi) - constant);
  }

  // log p(x) and the posterior density, by averaging prior times likelihood over the grid.
  function exact(h, theta, beta) {
    const logJoint = logDirichlet(theta).map((logPrior, k) => {
      const first = GRID[k] * beta[0][0] + (1 - GRID[k]) * beta[1][0]; // p(codeword 1 | pi)
      return logPrior + xlogy(h[0], first) + xlogy(h[1], 1 - first);
    });
    const peak = Math.max(...logJoint); // taken out, so that the exponentials do not underflow
    const logP = peak + Math.log(sum(logJoint.map((value) => Math.exp(value - peak))) / GRID.length);
    return { logP, posterior: logJoint.map((value) => Math.exp(value - logP)) };
  }

  // gamma and the bound, by equations 11 and 10 of Fei-Fei and Perona, until gamma stops changing.
  function eStep(h, theta, beta) {
    let gamma = theta.map((value) => value + sum(h) / 2);
    let phi, before; // phi[t][k] is theme k's responsibility for codeword t
    do {
      before = gamma;
      const weights = gamma.map((value) => Math.exp(digamma(value)));
      phi = h.map((_, t) => normalise(weights.map((weight, k) => beta[k][t] * weight)));
      gamma = theta.map((value, k) => value + h[0] * phi[0][k] + h[1] * phi[1][k]);
    } while (Math.abs(gamma[0] - before[0]) > 1e-7);
    const perCodeword = phi.map((row, t) => sum(row.map((p, k) => xlogy(p, beta[k][t] / p))));
    return { gamma, L: logB(gamma) - logB(theta) + h[0] * perCodeword[0] + h[1] * perCodeword[1] };
  }

  function compare(h, theta, overlap) {
    const beta = makeThemes(overlap);
    const { logP, posterior } = exact(h, theta, beta);
    const { gamma, L } = eStep(h, theta, beta);
    const gap = Math.abs(logP - L); // the grid's small error could turn a gap of 0 into "-0.00"
    return { h, theta, overlap, beta, logP, posterior, gamma, L, gap };
  }

  function drawDensities({ posterior, gamma }) {
    const q = logDirichlet(gamma).map(Math.exp);
    const points = (X, Y, density) => density.map((value, k) => [X(GRID[k]), Y(value)]);
    return chart({
      alt: "The densities of the exact posterior and of q",
      height: 160,
      x: { label: "proportion π₁", from: 0, to: 1, ticks: [0, 0.5, 1] },
      y: axisUpTo(Math.max(...posterior, ...q), "density of the posterior (grey) and of q (line)"),
      marks: (X, Y) => `
        <polygon class="shaded" points="${X(0)},${Y(0)} ${points(X, Y, posterior)} ${X(1)},${Y(0)}"/>
        <polyline class="curve" points="${points(X, Y, q)}"/>`,
    });
  }

  function drawGaps(cases, chosen) {
    return chart({
      alt: "The gap at every overlap, with a dot at the chosen one",
      height: 160,
      x: { label: "overlap", from: 0, to: 1, ticks: [0, 0.5, 1] },
      y: axisUpTo(Math.max(3, ...cases.map(({ gap }) => gap)), "gap, log p(x) − L"),
      marks: (X, Y) => `
        <polyline class="curve" points="${cases.map(({ overlap, gap }) => [X(overlap), Y(gap)])}"/>
        <circle class="colour-1" cx="${X(chosen.overlap)}" cy="${Y(chosen.gap)}" r="5"/>`,
    });
  }

  function describe({ h, theta, beta, gamma, logP, L, gap }) {
    const pair = (values, digits) => `(${values.map((value) => value.toFixed(digits)).join(",&nbsp;")})`;
    return `The log likelihood is ${logP.toFixed(2)} and the bound L is ${L.toFixed(2)},
      so <b>the gap is ${gap.toFixed(2)}</b>.<br>
      The counts are h = ${pair(h, 0)}, the themes are β₁ = ${pair(beta[0], 3)} and
      β₂ = ${pair(beta[1], 3)}, and the prior has θ = ${pair(theta, 0)}.
      The E-step gives γ = ${pair(gamma, 1)}.`;
  }

  function open(panel) {
    panel.innerHTML = `
      <p>One image, two themes and two codewords. At overlap 0 each theme has a codeword to itself,
        and at overlap 1 the themes are identical.</p>
      <div class="settings"></div>
      <div class="columns"></div>
      <p role="status"></p>`;
    const [settings, charts, status] = panel.querySelectorAll(".settings, .columns, [role=status]");
    const overlap = slider(settings, "overlap", OVERLAPS, 0.5, update);
    const N = slider(settings, "patches N", [0, 1, 2, 5, 10, 20, 40, 100, 200, 400], 40, update);
    const percent = slider(settings, "% codeword 1", range(21).map((k) => 5 * k), 60, update);
    const concentration = slider(settings, "concentration", [2, 4, 10, 40, 100, 400], 4, update);

    function update() {
      const first = Math.round((N() * percent()) / 100);
      const theta = [concentration() / 2, concentration() / 2];
      const cases = OVERLAPS.map((value) => compare([first, N() - first], theta, value));
      const chosen = cases[OVERLAPS.indexOf(overlap())];
      charts.innerHTML = drawDensities(chosen) + drawGaps(cases, chosen);
      status.innerHTML = describe(chosen);
      panel.model = chosen;
    }
    update();
  }

  explore.posterior = { open };
})();
