// Fills in how often a lesson would have fired. That takes a moment, so it is asked for as it nears the screen.
import { write } from "./messages.js";
import { post } from "./post.js";

let queue = Promise.resolve();

async function show(part) {
  try {
    part.innerHTML = (await post("do/past", { id: part.dataset.past })).html;
  } catch (error) {
    write(part, error.message);
  }
}

export function showPasts() {
  const observer = new IntersectionObserver(
    (entries) => {
      for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
        observer.unobserve(target);
        queue = queue.then(() => show(target));
      }
    },
    { rootMargin: "1500px" },
  );
  for (const part of document.querySelectorAll("[data-past]")) observer.observe(part);
}
