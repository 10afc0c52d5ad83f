// A Plotly figure. NiceGUI's own component throws if it is hidden, or removed while Plotly loads.
export default {
  props: ["options"],
  emits: ["plotly_click"],
  template: "<div></div>",
  async mounted() {
    const { Plotly } = await import("nicegui-plotly");
    if (this.gone) return;
    this.Plotly = Plotly;
    this.update();
    this.$el.on("plotly_click", (event) => this.$emit("plotly_click", event));
    this.watcher = new ResizeObserver(() => this.size !== this.measure() && this.resize());
    this.watcher.observe(this.$el);
  },
  unmounted() {
    this.gone = true;
    this.watcher?.disconnect();
  },
  methods: {
    measure() {
      return `${this.$el.clientWidth} ${this.$el.clientHeight}`;
    },
    resize() {
      if (this.$el.clientWidth) this.update();
    },
    update() {
      const { data, layout, config } = JSON.parse(JSON.stringify(this.options)); // Plotly writes into what it is given.
      this.size = this.measure();
      this.Plotly?.react(this.$el, data, { ...layout, width: this.$el.clientWidth || undefined }, config);
    },
  },
};
