// k-means words beside learnt Gaussian words, in the symbols of book/vocabularies/generative_process.py.
//
// With labels, each class is a Gaussian mixture with its own weights phi over shared words. Without
// them there is a single topic. We fit by EM, which moves the borders smoothly where a sampler would
// shake them. A point is [x, y], and a covariance is [var x, cov xy, var y].

(() => {
  const { range, sum, normalise, random, chart } = explore;
  const WORDS = range(3);
  const N_ITERATIONS = 100;

  // The true words: class A's own, class B's own, and a round one that they share.
  const ROUND = { mean: [0, 4], covariance: [0.4, 0, 0.4] };
  const CLOUDS = {
    crossing: [{ mean: [0, 0], covariance: [4, 1.4, 0.55] }, { mean: [0, 0], covariance: [4, -1.4, 0.55] }, ROUND],
    overlapping: [{ mean: [0, 0.5], covariance: [1.2, 0, 0.5] }, { mean: [0, -0.5], covariance: [1.2, 0, 0.5] }, ROUND],
  };

  const argmax = (values) => values.indexOf(Math.max(...values));
  const squaredDistance = (a, b) => (a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2;
  const nearest = (centres, point) => argmax(centres.map((centre) => -squaredDistance(centre, point)));
  const average = (values, weights) => sum(values.map((value, i) => value * weights[i])) / sum(weights);
  const centroid = (points, weights) => [0, 1].map((d) => average(points.map((point) => point[d]), weights));

  // Where a Gaussian puts the point (u, v) of a standard one, by its covariance's Cholesky factor.
  function place({ mean, covariance: [xx, xy, yy] }, u, v) {
    return [mean[0] + Math.sqrt(xx) * u, mean[1] + (xy / Math.sqrt(xx)) * u + Math.sqrt(yy - xy ** 2 / xx) * v];
  }

  function density({ mean, covariance: [xx, xy, yy] }, point) {
    const [dx, dy] = [point[0] - mean[0], point[1] - mean[1]];
    const determinant = xx * yy - xy ** 2;
    const distance = (yy * dx ** 2 - 2 * xy * dx * dy + xx * dy ** 2) / determinant;
    return Math.exp(-distance / 2) / (2 * Math.PI * Math.sqrt(determinant));
  }

  // The best of ten runs of Lloyd's algorithm, each from three of the points.
  function kMeans(points, rng) {
    const runs = range(10).map(() => {
      const first = rng.integer(points.length - 2);
      let centres = points.slice(first, first + 3);
      for (let iteration = 0; iteration < 40; iteration++) {
        const words = points.map((point) => nearest(centres, point));
        const members = (w) => words.map((word) => Number(word === w));
        centres = centres.map((centre, w) => (words.includes(w) ? centroid(points, members(w)) : centre));
      }
      return centres;
    });
    const cost = (centres) => sum(points.map((point) => squaredDistance(point, centres[nearest(centres, point)])));
    const best = runs[argmax(runs.map((centres) => -cost(centres)))];
    return best.sort((a, b) => a[0] + a[1] - b[0] - b[1]); // left, right, top: the colours stay put
  }

  function makeData(clouds, seed) {
    const rng = random(seed);
    const classes = range(1200).map((i) => i % 2);
    const points = classes.map((c) => place(clouds[rng.integer(2) ? c : 2], rng.normal(), rng.normal()));
    return { points, classes, centres: kMeans(points, rng) };
  }

  class Mixture {
    constructor({ points, classes, centres }, { labels, covariances }) {
      Object.assign(this, { points, classes, centres, covariances, iteration: 0 });
      this.z = classes.map((c) => (labels ? c : 0)); // each patch's topic
      this.T = labels ? 2 : 1;
      this.mStep(points.map((point) => WORDS.map((w) => Number(w === nearest(centres, point)))));
    }

    // Fit the parameters to the responsibilities r[i][w].
    mStep(r) {
      const { points, z } = this;
      const shares = (rows) => normalise(WORDS.map((w) => sum(rows.map((row) => row[w]))));
      this.p = shares(r);
      this.phi = range(this.T).map((t) => shares(r.filter((_, i) => z[i] === t)));
      this.words = WORDS.map((w) => {
        const weights = r.map((row) => row[w]);
        const mean = centroid(points, weights);
        const moment = (d, e) => average(points.map((x) => (x[d] - mean[d]) * (x[e] - mean[e])), weights);
        // The small addition keeps a word from collapsing onto a line.
        return { mean, covariance: [moment(0, 0) + 0.001, moment(0, 1), moment(1, 1) + 0.001] };
      });
      if (!this.covariances) {
        const variance = average(this.words.map(({ covariance: [xx, , yy] }) => (xx + yy) / 2), this.p);
        this.words.forEach((word) => (word.covariance = [variance, 0, variance]));
      }
    }

    // weights[w] N_w(point), for each word w.
    joint(weights, point) {
      return this.words.map((word, w) => weights[w] * density(word, point));
    }

    iterate() {
      this.mStep(this.points.map((point, i) => normalise(this.joint(this.phi[this.z[i]], point))));
      this.iteration += 1;
    }

    // A word is counted without the label, as it would be in a test image.
    assign(point) {
      return argmax(this.joint(this.p, point));
    }
  }

  // Tint each word's region, in thin rows that are cut where the word changes.
  function drawRegions(assign, X, Y) {
    const paths = WORDS.map(() => "");
    const step = 1 / 16; // exact in binary, so that x reaches the right edge
    for (let y = -3; y < 6; y += step) {
      let [start, word] = [-6, assign([-6, y])];
      for (let x = -6; x <= 6; x += step) {
        const here = assign([x, y]);
        if (here === word && x < 6) continue;
        paths[word] += `M${X(start)},${Y(y)} H${X(x)} V${Y(y + step)} H${X(start)}z`;
        [start, word] = [x, here];
      }
    }
    return paths.map((path, w) => `<path class="region colour-${w}" d="${path}"/>`).join("");
  }

  function drawPlane(title, { points, classes }, assign, gaussians) {
    const visible = (i) => Math.abs(points[i][0]) < 6 && points[i][1] > -3 && points[i][1] < 6;
    function marks(X, Y) {
      const dots = range(400).filter(visible).map((i) =>
        `<circle class="colour-${assign(points[i])} class-${classes[i]}"
          cx="${X(points[i][0])}" cy="${Y(points[i][1])}" r="1.8"/>`);
      const ellipses = gaussians.map((word) => {
        const angles = range(60).map((k) => (2 * Math.PI * k) / 60);
        const outline = angles.map((angle) => place(word, 2 * Math.cos(angle), 2 * Math.sin(angle)));
        return `<polygon class="outlined" points="${outline.map(([x, y]) => [X(x), Y(y)])}"/>`;
      });
      return drawRegions(assign, X, Y) + dots.join("") + ellipses.join("");
    }
    return `<b>${title}</b>` + chart({
      alt: `The descriptors, and the regions of the three ${title}`,
      height: 254, // which gives both axes the same scale
      x: { label: "first coordinate", from: -6, to: 6, ticks: [-4, 0, 4] },
      y: { label: "second coordinate", from: -3, to: 6, ticks: [0, 4] },
      marks,
    });
  }

  function drawShares({ points, classes }, assign) {
    const shares = [0, 1].map((c) => {
      const words = points.filter((_, i) => classes[i] === c).map(assign);
      return normalise(WORDS.map((w) => words.filter((word) => word === w).length));
    });
    const distance = sum(WORDS.map((w) => Math.abs(shares[0][w] - shares[1][w]))) / 2;
    const bar = (X, Y, c, w) => `<path class="colour-${w}"
      d="M${X(c + 0.25 * w - 0.36)},${Y(0)} V${Y(shares[c][w])} H${X(c + 0.25 * w - 0.14)} V${Y(0)}"/>`;
    return chart({
      alt: `Each word's share of class A, then of class B: ${shares.flat().map((p) => p.toFixed(2)).join(", ")}`,
      height: 110,
      x: { label: `total variation distance: ${distance.toFixed(2)}`,
           from: -0.5, to: 1.5, ticks: [0, 1], names: ["class A ●", "class B ○"] },
      y: { label: "share of patches", from: 0, to: 0.6, ticks: [0, 0.5] },
      marks: (X, Y) => WORDS.map((w) => bar(X, Y, 0, w) + bar(X, Y, 1, w)).join(""),
    });
  }

  function open(panel) {
    panel.innerHTML = `
      <p>Good words give the two classes different bars. Without covariances, all the learnt words
        are round and equally wide. Each change fits them again by EM, from the k-means words, to
        1,200 descriptors, of which a third are drawn.</p>
      <div class="buttons">
        <label>clouds <select><option>crossing</option><option>overlapping</option></select></label>
        <button type="button">New points</button>
        <label><input type="checkbox"> labels</label>
        <label><input type="checkbox"> covariances</label>
      </div>
      <div class="columns"><div class="learnt"></div><div class="k-means"></div></div>
      <p role="status"></p>`;
    const [clouds, newPoints, labels, covariances] = panel.querySelectorAll("select, button, input");
    const [learnt, plain, status] = panel.querySelectorAll(".columns > div, [role=status]");
    let data, frame;
    let seed = 1;

    function animate(mixture) {
      const assign = (point) => mixture.assign(point);
      learnt.innerHTML = drawPlane("learnt words", data, assign, mixture.words) + drawShares(data, assign);
      if (mixture.iteration === N_ITERATIONS) {
        status.textContent = `Fitted, by ${N_ITERATIONS} iterations of EM. Without labels, EM often
          stays near the k-means words even on the cross, so try several sets of points.`;
        return;
      }
      frame = setTimeout(() => {
        range(4).forEach(() => mixture.iterate());
        animate(mixture);
      }, 80);
    }

    function fit() {
      clearTimeout(frame);
      status.textContent = "Fitting…";
      panel.model = new Mixture(data, { labels: labels.checked, covariances: covariances.checked });
      animate(panel.model);
    }

    function changeData() {
      data = makeData(CLOUDS[clouds.value], seed);
      const assign = (point) => nearest(data.centres, point);
      plain.innerHTML = drawPlane("k-means words", data, assign, []) + drawShares(data, assign);
      fit();
    }

    clouds.addEventListener("change", changeData);
    newPoints.addEventListener("click", () => {
      seed += 1;
      changeData();
    });
    labels.addEventListener("change", fit);
    covariances.addEventListener("change", fit);
    changeData();
  }

  explore.words = { open };
})();
