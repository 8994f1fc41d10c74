/* Panning by dragging, and zooming by the wheel. */

const DRAG_PIXELS = 4;

/**
 * A drag that ends over something is no click on it.
 * @param {HTMLElement} element
 * @param {(dx: number, dy: number) => void} pan
 * @param {(factor: number, x: number, y: number) => void} zoom about a point of the element
 */
function steer(element, pan, zoom) {
  /** @type {PointerEvent | undefined} */
  let last;
  let isDragging = false;
  element.onpointerdown = (event) => {
    last = event;
    isDragging = false;
  };
  element.onpointermove = (event) => {
    if (!last || !event.buttons) return;
    const dx = event.clientX - last.clientX, dy = event.clientY - last.clientY;
    if (!isDragging && Math.hypot(dx, dy) < DRAG_PIXELS) return;
    element.setPointerCapture(event.pointerId); /* which also takes the click */
    isDragging = true;
    last = event;
    pan(dx, dy);
  };
  element.onpointerup = () => last = undefined;
  element.onwheel = (event) => {
    const corner = element.getBoundingClientRect();
    event.preventDefault();
    zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)),
      event.clientX - corner.left, event.clientY - corner.top);
  };
}

class Viewport {
  /**
   * @param {HTMLElement} frame
   * @param {HTMLElement} scene
   */
  constructor(frame, scene) {
    this.frame = frame;
    this.scene = scene;
    this.x = this.y = 0;
    this.scale = 1;
    steer(frame, (dx, dy) => this.place(this.x + dx, this.y + dy, this.scale),
      (factor, x, y) => this.zoom(factor, x, y));
  }

  /**
   * @param {number} x
   * @param {number} y
   * @param {number} scale
   */
  place(x, y, scale) {
    Object.assign(this, { x, y, scale });
    this.scene.setAttribute("transform", `translate(${x} ${y}) scale(${scale})`);
  }

  /** @param {number} factor */
  zoom(factor, x = this.frame.clientWidth / 2, y = this.frame.clientHeight / 2) {
    const scale = Math.min(4, Math.max(0.002, this.scale * factor)), ratio = scale / this.scale;
    this.place(x - (x - this.x) * ratio, y - (y - this.y) * ratio, scale);
  }

  /**
   * Shows all of the area, or its top if that would take less than the least scale.
   * @param {Area} area
   * @param {number} leastScale
   */
  show(area, leastScale) {
    const width = this.frame.clientWidth, height = this.frame.clientHeight;
    const scale = Math.max(leastScale, Math.min(1, width / area.width, height / area.height));
    this.place(width / 2 - (area.x + area.width / 2) * scale,
      Math.max(0, (height - area.height * scale) / 2) - area.y * scale, scale);
  }
}
