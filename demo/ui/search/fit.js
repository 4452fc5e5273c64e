// Lays Compare's pictures out in as many columns as show them largest without scrolling.

const GAP = 8;
const SMALLEST = 230; // Below this many pixels, scrolling is better than fitting.
const ONE_COLUMN_BELOW = 480;

function layOut(grid) {
  if (!grid.isConnected) return;
  const count = grid.children.length;
  const shapes = [...grid.querySelectorAll(".pick img")].map((each) => each.naturalWidth / each.naturalHeight).filter(Boolean).sort((a, b) => a - b);
  const shape = shapes[shapes.length >> 1] ?? 1;
  const caption = Math.max(...[...grid.querySelectorAll(".standings")].map((each) => each.offsetHeight)) + 2;
  // In one column with the controls above it, the grid gets the window once it is scrolled to.
  const top = grid.getBoundingClientRect().top + scrollY;
  const room = innerHeight - GAP - (top < innerHeight / 4 ? top : document.querySelector(".bar").offsetHeight);
  const options = Array.from({ length: count }, (_, index) => {
    const [columns, rows] = [index + 1, Math.ceil(count / (index + 1))];
    const width = (grid.clientWidth - GAP * (columns - 1)) / columns;
    const height = (room - GAP * (rows - 1)) / rows - caption;
    return { columns, width, height, size: Math.min(width, height * shape) * Math.max(1, 1 / shape) };
  });
  let best = options.reduce((one, other) => (other.size > one.size ? other : one));
  // An upright phone gets one column: two would be no larger than the results.
  const smallest = innerWidth < ONE_COLUMN_BELOW ? grid.clientWidth : Math.min(SMALLEST, grid.clientWidth / 2 - GAP);
  if (best.size < smallest) {
    best = options.findLast(({ width }) => width >= smallest);
    best.height = Math.min(best.width / shape, room - caption);
  }
  grid.style.setProperty("--columns", best.columns);
  grid.style.setProperty("--height", `${Math.floor(Math.min(best.height, (1.2 * best.width) / shape))}px`);
}

export function fitToWindow(grid) {
  queueMicrotask(() => layOut(grid)); // By then it is on the page, and nothing has been painted.
  grid.addEventListener("load", () => layOut(grid), true);
  return grid;
}

addEventListener("resize", () => document.querySelectorAll(".six").forEach(layOut));
