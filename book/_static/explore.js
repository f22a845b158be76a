// What the explorables share. An explorable is an interactive figure that computes in the page.
//
// `show(..., explorable="bars")` marks a still figure, and this script puts a button under it. The
// first press calls `explore.bars.open(panel)`, which explore-bars.js defines. That fills the panel,
// and leaves what it has computed in `panel.model`, for the tests and for the browser's console.

const explore = {
  range: (n) => Array.from({ length: n }, (_, k) => k),
  sum: (values) => values.reduce((total, value) => total + value, 0),

  normalise(weights) {
    const total = explore.sum(weights);
    return weights.map((weight) => weight / total);
  },

  // log Γ(x): Stirling's series for a large x, and Γ(x + 1) = x Γ(x) to get there.
  logGamma(x) {
    if (x < 12) return explore.logGamma(x + 1) - Math.log(x);
    const series = 1 / (12 * x) - 1 / (360 * x ** 3) + 1 / (1260 * x ** 5);
    return (x - 0.5) * Math.log(x) - x + Math.log(2 * Math.PI) / 2 + series;
  },

  // The logarithm of the Dirichlet distribution's normalising constant.
  logB: (a) => explore.sum(a.map(explore.logGamma)) - explore.logGamma(explore.sum(a)),

  // Random numbers from a seed, which Math.random does not take. The generator is Mulberry32.
  random(seed) {
    function uniform() {
      seed = (seed + 0x6d2b79f5) | 0;
      let bits = Math.imul(seed ^ (seed >>> 15), seed | 1);
      bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61);
      return ((bits ^ (bits >>> 14)) >>> 0) / 2 ** 32;
    }
    return {
      integer: (n) => Math.floor(n * uniform()),
      normal: () => Math.sqrt(-2 * Math.log(1 - uniform())) * Math.cos(2 * Math.PI * uniform()),
      // An index, with probability proportional to its weight.
      choice(weights) {
        let rest = uniform() * explore.sum(weights);
        for (let k = 0; k < weights.length - 1; k++) {
          rest -= weights[k];
          if (rest < 0) return k;
        }
        return weights.length - 1;
      },
    };
  },

  // Append a slider over a list of values. Returns a function that gives the chosen one.
  slider(parent, name, values, first, onChange) {
    const label = document.createElement("label");
    label.className = "slider";
    label.innerHTML = `<span>${name}</span><b aria-hidden="true"></b>
      <input type="range" max="${values.length - 1}" value="${values.indexOf(first)}">`;
    const [shown, input] = label.querySelectorAll("b, input");
    const chosen = () => values[input.value];
    function display() {
      shown.textContent = chosen();
      input.setAttribute("aria-valuetext", chosen());
    }
    input.addEventListener("input", display);
    input.addEventListener("input", onChange);
    display();
    parent.append(label);
    return chosen;
  },

  // The SVG of a chart. An axis is {label, from, to, ticks}, and `names` may replace its ticks'
  // numbers. `marks(X, Y)` returns the SVG of the data, given functions from values to places.
  chart({ alt, height, x, y, marks }) {
    const [left, right, top, bottom] = [44, 308, 22, height - 34];
    const X = (value) => left + ((value - x.from) / (x.to - x.from)) * (right - left);
    const Y = (value) => bottom - ((value - y.from) / (y.to - y.from)) * (bottom - top);
    const xTicks = x.ticks.map((tick, k) =>
      `<text x="${X(tick)}" y="${bottom + 14}" text-anchor="middle">${x.names?.[k] ?? tick}</text>`);
    const yTicks = y.ticks.map((tick) =>
      `<text x="${left - 5}" y="${Y(tick) + 4}" text-anchor="end">${tick}</text>`);
    return `<svg viewBox="0 0 320 ${height}" role="img" aria-label="${alt}">
      ${marks(X, Y)} ${xTicks.join("")} ${yTicks.join("")}
      <path class="axes" d="M${left},${top} V${bottom} H${right}"/>
      <text x="0" y="12">${y.label}</text>
      <text x="${(left + right) / 2}" y="${height - 6}" text-anchor="middle">${x.label}</text>
    </svg>`;
  },

  // An axis from 0 to a round number that is at least `largest`.
  axisUpTo(largest, label) {
    const power = 10 ** Math.floor(Math.log10(largest));
    const factor = [1, 2, 3, 5, 10].find((factor) => factor * power >= largest) ?? 10;
    const to = Number((factor * power).toPrecision(1));
    return { label, from: 0, to, ticks: [0, to] };
  },
};

for (const picture of document.querySelectorAll("img[data-explorable]")) {
  const button = document.createElement("button");
  Object.assign(button, { type: "button", className: "try-it", textContent: "Try it" });
  button.setAttribute("aria-expanded", false);
  const panel = document.createElement("div");
  Object.assign(panel, { className: "explorable", hidden: true });
  picture.closest("figure").after(button, panel);

  button.addEventListener("click", () => {
    if (!panel.model) explore[picture.dataset.explorable].open(panel);
    panel.hidden = !panel.hidden;
    button.setAttribute("aria-expanded", !panel.hidden);
    if (!panel.hidden) button.scrollIntoView();
  });
}
