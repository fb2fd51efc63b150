// The threshold slider: its counts were worked out beforehand, one set for each position.

function showThreshold(part) {
  const steps = JSON.parse(part.dataset.steps);
  const slider = part.querySelector("input");
  for (const output of part.querySelectorAll("output")) output.value = steps[output.name][slider.value];
  slider.setAttribute("aria-valuetext", steps.threshold[slider.value]);

  const shares = steps.rings[slider.value];
  part.closest(".decision").querySelectorAll(".ring").forEach((ring, nth) => {
    const { x, y, width, height } = ring.ownerSVGElement.querySelector("rect.rule").getBBox();
    const place = `M${x + shares[2 * nth] * width} ${y + (1 - shares[2 * nth + 1]) * height}`;
    ring.setAttribute("d", ring.getAttribute("d").replace(/^M[^m]*/, place));
  });
}

document.addEventListener("input", ({ target }) => {
  if (target.name === "threshold") showThreshold(target.closest(".threshold"));
  if (target.name === "series") {
    const every = target.closest(".thresholds").querySelectorAll(".series");
    every.forEach((each, nth) => each.classList.toggle("other", nth !== target.selectedIndex));
    showThreshold(every[target.selectedIndex].querySelector(".threshold"));
  }
});
