// Reads the address of a screen, and remembers where the user left each list.

/**
 * By section.
 * @type {Map<string, {route: string, scroll: number}>}
 */
const places = new Map();
// This runs after the last screen has noted its place.
addEventListener("keychange", () => setTimeout(() => places.clear()));
// A list is drawn only after its answer has come, which is too late for the browser's own restoring.
history.scrollRestoration = "manual";

const currentRoute = () => location.hash.slice("#/".length);

/**
 * @param {Me} me
 * @param {AbortSignal} signal Ends when the user leaves.
 * @param {() => unknown} redraw Visits the present address again.
 * @returns {Visit}
 */
export function beginVisit(me, signal, redraw) {
  let route = currentRoute();
  const [, section = "", id = "", search] = /^([^/?]*)(?:\/([^?]*))?(\?.*)?$/.exec(route) ?? [];
  const place = places.get(section);
  // The tab's history holds the way back, so that it outlasts a reload.
  const back = id ? history.state?.back ?? place?.route ?? section : section;
  if (id) history.replaceState({ back }, "");
  else signal.addEventListener("abort", () => places.set(section, { route, scroll: scrollY }));
  return {
    route, section, id, back, me, signal,
    query: new URLSearchParams(search),
    open(to) {
      if (signal.aborted) return;
      if (to === currentRoute()) redraw();
      else location.hash = `#/${to}`;
    },
    moveTo(to) {
      if (to !== route) history.pushState(null, "", `#/${to}`);
      route = to;
    },
    restoreScroll() {
      if (!signal.aborted && !id && place?.route === route) scrollTo(0, place.scroll);
    },
  };
}
