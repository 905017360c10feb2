// One view (zoom, pan, brightness, contrast) for each scan, kept while the tab lives.
const views = new Map();
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

function add(parent, tag, attributes = {}) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return parent.appendChild(node);
}

function drawPane(pane, data) {
  const figure = document.createElement("figure");
  const [width, height] = data.size;
  const svg = add(figure, "svg", {
    tabindex: 0,
    role: "img",
    "aria-label": `${pane.title}. Arrow keys pan; plus and minus zoom.`,
  });
  svg.style.height = `calc(100vh - ${data.reserved}px)`;
  if (data.panes.length > 1) {
    svg.style.maxHeight = `${(92 / data.panes.length) * (data.home[3] / data.home[2])}vw`;
    figure.appendChild(document.createElement("figcaption")).textContent = pane.title;
  }
  add(svg, "image", { href: pane.image, width, height, class: "scan" });
  if (pane.heat) add(svg, "image", { href: pane.heat, width, height, opacity: pane.opacity, class: "heat" });
  const marks = add(svg, "g", { class: "marks" });
  for (const shape of data.shapes) {
    const kind = shape.axes ? "lesion" : "doubtful";
    add(marks, "polygon", { points: shape.outline.join(" "), stroke: shape.colour, class: kind });
    for (const line of shape.axes ? [...shape.axes, shape.depth] : []) {
      const [[x1, y1], [x2, y2]] = line;
      add(marks, "line", { x1, y1, x2, y2, class: line === shape.depth ? "depth" : "" });
    }
    const y = Math.min(shape.at[1], data.home[1] + 0.9 * data.home[3]);
    shape.label.forEach((words, row) => {
      const place = { x: shape.at[0], y, dy: row ? "3em" : "1.3em", class: row ? "minor" : "" };
      add(marks, "text", place).textContent = words;
    });
  }
  return figure;
}

export default function ({ parentElement, data, setTriggerValue }) {
  const root = parentElement.querySelector(".viewer");
  const all = (selector) => [...root.querySelectorAll(selector)];
  const button = (name) => root.querySelector(`[data-do=${name}]`);
  const home = () => ({ box: [...data.home], brightness: 1, contrast: 1 });
  if (!views.has(data.id)) views.set(data.id, { ...home(), marks: true, draw: false });
  const view = views.get(data.id);

  root.querySelector(".panes").replaceChildren(...data.panes.map((pane) => drawPane(pane, data)));
  button("draw").hidden = !data.canDraw;
  button("marks").hidden = !data.shapes.length;

  function apply() {
    root.classList.toggle("drawing", view.draw && data.canDraw);
    for (const name of ["draw", "marks"]) button(name).setAttribute("aria-pressed", view[name]);
    for (const input of all("input")) input.value = view[input.name];
    for (const svg of all("svg")) {
      svg.setAttribute("viewBox", view.box.join(" "));
      svg.querySelector(".scan").style.filter = `brightness(${view.brightness}) contrast(${view.contrast})`;
      const marks = svg.querySelector(".marks");
      marks.style.display = view.marks ? "" : "none";
      const perPixel = Math.max(view.box[2] / (svg.clientWidth || 700), view.box[3] / (svg.clientHeight || 450));
      marks.style.fontSize = `${14 * perPixel}px`;
    }
  }

  function zoom(factor, about) {
    const [x, y, width, height] = view.box;
    const [cx, cy] = about ?? [x + width / 2, y + height / 2];
    const f = Math.min(Math.max(width / factor, 24), 2 * data.size[0]) / width;
    view.box = [cx - (cx - x) * f, cy - (cy - y) * f, width * f, height * f];
  }

  const actions = {
    draw: () => (view.draw = !view.draw),
    marks: () => (view.marks = !view.marks),
    in: () => zoom(1.3),
    out: () => zoom(1 / 1.3),
    reset: () => Object.assign(view, home()),
  };
  for (const [name, act] of Object.entries(actions)) button(name).onclick = () => (act(), apply());
  for (const input of all("input")) input.oninput = () => ((view[input.name] = input.value), apply());

  for (const svg of all("svg")) {
    const pixel = (event) => {
      const point = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
      return [point.x, point.y];
    };
    let start = null;
    let frame = null;
    const dragged = (event) => {
      const [x, y] = pixel(event);
      return [Math.min(x, start[0]), Math.min(y, start[1]), Math.abs(x - start[0]), Math.abs(y - start[1])];
    };
    svg.onwheel = (event) => {
      // A plain wheel scrolls the page until the scan has been clicked; a pinch always zooms.
      if (!event.ctrlKey && !svg.matches(":focus")) return;
      event.preventDefault();
      zoom(Math.exp(-event.deltaY / 400), pixel(event));
      apply();
    };
    svg.onpointerdown = (event) => {
      if (event.button) return;
      svg.setPointerCapture(event.pointerId);
      start = pixel(event);
      frame = data.canDraw && (view.draw || event.shiftKey) ? add(svg, "rect") : null;
    };
    svg.onpointermove = (event) => {
      if (!start) return;
      if (frame) {
        dragged(event).forEach((value, at) => frame.setAttribute(["x", "y", "width", "height"][at], value));
      } else {
        pixel(event).forEach((value, at) => (view.box[at] -= value - start[at]));
        apply();
      }
    };
    svg.onpointerup = (event) => {
      const box = frame && start && dragged(event);
      if (box && Math.max(box[2], box[3]) > 3) {
        view.draw = false;
        setTriggerValue("box", box);
        setTimeout(frame.remove.bind(frame), 800);
      } else frame?.remove();
      start = frame = null;
      apply();
    };
    svg.onkeydown = (event) => {
      if (event.key in ARROWS) ARROWS[event.key].forEach((way, at) => (view.box[at] += (way * view.box[2]) / 12));
      else if ("+=-".includes(event.key)) zoom(event.key === "-" ? 1 / 1.3 : 1.3);
      else return;
      event.preventDefault();
      apply();
    };
  }
  apply();
  const resizing = new ResizeObserver(apply);
  resizing.observe(root);
  return () => resizing.disconnect();
}
