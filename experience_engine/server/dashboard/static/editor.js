// The form for a rule: its triggers, and the preview that follows the typing.
import { write } from "./messages.js";
import { post } from "./post.js";

const PAUSE_MS = 250;

export function fieldsOf(form) {
  const fields = Object.fromEntries(new FormData(form));
  return form.matches(".editor") ? { ...fields, triggers: [...form.querySelectorAll(".trigger")].map(valuesOf) } : fields;
}

function valuesOf(trigger) {
  const kind = trigger.querySelector("[data-kind]").value;
  const inputs = trigger.querySelectorAll(`[data-fields-of="${kind}"] [data-field]`);
  const valueOf = (input) => (input.type !== "checkbox" ? input.value : input.checked ? "on" : "");
  return { kind, ...Object.fromEntries([...inputs].map((input) => [input.dataset.field, valueOf(input)])) };
}

export function startEditor(form) {
  const draft = form.querySelector("#draft");
  let timer;
  let latest = Promise.resolve();

  // One request at a time, so the answers come in order and a slow history is not asked twice at once.
  function preview() {
    clearTimeout(timer);
    timer = setTimeout(() => {
      const mine = timer;
      latest = latest.then(() => mine === timer && show());
    }, PAUSE_MS);
  }

  async function show() {
    try {
      draft.innerHTML = (await post("do/draft", fieldsOf(form))).html;
    } catch (error) {
      write(draft, error.message);
    }
  }

  form.addEventListener("input", ({ target }) => {
    if (target.matches("[data-kind]")) {
      for (const fields of target.closest(".trigger").querySelectorAll("[data-fields-of]")) {
        fields.hidden = fields.dataset.fieldsOf !== target.value;
      }
    }
    preview();
  });

  form.addEventListener("click", ({ target }) => {
    const adds = form.querySelector("[data-adds-trigger]");
    if (target === adds) {
      const trigger = form.querySelector("template").content.firstElementChild.cloneNode(true);
      form.querySelector(".triggers").append(trigger);
      trigger.querySelector("select").focus();
    } else if (target.matches("[data-removes-trigger]")) {
      target.closest(".trigger").remove();
      adds.focus();
    } else return;
    preview();
  });

  latest = show();
}
