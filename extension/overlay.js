// What is drawn over a chat page: the badge, and the frame of the panel.
// Advice is shown only inside that frame, whose origin is the extension's, so the page cannot read it.

const OVERLAY_STYLE = `
  button, iframe { position: fixed; z-index: 2147483647; box-sizing: border-box; }
  button {
    padding: 0 10px; height: 24px; border: 1px solid #5fd3a3; border-radius: 12px; cursor: pointer;
    background: #e7f6ef; color: #0c6f4d; font: 500 12px/22px system-ui, sans-serif; white-space: nowrap;
  }
  button:hover { background: #d2eee1; }
  iframe {
    width: min(440px, 100vw - 16px); height: 0; max-height: min(460px, 100vh - 16px);
    border: 0; border-radius: 12px; box-shadow: 0 0 0 1px #8885, 0 8px 32px #0004;
  }
  iframe.closed { opacity: 0; pointer-events: none; transition: opacity 0.15s; }
  @media (prefers-color-scheme: dark) {
    button { background: #14302a; color: #5fd3a3; border-color: #25614c; }
    button:hover { background: #1b4036; }
  }
`;
const GAP = 8;

class Overlay {
  #host = document.createElement("experience-engine");
  #root = this.#host.attachShadow({ mode: "closed" });
  #badge = document.createElement("button");
  #frame = null;
  #editor = null;
  #following = 0;

  constructor(onBadgeClick) {
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(OVERLAY_STYLE);
    this.#root.adoptedStyleSheets = [sheet];
    this.#badge.title = "Preview what Experience Engine has for this draft";
    this.#badge.addEventListener("mousedown", (event) => event.preventDefault()); // the editor keeps the focus
    this.#badge.addEventListener("click", (event) => event.isTrusted && onBadgeClick());
  }

  contains(element) {
    return element === this.#host;
  }

  /** Shows the badge above an editor. A count of 0 takes it away. */
  showCount(count, editor) {
    this.#editor = editor;
    this.#badge.textContent = `Experience · ${count}`;
    if (!count) {
      this.#badge.remove();
    } else if (!this.#badge.parentNode) {
      this.#root.append(this.#badge);
    }
    this.#draw();
  }

  openPanel(key) {
    this.#frame?.remove();
    this.#frame = document.createElement("iframe");
    this.#frame.title = "Experience Engine";
    this.#frame.src = chrome.runtime.getURL(`panel.html#${key}`);
    this.#root.append(this.#frame);
    this.#draw();
  }

  resizePanel(height) {
    this.#frame.style.height = `${height}px`;
    this.#draw();
  }

  closePanel() {
    const frame = this.#frame;
    this.#frame = null;
    frame?.classList.add("closed");
    // It stays a moment, to fade out and to finish with the click or key that closed it.
    setTimeout(() => frame?.remove(), 1000);
  }

  /** With nothing to show, the page holds no element of ours and no timer runs. */
  #draw() {
    clearTimeout(this.#following);
    if (!this.#root.childElementCount) {
      this.#host.remove();
      return;
    }
    if (!this.#host.isConnected) {
      document.documentElement.append(this.#host);
    }
    this.#place();
    // No event says that an editor has moved, which it does as a chat grows.
    this.#following = setTimeout(() => this.#draw(), 200);
  }

  #place() {
    const { clientWidth: width, clientHeight: height } = document.documentElement;
    const box = this.#editor?.checkVisibility() ? visibleBox(this.#editor) : null;
    const right = Math.max(GAP, width - (box?.right ?? width));
    const top = Math.max(GAP, (box?.top ?? height) - this.#badge.offsetHeight - GAP);
    Object.assign(this.#badge.style, { right: `${right}px`, top: `${top}px`, visibility: box ? "" : "hidden" });
    if (this.#frame) {
      Object.assign(this.#frame.style, {
        right: `${Math.min(right, width - this.#frame.offsetWidth - GAP)}px`,
        top: `${Math.max(GAP, top - this.#frame.offsetHeight - GAP)}px`,
      });
    }
  }
}

/** The top and right of an editor. A long draft scrolls inside a parent, which hides the editor's own top. */
function visibleBox(editor) {
  let { top, right } = editor.getBoundingClientRect();
  for (let parent = editor.parentElement; parent; parent = parent.parentElement) {
    if (parent.scrollTop) {
      top = Math.max(top, parent.getBoundingClientRect().top);
    }
  }
  return { top, right };
}
