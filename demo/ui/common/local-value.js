// A value that outlives a reload. In a frame that may not store, it lasts only until then.

export function stored(name, area = "localStorage") {
  let value = null;
  try {
    value = JSON.parse(window[area].getItem(name));
  } catch {}
  return {
    get: () => value,
    set(next) {
      value = next;
      try {
        if (next === null) window[area].removeItem(name);
        else window[area].setItem(name, JSON.stringify(next));
      } catch {}
    },
  };
}
