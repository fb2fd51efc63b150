// The three-dimensional scatter. Its points lie in a cube from -1 to 1.

const CORNERS = [-1, 1].flatMap((x) => [-1, 1].flatMap((y) => [-1, 1].map((z) => [x, y, z])));
const EDGES = CORNERS.flatMap((corner) =>
  [0, 1, 2].filter((axis) => corner[axis] < 0).map((axis) => ({ axis, ends: [corner, corner.with(axis, 1)] })),
);

function drawCloud(svg, turnDegrees, tiltDegrees) {
  const [turn, tilt] = [turnDegrees, tiltDegrees].map((degrees) => (degrees * Math.PI) / 180);
  const project = ([x, y, z]) => {
    const away = x * Math.sin(turn) + y * Math.cos(turn);
    return {
      x: 108 * (x * Math.cos(turn) - y * Math.sin(turn)),
      y: -108 * (z * Math.cos(tilt) + away * Math.sin(tilt)),
      depth: away * Math.cos(tilt) - z * Math.sin(tilt),
    };
  };
  const moveTo = (element, { x, y }) => element.setAttribute("transform", `translate(${x} ${y})`);

  const edges = EDGES.map(({ axis, ends }) => ({ axis, ends: ends.map(project) }));
  const outline = edges.map(({ ends: [a, b] }) => `M${a.x} ${a.y}L${b.x} ${b.y}`);
  svg.querySelector(".rule").setAttribute("d", outline.join(""));
  const [first, second, upright] = [0, 1, 2].map((axis) => {
    const middles = edges
      .filter((edge) => edge.axis === axis)
      .map(({ ends: [a, b] }) => ({ x: (a.x + b.x) / 2, y: (a.y + b.y) / 2 }));
    // The upright axis is named on its leftmost edge, and the others on their lowest.
    return middles.sort((a, b) => (axis === 2 ? a.x - b.x : b.y - a.y))[0];
  });
  const names = svg.querySelectorAll(".axis-name");
  const left = Math.min(...edges.flatMap(({ ends }) => ends.map(({ x }) => x))) - 10;
  names[2].setAttribute("transform", `translate(${left} ${Math.min(upright.y, 0)}) rotate(-90)`);
  // A name is at most 110 wide. Where two would meet, one moves down.
  const places = [first, second].map(({ x, y }) => ({ x: Math.max(-172, Math.min(x * 1.3, 172)), y: y + 28 }));
  for (const place of places) if (place.x - left < 64) place.y = Math.max(place.y, 72);
  const [higher, lower] = places.toSorted((a, b) => a.y - b.y);
  if (Math.abs(higher.x - lower.x) < 116) lower.y = Math.max(lower.y, higher.y + 18);
  places.forEach((place, axis) => moveTo(names[axis], place));

  const group = svg.querySelector(".points");
  const points = [...group.children].map((point) => [point, project(point.dataset.at.split(" ").map(Number))]);
  for (const [point, place] of points.sort(([, a], [, b]) => b.depth - a.depth)) {
    moveTo(group.appendChild(point), place);
  }
}

for (const svg of document.querySelectorAll(".cloud")) {
  const [turn, tilt] = svg.parentElement.querySelectorAll("input");
  const draw = () => drawCloud(svg, turn.value, tilt.value);
  turn.oninput = tilt.oninput = draw;
  svg.onpointerdown = (event) => svg.setPointerCapture(event.pointerId);
  svg.onpointermove = (event) => {
    if (!svg.hasPointerCapture(event.pointerId)) return;
    turn.value = ((turn.valueAsNumber + event.movementX + 540) % 360) - 180;
    tilt.valueAsNumber += event.movementY;
    draw();
  };
  draw();
}
