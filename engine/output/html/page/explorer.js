/* What the reader does with the picture: opening layers, colouring and searching. */

const READABLE_SCALE = 0.8, ALL_OPEN_NODES_MAX = 16;

class Explorer {
  /**
   * @param {Graph} graph
   * @param {Select} onSelect
   */
  constructor(graph, onSelect) {
    this.graph = graph;
    this.onSelect = onSelect;
    this.viewport = new Viewport(byId("picture"), byId("scene"));
    const drawn = graph.nodes.filter((node) => node.isDrawn);
    this.open = new Set(drawn.length <= ALL_OPEN_NODES_MAX ? graph.repeats : []);
    /** @type {GraphNode[]} */
    this.matches = [];
    this.nextMatch = 0;
    /** @type {GraphNode | undefined} */
    this.selected = undefined;
    this.folded = fold(graph, this.open);
    this.layout = layOut(this.folded.stretches);
    this.takeControls();
    this.search();
    this.viewport.show(this.layout.area, READABLE_SCALE);
  }

  takeControls() {
    byId("colour").onchange = () => this.draw();
    byId("open-all").onclick = () => this.openOnly(this.graph.repeats);
    byId("close-all").onclick = () => this.openOnly([]);
    byId("zoom-in").onclick = () => this.viewport.zoom(1.4);
    byId("zoom-out").onclick = () => this.viewport.zoom(1 / 1.4);
    byId("fit").onclick = () => this.viewport.show(this.layout.area, 0);
    byId("search").oninput = () => this.search();
    byId("search").onkeydown = (event) => {
      if (event.key === "Enter" && this.matches.length) this.goToMatch();
    };
  }

  draw() {
    const look = {
      colourBy: inputById("colour").value,
      slowestNode_ns: greatest(this.graph.nodes.map((node) => node.mean_ns)),
      slowestRepeat_ns: greatest(this.graph.repeats.map((repeat) => timeOfAll(repeat.nodes))),
      matches: new Set(this.matches),
      select: (/** @type {GraphNode} */ node) => this.select(node),
      toggle: (/** @type {Repeat} */ repeat) => this.toggle(repeat),
    };
    drawPicture(this.folded.stretches, this.layout, look);
    drawLegend(this.graph, look);
    this.markSelected();
  }

  markSelected() {
    for (const shape of document.querySelectorAll("[data-node]"))
      shape.classList.toggle("selected",
        this.selected !== undefined && shape.getAttribute("data-node") === String(this.selected.index));
  }

  refold() {
    this.folded = fold(this.graph, this.open);
    this.layout = layOut(this.folded.stretches);
    this.draw();
  }

  /** @param {Repeat[]} repeats */
  openOnly(repeats) {
    this.open = new Set(repeats);
    this.refold();
    this.viewport.show(this.layout.area, READABLE_SCALE);
  }

  /** @param {Repeat} repeat */
  toggle(repeat) {
    if (!this.open.delete(repeat)) this.open.add(repeat);
    this.refold();
    const frame = this.layout.frames.find((one) => one.repeat === repeat);
    const area = frame || this.folded.boxes.get(repeat.nodes[0]) || this.layout.area;
    this.viewport.show(around([area], 16), READABLE_SCALE);
  }

  /** @param {GraphNode} node */
  select(node) {
    this.selected = node;
    this.onSelect(node);
    this.markSelected();
  }

  /**
   * Selects a node, and brings it into view. For a view, that is what it looks at.
   * @param {GraphNode} node
   */
  reveal(node) {
    const drawn = node.isDrawn ? node : node.sources[0];
    if (drawn && drawn.repeat && !this.open.has(drawn.repeat)) {
      this.open.add(drawn.repeat);
      this.refold();
    }
    const box = this.folded.boxes.get(drawn);
    if (box) this.viewport.show(box, READABLE_SCALE);
    this.select(node);
  }

  search() {
    const wanted = inputById("search").value.trim().toLowerCase(), { nodes, operands } = this.graph;
    /** @param {GraphNode} node */
    const textOf = (node) => [showNode(node), ...(node.inputs || []).map((index) => operands[index])
      .filter((operand) => !operand.producer).map((operand) => operand.name)].join("\n");
    this.matches = wanted ? nodes.filter((node) => textOf(node).toLowerCase().includes(wanted)) : [];
    this.nextMatch = 0;
    fill(byId("matches"), [!wanted ? ""
      : `${showCount(this.matches.length, "node")}${this.matches.length ? "; Enter goes there" : ""}`]);
    this.draw();
  }

  goToMatch() {
    const place = this.nextMatch++ % this.matches.length;
    fill(byId("matches"), [`${place + 1} of ${this.matches.length}`]);
    this.reveal(this.matches[place]);
  }
}
