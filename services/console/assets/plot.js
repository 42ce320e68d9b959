// A bar for each of the last seconds.
import { fill, h } from "./dom.js";
import { count } from "./format.js";

/** @param {number} seconds */
export function ratePlot(seconds) {
  const bars = Array.from({ length: seconds }, () => h("i"));
  const scale = h("div", "scale");
  const element = h("div", { class: "plot", role: "img" }, scale, h("div", "bars", bars),
    h("div", "axis", h("span", {}, `${seconds} s ago`), h("span", {}, `${seconds / 2} s`), h("span", {}, "now")));
  /** @param {number[]} rates Oldest first. */
  function show(rates) {
    const peak = Math.max(...rates);
    const unit = 10 ** Math.floor(Math.log10(Math.max(peak, 10)));
    const top = unit * ([1, 2, 4, 6, 8].find((step) => step * unit >= peak) ?? 10);
    fill(scale, [top, top / 2, 0].map((mark) => h("span", {}, count(mark))));
    element.ariaLabel = `Changes a second over the last ${seconds} seconds, at most ${count(peak)}`;
    bars.forEach((bar, i) => {
      bar.style.height = rates[i] ? `max(2px, ${(100 * rates[i]) / top}%)` : "0";
      bar.title = count(rates[i]);
    });
  }
  return { element, show };
}
