// Runs in each frame before the page's own scripts.
(() => {
  "use strict";

  // WebRTC sends UDP past any proxy. The others would outlive the page or
  // answer in our place, and apps check for them before use.
  for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection", "SharedWorker"]) {
    Reflect.deleteProperty(window, name);
  }
  Reflect.deleteProperty(Navigator.prototype, "serviceWorker");

  // An address such as mailto: would start another program.
  /** @type {EventTarget | undefined} */
  const navigation = Reflect.get(window, "navigation");
  navigation?.addEventListener("navigate", (event) => {
    /** @type {{url: string}} */
    const destination = Reflect.get(event, "destination");
    if (!/^https?:/.test(destination.url)) event.preventDefault();
  });

  // Content may be waiting for a short timer. read.js asks by an event, since it shares no variables.
  const longestWait = 2000;
  /** @type {Set<number | undefined>} */
  const timers = new Set();
  const { setTimeout: set, clearTimeout: clear } = window;
  /**
   * @param {TimerHandler} handler
   * @param {number} [delay]
   * @param {...unknown} args
   */
  window.setTimeout = (handler, delay, ...args) => {
    const id = set(handler, delay, ...args);
    if (Number(delay) > 0 && Number(delay) <= longestWait) {
      timers.add(id);
      set(() => timers.delete(id), delay);
    }
    return id;
  };
  /** @param {number} [id] */
  window.clearTimeout = (id) => {
    timers.delete(id);
    clear(id);
  };
  addEventListener("agentready-idle", (event) => {
    if (timers.size > 0) event.preventDefault();
  });
})();
