// One page of a table. Vue sets every value as text. The server sorts, filters and pages.
export default {
  props: ["page", "editable", "pickable"],
  emits: ["sort", "pick", "edit", "turn"],
  data: () => ({ at: null, draft: null }),
  template: `
    <div class="cells">
      <div class="scroll" ref="scroll" tabindex="0" @keydown="key" @focus="at ??= page.rows.length ? [0, 0] : null">
        <table :class="{ pickable }" role="grid">
          <thead><tr>
            <th v-if="page.labels" class="label number">row</th>
            <th v-for="(column, c) in page.columns" :class="{ number: column.number }" :aria-sort="column.sort">
              <button type="button" tabindex="-1" :title="'Sort by ' + column.name" @click="$emit('sort', c)">{{ column.name }}</button>
            </th>
          </tr></thead>
          <tbody>
            <tr v-for="(row, r) in page.rows" :class="{ picked: r === page.picked }">
              <th v-if="page.labels" class="label number">{{ page.labels[r] }}</th>
              <td v-for="(text, c) in row" :class="classes(text, r, c)" :title="about(r, c)"
                  @click="pick(r, c)" @dblclick="open"
              ><input v-if="draft !== null && isAt(r, c)" v-model="draft" aria-label="New value" @keydown.stop
                      @keydown.enter="save" @keydown.esc="close" @blur="draft = null" @click.stop @dblclick.stop
              ><template v-else>{{ text }}</template></td>
            </tr>
          </tbody>
        </table>
        <div v-if="!page.rows.length" class="none muted">No rows</div>
      </div>
      <div v-if="editable" class="status" aria-live="polite">{{ status }}</div>
    </div>`,
  computed: {
    status() {
      const here = this.at && this.page.rows[this.at[0]] && this.about(...this.at);
      return here || "Double-click a cell, or press Enter, to edit it. Click a name, or press S, to sort.";
    },
  },
  watch: {
    "page.view"() {
      this.$refs.scroll.scrollTop = 0;
    },
  },
  methods: {
    isAt(r, c) {
      return this.at?.[0] === r && this.at[1] === c;
    },
    about(r, c) {
      return this.page.marks[`${r},${c}`]?.[1] ?? this.page.full[`${r},${c}`];
    },
    classes(text, r, c) {
      const { number, long } = this.page.columns[c];
      return [this.page.marks[`${r},${c}`]?.[0], { number, long, gap: text === null, at: this.isAt(r, c) }];
    },
    pick(r, c) {
      this.at = [r, c];
      if (this.pickable) this.$emit("pick", [r, c]);
    },
    held() {
      return this.page.full[this.at.join()] ?? this.page.rows[this.at[0]][this.at[1]] ?? "";
    },
    open() {
      if (!this.editable) return;
      this.draft = this.held();
      this.$nextTick(() => this.$el.querySelector("input")?.select());
    },
    close() {
      this.draft = null;
      this.$refs.scroll.focus();
    },
    save() {
      if (this.draft !== this.held()) this.$emit("edit", [...this.at, this.draft]);
      this.close();
    },
    key(event) {
      if (!this.at || !this.page.rows.length || event.ctrlKey || event.metaKey || event.altKey) return;
      const within = (place, list) => Math.max(0, Math.min(place, list.length - 1));
      const move = (down, right) => {
        this.at = [within(this.at[0] + down, this.page.rows), within(this.at[1] + right, this.page.columns)];
        this.$nextTick(() => this.$el.querySelector("td.at")?.scrollIntoView({ block: "nearest", inline: "nearest" }));
      };
      const action = {
        ArrowUp: () => move(-1, 0),
        ArrowDown: () => move(1, 0),
        ArrowLeft: () => move(0, -1),
        ArrowRight: () => move(0, 1),
        Home: () => move(0, -Infinity),
        End: () => move(0, Infinity),
        PageUp: () => this.$emit("turn", -1),
        PageDown: () => this.$emit("turn", 1),
        s: () => this.$emit("sort", this.at[1]),
        Enter: () => (move(0, 0), this.editable ? this.open() : this.pick(...this.at)),
      }[event.key];
      if (action) event.preventDefault(), action();
    },
  },
};
