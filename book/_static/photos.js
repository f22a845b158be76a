// "Show the photographs": paste them under a figure, as `paste_photos` does in
// lmvlib/study/photos.py. tools/photo_buttons.py writes the buttons.

(() => {
  const CHOICE = "lmvlib-photographs";
  const PATIENCE = 60_000; // milliseconds for one file
  const offers = [...document.querySelectorAll("p.photos[data-urls]")].map(makeOffer);
  const downloads = new Map();

  // A browser may forbid storage. The choice then lasts for one page.
  function remember(wanted) {
    try {
      wanted ? localStorage.setItem(CHOICE, "show") : localStorage.removeItem(CHOICE);
    } catch {}
  }

  function remembered() {
    try {
      return localStorage.getItem(CHOICE) === "show";
    } catch {
      return false;
    }
  }

  async function download(url) {
    const signal = AbortSignal.timeout(PATIENCE);
    const response = await fetch(url, { credentials: "omit", referrerPolicy: "no-referrer", signal });
    if (!response.ok) throw new Error(`${url}: ${response.status}`);
    // Pillow ignores colour profiles too.
    return createImageBitmap(await response.blob(), { colorSpaceConversion: "none" });
  }

  function photograph(url) {
    if (!downloads.has(url)) {
      downloads.set(url, download(url));
      downloads.get(url).catch(() => downloads.delete(url)); // the next click tries again
    }
    return downloads.get(url);
  }

  function blank(width, height, colour) {
    const canvas = Object.assign(document.createElement("canvas"), { width, height });
    const pen = canvas.getContext("2d", { willReadFrequently: true });
    Object.assign(pen, { fillStyle: colour, imageSmoothingQuality: "high" });
    pen.fillRect(0, 0, width, height);
    return pen;
  }

  // Safari's canvas has no `filter`.
  function makeGrey(pen) {
    const image = pen.getImageData(0, 0, pen.canvas.width, pen.canvas.height);
    const v = image.data;
    for (let i = 0; i < v.length; i += 4) {
      v[i] = v[i + 1] = v[i + 2] = 0.299 * v[i] + 0.587 * v[i + 1] + 0.114 * v[i + 2];
    }
    pen.putImageData(image, 0, 0);
  }

  // The photograph cropped, then centred on white in the slot's size.
  function fit(photo, { crop, grey, box: [, , width, height] }) {
    const [x, y, w, h] = crop ?? [0, 0, photo.width, photo.height];
    const part = blank(w, h, "black");
    part.drawImage(photo, -x, -y);
    const scale = Math.min(width / w, height / h);
    const [across, down] = [Math.round(w * scale), Math.round(h * scale)];
    const pen = blank(width, height, "white");
    pen.drawImage(part.canvas, (width - across) >> 1, (height - down) >> 1, across, down);
    if (grey) makeGrey(pen);
    return pen.canvas;
  }

  // The address of a picture of the figure over its photographs.
  async function compose(picture, urls) {
    const slots = JSON.parse(picture.dataset.photos);
    const photos = await Promise.all(slots.map((slot) => photograph(urls[slot.name])));
    const overlay = Object.assign(new Image(), { src: picture.dataset.overlay });
    await overlay.decode();
    const pen = blank(overlay.naturalWidth, overlay.naturalHeight, "white");
    slots.forEach((slot, k) => pen.drawImage(fit(photos[k], slot), slot.box[0], slot.box[1]));
    pen.drawImage(overlay, 0, 0);
    return URL.createObjectURL(await new Promise((done) => pen.canvas.toBlob(done)));
  }

  // Returns a function that shows or hides one figure's photographs. A player has many pictures.
  function makeOffer(line) {
    const [button, status] = line.querySelectorAll("button, [role=status]");
    const pictures = [...line.closest("figure").querySelectorAll("img[data-overlay]")];
    const ours = pictures.map((picture) => picture.src);
    const urls = JSON.parse(line.dataset.urls);
    const invitation = button.textContent;
    let composed, wanted;

    function enter(state, sources, message = "") {
      line.dataset.state = state;
      pictures.forEach((picture, k) => (picture.src = sources[k]));
      button.textContent = wanted ? "Hide the photographs" : invitation;
      status.textContent = message;
    }

    button.addEventListener("click", () => choose(!wanted));
    return async (show) => {
      wanted = show;
      if (!show) return enter("hidden", ours);
      if (line.dataset.state === "shown") return;
      enter("loading", ours, "Loading…");
      try {
        composed ??= Promise.all(pictures.map((picture) => compose(picture, urls)));
        const sources = await composed;
        if (wanted) enter("shown", sources);
      } catch {
        composed = undefined;
        if (!wanted) return;
        wanted = false;
        remember(false); // this button no longer offers to undo the choice
        enter("failed", ours, `The photographs could not be loaded from ${line.dataset.host}.`);
      }
    };
  }

  function choose(wanted) {
    remember(wanted);
    offers.forEach((offer) => offer(wanted));
  }

  if (remembered()) choose(true);
})();
