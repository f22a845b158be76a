// Collapsed Gibbs sampling for LDA on the bars, in the symbols of book/foundations/lda.py.

(() => {
  const { range, sum, normalise, logB, random, slider, chart, axisUpTo } = explore;

  // 300 images of 100 patches. Bars 0 to 4 are the rows of the grid of words, and 5 to 9 its columns.
  function makeImages() {
    const rng = random(0);
    const [w, m] = [[], []];
    for (const image of range(300)) {
      // With theta integrated out, a bar's weight is 0.5 plus its count so far in the image.
      const weights = Array(10).fill(0.5);
      for (let patch = 0; patch < 100; patch++) {
        const bar = rng.choice(weights);
        weights[bar] += 1;
        const along = rng.integer(5);
        w.push(bar < 5 ? 5 * bar + along : 5 * along + (bar - 5));
        m.push(image);
      }
    }
    return { w, m, W: 25, M: 300 };
  }

  class Sampler {
    constructor({ w, m, W, M }, { T, alpha, beta, seed }) {
      Object.assign(this, { w, m, W, T, alpha, beta, rng: random(seed), next: 0 });
      this.z = w.map(() => this.rng.integer(T));
      this.n_wt = range(W).map(() => Array(T).fill(0));
      this.n_mt = range(M).map(() => Array(T).fill(0));
      this.n_t = Array(T).fill(0);
      w.forEach((_, i) => this.count(i, +1));
    }

    count(i, change) {
      this.n_wt[this.w[i]][this.z[i]] += change;
      this.n_mt[this.m[i]][this.z[i]] += change;
      this.n_t[this.z[i]] += change;
    }

    // Redraw the next patch's topic from equation 2 of Larlus and Jurie, and keep the working.
    step() {
      const { w, m, W, T, alpha, beta, n_wt, n_mt, n_t, next: i } = this;
      this.count(i, -1);
      const n_m = sum(n_mt[m[i]]);
      const wordFactor = n_wt[w[i]].map((n, t) => (n + beta) / (n_t[t] + W * beta));
      const imageFactor = n_mt[m[i]].map((n) => (n + alpha) / (n_m + T * alpha));
      const product = wordFactor.map((factor, t) => factor * imageFactor[t]);
      this.z[i] = this.rng.choice(product);
      this.count(i, +1);
      this.last = { i, wordFactor, imageFactor, product };
      this.next = (i + 1) % w.length;
    }

    sweep() {
      this.w.forEach(() => this.step());
    }

    // The estimate of topic t's distribution over the words.
    phi(t) {
      return normalise(this.n_wt.map((row) => row[t] + this.beta));
    }

    // log p(w, z), with theta and phi integrated out.
    logJoint() {
      const logEvidence = (counts, prior) =>
        logB(counts.map((n) => n + prior)) - logB(counts.map(() => prior));
      const topics = range(this.T).map((t) => logEvidence(this.n_wt.map((row) => row[t]), this.beta));
      const images = this.n_mt.map((row) => logEvidence(row, this.alpha));
      return sum(topics) + sum(images);
    }
  }

  function drawTopic(sampler, t) {
    const { i } = sampler.last;
    const square = (word) => `x="${word % 5}" y="${Math.floor(word / 5)}" width="1" height="1"`;
    const squares = sampler.phi(t).map((p, word) =>
      `<rect class="colour-0" ${square(word)} opacity="${Math.min(p / 0.2, 1)}"/>`);
    return `<div><svg viewBox="0 0 5 5" role="img" aria-label="The words of topic ${t}">
      ${squares.join("")} <rect class="outlined" ${square(sampler.w[i])}/></svg>${t}</div>`;
  }

  function drawFactor(values, label, drawn) {
    const T = values.length;
    const bar = (X, Y, value, t) => `<path class="colour-${t === drawn ? 1 : 0}"
      d="M${X(t - 0.4)},${Y(0)} V${Y(value)} H${X(t + 0.4)} V${Y(0)}"/>`;
    return chart({
      alt: `${label}: ${values.map((value) => value.toFixed(3)).join(", ")}`,
      height: 96,
      x: { label: "topic t", from: -0.6, to: T - 0.4, ticks: range(T).filter((t) => T < 15 || t % 2 === 0) },
      y: axisUpTo(Math.max(...values), label),
      marks: (X, Y) => values.map((value, t) => bar(X, Y, value, t)).join(""),
    });
  }

  function drawTrace(trace) {
    const from = Math.floor(2 * Math.min(...trace)) / 2;
    const to = Math.ceil(2 * Math.max(...trace)) / 2;
    return chart({
      alt: `The log probability per patch began at ${trace[0].toFixed(2)}`,
      height: 130,
      x: axisUpTo(Math.max(trace.length - 1, 50), "sweep"),
      y: { label: "log p(w, z) per patch", from, to, ticks: [from, to] },
      marks: (X, Y) => `<polyline class="curve" points="${trace.map((value, k) => [X(k), Y(value)])}"/>`,
    });
  }

  function describe({ w, m, z, last: { i, wordFactor, imageFactor, product } }) {
    const t = z[i];
    const short = (value) => value.toPrecision(3);
    return `Patch ${i}, in image ${m[i]}, has the outlined word ${w[i]}. It drew <b>topic ${t}</b>,
      whose product is ${short(wordFactor[t])} × ${short(imageFactor[t])} = ${short(product[t])}
      out of a total of ${short(sum(product))}.`;
  }

  function open(panel) {
    panel.innerHTML = `
      <p>The sampler starts from random topics, on 300 images drawn from the ten bars.
        Changing a setting starts it again.</p>
      <div class="settings"></div>
      <div class="buttons">
        <button type="button">Next patch</button> <button type="button">Sweep</button>
        <button type="button">Run</button> <button type="button">Restart</button>
      </div>
      <div class="columns">
        <div><p class="sweeps"></p><div class="topics"></div><p role="status"></p></div>
        <div class="factors"></div>
        <div class="trace"></div>
      </div>`;
    const part = (selector) => panel.querySelector(selector);
    const [nextButton, sweepButton, runButton, restartButton] = panel.querySelectorAll("button");
    const priors = [0.01, 0.03, 0.1, 0.5, 1, 3, 10, 30, 100];
    const alpha = slider(part(".settings"), "α (images)", priors, 0.5, restart);
    const beta = slider(part(".settings"), "β (topics)", priors, 0.1, restart);
    const T = slider(part(".settings"), "topics T", range(21).slice(2), 10, restart);
    const images = makeImages();
    let sampler, trace, timer;
    let seed = 0;

    function draw() {
      const { i, wordFactor, imageFactor, product } = sampler.last;
      const drawn = sampler.z[i];
      part(".sweeps").innerHTML = `The topics φ<sub>t</sub> after sweep ${trace.length - 1}`;
      part(".topics").innerHTML = range(sampler.T).map((t) => drawTopic(sampler, t)).join("");
      part("[role=status]").innerHTML = describe(sampler);
      part(".factors").innerHTML =
        drawFactor(wordFactor, "word factor: this word's share of topic t", drawn) +
        drawFactor(imageFactor, "image factor: topic t's share of this image", drawn) +
        drawFactor(normalise(product), "their product, normalised: the probability of t", drawn);
      part(".trace").innerHTML = drawTrace(trace);
    }

    function record() {
      trace.push(sampler.logJoint() / images.w.length);
      draw();
    }

    function restart() {
      seed += 1;
      sampler = panel.model = new Sampler(images, { T: T(), alpha: alpha(), beta: beta(), seed });
      sampler.step(); // so that there is a patch to show
      trace = [];
      record();
    }

    function sweep() {
      sampler.sweep();
      record();
      // A chain that the reader has left should not run for ever.
      if (panel.hidden || (trace.length - 1) % 200 === 0) setRunning(false);
    }

    function setRunning(running) {
      clearInterval(timer);
      timer = running ? setInterval(sweep, 100) : null;
      runButton.textContent = running ? "Pause" : "Run";
      part("[role=status]").setAttribute("aria-live", running ? "off" : "polite");
    }

    nextButton.addEventListener("click", () => {
      setRunning(false);
      sampler.step();
      draw();
    });
    sweepButton.addEventListener("click", () => {
      setRunning(false);
      sweep();
    });
    runButton.addEventListener("click", () => setRunning(!timer));
    restartButton.addEventListener("click", restart);
    restart();
  }

  explore.bars = { open, Sampler };
})();
